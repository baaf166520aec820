# Queries: their filters, and the shape of their results.
profile: aun
anchors:
  - &server
    phase: integration
    agent: wire
    table: scopes
    tags: [$scope]
    devices: {phone: alice, laptop: alice, sender: bob}
  - &team {as: sender, group: team, members: [alice]}
  - &first {as: sender, send: $to_alice, save: first}
  - &second {as: sender, send: $to_alice, save: second}
  - &at_first {group_id: $group_id, topic_key: inbox, last_read_message_id: $first.id}
  - &at_second {<<: *at_first, last_read_message_id: $second.id}
  - &work {<<: *at_first, topic_key: work}
  - &two_topics {as: phone, call: $read, params: {states: [*at_first, *work]}}
cases:
  - id: unfiltered-query-returns-its-scope
    title: A query without filters returns one entry per key, of its own scope only
    <<: *server
    covers: [AUN-QUERY-01]
    steps:
      - *team
      - *first
      - *two_topics
      - {as: laptop, call: $read, params: *at_first}
      - {as: phone, call: $query, expect: {states: {$any_order: [*at_first, *work]}}}
      - {as: phone, call: $other_query, expect: {states: []}}

  - id: topic-filter-returns-that-topic
    title: A topic filter returns that topic alone, and none that merely starts with it
    <<: *server
    covers: [AUN-QUERY-02]
    steps:
      - *team
      - *first
      - {as: phone, call: $read, params: {states: [*at_first, *work, {<<: *work, topic_key: workshop}]}}
      - {as: phone, call: $query, params: {topic_key: work}, expect: {states: [*work]}}

  - id: group-filters-narrow-together
    title: A topic filter spans the caller's groups; a group filter narrows to one; both name one entry
    <<: *server
    table: scopes.group
    covers: [AUN-QUERY-02, AUN-QUERY-03]
    steps:
      - *team
      - *first
      - *two_topics
      - {as: sender, group: club, members: [alice]}
      - {as: phone, call: $read, params: &club {group_id: $club.id, topic_key: inbox, last_read_message_id: m-1}}
      - {as: phone, call: $query, params: {topic_key: inbox}, expect: {states: {$any_order: [*at_first, *club]}}}
      - {as: phone, call: $query, params: {group_id: $team.id}, expect: {states: {$any_order: [*at_first, *work]}}}
      - {as: phone, call: $query, params: {group_id: $team.id, topic_key: inbox}, expect: {states: [*at_first]}}

  - id: filtered-equals-unfiltered
    title: A filtered query returns the very entry that the unfiltered one has
    <<: *server
    covers: [AUN-QUERY-04]
    steps:
      - *team
      - *first
      - {as: laptop, call: $pull, params: {group_id: $group_id}}
      - {as: phone, call: $read, params: *at_first}
      - {as: laptop, call: $query, save: all}
      - {as: laptop, call: $query, params: {group_id: $group_id, topic_key: inbox}, expect: {states: {$exact: $all.states}}}

  - id: no-match-is-an-empty-list
    title: When nothing matches, `states` is empty and no position is made up
    <<: *server
    covers: [AUN-QUERY-05]
    steps:
      - *team
      - *first
      - as: phone
        call: $query
        params: {group_id: $group_id, topic_key: inbox}
        expect: {states: [], last_read_message_id: {$absent: true}}

  - id: entry-has-every-field
    title: An entry has each field with its type, and a group id only for groups
    <<: *server
    covers: [AUN-QUERY-06]
    steps:
      - *team
      - *first
      - {as: phone, call: $pull, params: {group_id: $group_id}}
      - {as: phone, call: $read, params: *at_first}
      - as: phone
        call: $query
        expect:
          states:
            - <<: *at_first
              scope: $scope
              last_read_order: {$gt: 0}
              current_device_seq: {$type: integer}
              mapping_status: resolved
              updated_at: {$gt: 1600000000000, $lt: 10000000000000}

  - id: result-names-its-scope
    title: A result carries the method's scope at its top level
    <<: *server
    covers: [AUN-QUERY-07]
    steps:
      - {as: phone, call: $query, expect: {scope: $scope}, level: should}

  - id: lone-entry-is-repeated
    title: A lone entry is repeated at the top level
    <<: *server
    covers: [AUN-QUERY-08]
    steps:
      - *team
      - *first
      - {as: phone, call: $read, params: *at_first}
      - {as: phone, call: $query, save: answer}
      - {as: phone, check: $answer, expect: $answer.states.0, level: should}

  - id: empty-filter-is-no-filter
    title: A filter given as "" is as good as none
    <<: *server
    covers: [AUN-QUERY-09]
    steps:
      - *team
      - *first
      - *two_topics
      - {as: phone, call: $query, params: {scope: "", topic_key: "", group_id: "", aid: ""}, expect: {states: {$length: 2}}}

  - id: query-of-another-scope-is-refused
    title: A scope that is not the method's is refused, not answered with nothing
    <<: *server
    covers: [AUN-QUERY-10]
    steps:
      - {as: phone, call: $query, params: {scope: $other_scope}, refused: true}
      - {as: phone, call: $query, params: {scope: channel}, refused: true}

  - id: filter-that-is-not-text-is-refused
    title: A filter of another type is refused, and never widens the query
    <<: *server
    table: [scopes, not-text]
    covers: [AUN-QUERY-11]
    steps:
      - {as: phone, call: $query, params: {scope: $not_text}, refused: true}
      - {as: phone, call: $query, params: {topic_key: $not_text}, refused: true}
      - {as: phone, call: $query, params: {aid: $not_text}, refused: true}

  - id: bad-group-filter-is-refused
    title: A group filter of another type, or of 129 characters, is refused
    <<: *server
    table: [scopes.group, not-text]
    covers: [AUN-QUERY-11, AUN-QUERY-12]
    steps:
      - {as: phone, call: $query, params: {group_id: $not_text}, refused: true}
      - {as: phone, call: $query, params: {group_id: {$repeat: [x, 129]}}, refused: true}

  - id: long-filter-is-refused
    title: A filter of 129 characters is refused, and a topic of 128 is not
    <<: *server
    covers: [AUN-QUERY-12]
    steps:
      - {as: phone, call: $query, params: {topic_key: {$repeat: [界, 128]}}}
      - {as: phone, call: $query, params: {topic_key: {$repeat: [x, 129]}}, refused: true}
      - {as: phone, call: $query, params: {aid: {$repeat: [x, 129]}}, refused: true}
