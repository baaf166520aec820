# The items of one batch, and the entries of one answer, must not affect each other.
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
  - &unknown {<<: *at_first, topic_key: news, last_read_message_id: m-unknown}
  - &many {$each: {count: 260, item: {<<: *at_first, topic_key: topic-$n}}}
  - &fetch {call: $pull, params: {group_id: $group_id}}
cases:
  - id: key-comes-twice-in-a-batch
    title: A batch that names one key twice ends at the further position, and announces that last
    <<: *server
    table: [scopes, {rising: {items: [*at_first, *at_second]}, falling: {items: [*at_second, *at_first]}}]
    covers: [AUN-ORDER-01, AUN-WRITE-11, AUN-EVENT-03]
    steps:
      - *team
      - *first
      - *second
      # The receipt of an item that is ignored may name the stored message.
      - {as: phone, call: $read, params: {states: $items}, expect: {states: {$length: 2, $contains: [*at_second]}}}
      - {as: laptop, call: $query, expect: {states: [*at_second]}}
      - {as: laptop, event: $changed, where: *at_second}

  - id: batch-announces-only-what-moved
    title: Of a repeat, an unknown id, a catching up and two advances in one batch, the advances are announced
    <<: *server
    devices: {phone: alice, laptop: alice, tablet: alice, sender: bob}
    covers: [AUN-EVENT-01, AUN-EVENT-03, AUN-EVENT-05, AUN-WRITE-13]
    steps:
      - *team
      - *first
      - *second
      - {as: phone, call: $read, params: {states: [*at_first, &old {<<: *at_first, topic_key: old}]}}
      - {as: laptop, call: $read, params: {<<: *at_second, topic_key: work}}
      - {repeat: 3, steps: [{as: tablet, event: $changed}]}
      - as: phone
        call: $read
        params: {states: [*old, *at_second, *unknown, *work, &new {<<: *at_first, topic_key: new}, *old]}
        expect: {states: [{changed: false}, {changed: true}, *unknown, {changed: true}, {changed: true}, {changed: false}]}
      - {as: tablet, event: $changed, where: *at_second, save: further}
      - {as: tablet, event: $changed, where: *new, expect: {last_read_order: {$lt: $further.last_read_order}}}
      - {as: tablet, no_event: $changed}

  - id: batch-spans-two-groups
    title: Each item of a batch is ranked, stored and announced in its own group
    <<: *server
    table: scopes.group
    covers: [AUN-WRITE-01, AUN-TOPIC-05, AUN-EVENT-01]
    steps:
      - *team
      - {as: sender, group: club, members: [alice]}
      - {as: sender, send: {group: club}}
      - {as: sender, send: {group: club}, save: second}
      - *first
      - {as: phone, call: $read, params: {states: &both [&club {<<: *at_second, group_id: $club.id}, *at_first]}, expect: {states: *both}}
      - {as: laptop, event: $changed, where: &in_club {<<: *club, last_read_order: $second.seq}}
      - {as: laptop, event: $changed, where: &in_team {<<: *at_first, last_read_order: $first.seq}}
      - {as: laptop, call: $query, expect: {states: {$any_order: [*in_club, *in_team]}}}

  - id: batch-mixes-targeted-and-shared
    title: A targeted message in a batch stays private, and the items around it are shared
    <<: *server
    table: scopes.p2p
    tags: [p2p, targeted]
    covers: [AUN-TARGET-01, AUN-TARGET-02, AUN-TARGET-03]
    steps:
      - *first
      - {as: sender, send: {to: alice, device: phone}, save: second}
      - {as: phone, call: $read, params: {states: [*work, *at_second, *at_first, {<<: *at_second, topic_key: work}]}}
      - {as: laptop, call: $query, expect: {states: {$any_order: [*at_first, *work]}}}
      - {as: laptop, event: $changed, where: *at_first}
      - {as: laptop, event: $changed, where: *work}
      - {as: laptop, no_event: $changed}
      - {as: phone, call: $query, params: {topic_key: inbox}, expect: {states: [*at_first]}}

  - id: later-item-is-checked-like-the-first
    title: Whatever is wrong with a later item, it takes nothing from an earlier one, and the batch is refused
    <<: *server
    covers: [AUN-WRITE-10, AUN-WRITE-07]
    steps:
      - *team
      - *first
      - {as: phone, call: $read, params: {states: [*at_first, null]}, refused: true}
      - {as: phone, call: $read, params: {states: [*at_first, inbox]}, refused: true}
      - {as: phone, call: $read, params: {states: [*at_first, [*work]]}, refused: true}
      - {as: phone, call: $read, params: {states: [*at_first, {}]}, refused: true}
      - {as: phone, call: $read, params: {states: [*at_first, {<<: *work, scope: $other_scope}]}, refused: true}
      - {as: phone, call: $read, params: {states: [*at_first, {<<: *work, topic_key: 0}]}, refused: true}
      - {as: phone, call: $read, params: {states: [*at_first, {<<: *work, topic_key: true}]}, refused: true}
      - {as: phone, call: $read, params: {states: [*at_first, {<<: *work, topic_key: {$repeat: [x, 129]}}]}, refused: true}
      - {as: phone, call: $read, params: {states: [*at_first, {<<: *work, last_read_message_id: 1.5}]}, refused: true}
      - {as: phone, call: $read, params: {states: [*at_first, {<<: *work, last_read_message_id: {$absent: true}}]}, refused: true}
      - {as: phone, call: group.read, params: {states: [{<<: *at_first, group_id: $team.id}, {<<: *work, group_id: {$absent: true}}]}, refused: true}
      - {as: phone, call: $query, expect: {states: []}}
      - {as: phone, call: $read, params: *at_first, expect: {states: [{changed: true}]}}
      - {as: laptop, event: $changed, expect: *at_first}

  - id: large-batch-is-whole
    title: Each of a batch's 260 items gets its receipt, its event and its entry
    <<: *server
    tags: [$scope, volume]
    covers: [AUN-WRITE-11, AUN-EVENT-01, AUN-QUERY-01]
    steps:
      - *team
      - *first
      - {as: phone, call: $read, params: {states: *many}, expect: {states: *many}}
      - {repeat: 260, steps: [{as: laptop, event: $changed, where: {topic_key: topic-$n}}]}
      - {as: laptop, call: $query, params: {group_id: $group_id}, expect: {states: {$length: 260}}}
      - {as: phone, call: $read, params: {<<: *at_first, topic_key: topic-1}, expect: {states: [{changed: false}]}}

  - id: entries-are-mapped-one-by-one
    title: In one answer, each entry has its own order, seq and mapping status
    <<: *server
    covers: [AUN-MAP-01, AUN-MAP-03, AUN-QUERY-04, AUN-QUERY-08]
    steps:
      - *team
      - *first
      - *second
      - {as: laptop, <<: *fetch, save: page}
      - {as: phone, call: $read, params: {states: [*at_second, *unknown, *work]}}
      - as: laptop
        call: $query
        expect:
          states:
            $any_order:
              - {<<: *at_second, mapping_status: resolved, current_device_seq: $page.messages.1.seq}
              - {<<: *unknown, mapping_status: unresolved, current_device_seq: null, last_read_order: 0}
              - {<<: *work, mapping_status: resolved, current_device_seq: $page.messages.0.seq}
        save: answer
      - {as: laptop, check: $answer, expect: {last_read_message_id: {$absent: true}}, level: should}

  - id: filter-is-no-pattern
    title: A filter matches only the topic that it spells, though it has a wildcard or is part of another
    <<: *server
    tags: [$scope, text]
    covers: [AUN-QUERY-02, AUN-TOPIC-01]
    steps:
      - *team
      - *first
      - {as: phone, call: $read, params: {states: [*at_first, {<<: *at_first, topic_key: "inbox:work"}, &odd {<<: *at_first, topic_key: in_ox}]}}
      - {as: phone, call: $query, params: {topic_key: in_ox}, expect: {states: [*odd]}}
      - {as: phone, call: $query, params: {topic_key: inbox}, expect: {states: [*at_first]}}
      - {as: phone, call: $query, params: {topic_key: "in%"}, expect: {states: []}}
      - {as: phone, call: $query, params: {topic_key: "*"}, expect: {states: []}}
      - {as: phone, call: $query, params: {topic_key: in.ox}, expect: {states: []}}
      - {as: phone, call: $query, params: {topic_key: work}, expect: {states: []}}
      - {as: phone, call: $query, params: {topic_key: INBOX}, expect: {states: []}}
      - {as: phone, call: $query, params: {topic_key: " "}, expect: {states: []}}
