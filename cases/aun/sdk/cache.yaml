# What the SDK remembers of query results. The cache has no getter: it shows in which events get through,
# and in read_state_sync. The answers are written by the case.
profile: aun
anchors:
  - &sdk {phase: sdk, table: scopes, tags: [$scope], devices: {phone: alice}}
  - &at_4 {scope: $scope, group_id: $any_group, topic_key: inbox, last_read_message_id: m-4, last_read_order: 4}
  - &at_5 {<<: *at_4, last_read_message_id: m-5, last_read_order: 5}
  - &at_6 {<<: *at_4, last_read_message_id: m-6, last_read_order: 6}
  - &state_4 {<<: *at_4, current_device_seq: 104, mapping_status: resolved, updated_at: 1700000000004}
  - &state_5 {<<: *at_5, current_device_seq: 105, mapping_status: resolved, updated_at: 1700000000005}
  - &unmapped_5 {<<: *state_5, current_device_seq: null, mapping_status: not_received}
  - &unknown {<<: *unmapped_5, last_read_message_id: z-unknown, last_read_order: 0, mapping_status: unresolved, updated_at: 1800000000000}
  - &answer {as: phone, rewrite: {response: $query}}
  - &ask {as: phone, call: $query, params: {group_id: $any_group, topic_key: inbox}}
cases:
  - id: query-result-is-remembered
    title: A position learnt from a query holds back the events that are not ahead of it
    <<: *sdk
    covers: [AUN-CACHE-01]
    steps:
      - {<<: *answer, with: {result: {states: [{<<: *state_4, topic_key: other}, *state_5]}}}
      - {as: phone, call: $query}
      - {as: phone, inject: $changed, params: *at_4}
      - {as: phone, inject: $changed, params: *at_5}
      - {as: phone, no_event: $changed}

  - id: receipt-is-not-remembered
    title: Events at and behind a position that the SDK merely reported are still delivered
    <<: *sdk
    covers: [AUN-CACHE-02]
    steps:
      - as: phone
        rewrite: {response: $read}
        with: {result: {updated: 1, ignored: 0, states: [{<<: *at_5, changed: true}]}}
      - {as: phone, call: $read, params: {group_id: $any_group, topic_key: inbox, last_read_message_id: m-5}}
      - {as: phone, inject: $changed, params: *at_4}
      - {as: phone, event: $changed, expect: *at_4}
      - {as: phone, inject: $changed, params: *at_5}
      - {as: phone, event: $changed, expect: *at_5}

  - id: repeated-event-keeps-the-mapping
    title: An event at the remembered position leaves the device seq that a query gave for it
    <<: *sdk
    covers: [AUN-CACHE-04]
    steps:
      - {<<: *answer, with: {result: {states: [*state_5]}}}
      - *ask
      - {as: phone, inject: $changed, params: *at_5}
      - {as: phone, do: disconnect}
      - {<<: *answer, times: all, with: {result: {states: [*state_4]}}}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: [{<<: *at_5, current_device_seq: 105, mapping_status: resolved}]}}

  - id: further-event-drops-the-mapping
    title: A new position does not inherit the device seq or the mapping status of the old one
    <<: *sdk
    covers: [AUN-CACHE-05]
    steps:
      - {<<: *answer, times: all, with: {result: {states: [*state_5]}}}
      - *ask
      - {as: phone, inject: $changed, params: *at_6}
      - as: phone
        event: $changed
        expect: &unmapped {<<: *at_6, current_device_seq: {$optional: null}, mapping_status: {$not: resolved}}
      - {as: phone, do: disconnect}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: [*unmapped]}}

  - id: stale-result-does-not-move-back
    title: A query result behind the remembered position leaves it where it is
    <<: *sdk
    covers: [AUN-CACHE-06]
    steps:
      - {as: phone, inject: $changed, params: *at_6}
      - {as: phone, event: $changed}
      - {<<: *answer, with: {result: {states: [*state_4]}}}
      - *ask
      - {as: phone, inject: $changed, params: *at_5}
      - {as: phone, no_event: $changed}

  - id: result-refreshes-the-mapping
    title: A query result at the remembered position brings its mapping up to date, in either direction
    <<: *sdk
    table:
      - scopes
      - gained: {old: *unmapped_5, new: *state_5}
        lost: {old: *state_5, new: *unmapped_5}
        turned-up: {old: {<<: *unknown, last_read_message_id: m-5}, new: *state_5}
    covers: [AUN-CACHE-07, AUN-CACHE-01]
    steps:
      - {<<: *answer, with: {result: {states: [$old]}}}
      - *ask
      - {as: phone, do: disconnect}
      - {<<: *answer, times: all, with: {result: {states: [$new]}}}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: [$new]}}

  - id: unknown-result-replaces-nothing
    title: A query result with order 0 does not replace a known position, though it is newer
    <<: *sdk
    covers: [AUN-CACHE-09]
    steps:
      - {<<: *answer, with: {result: {states: [*state_5]}}}
      - *ask
      - {as: phone, do: disconnect}
      - {<<: *answer, times: all, with: {result: {states: [*unknown]}}}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: [*at_5]}}

  - id: unknown-event-is-not-ahead-of-unknown
    title: One unknown position is not ahead of another by its id or its time
    <<: *sdk
    covers: [AUN-CACHE-09]
    steps:
      - {<<: *answer, with: {result: {states: [{<<: *unknown, last_read_message_id: a-unknown, updated_at: 1700000000000}]}}}
      - *ask
      - {as: phone, inject: $changed, params: {<<: *at_5, last_read_message_id: z-unknown, last_read_order: 0}}
      - {as: phone, no_event: $changed}
      - {as: phone, inject: $changed, params: *at_4}
      - {as: phone, event: $changed, expect: *at_4}

  - id: top-level-copy-is-not-needed
    title: A lone result is remembered although the answer does not repeat it at the top level
    <<: *sdk
    covers: [AUN-CACHE-12]
    steps:
      - {<<: *answer, with: {result: {states: [*state_5]}}}
      - {<<: *ask, expect: {states: [*state_5]}}
      - {as: phone, inject: $changed, params: *at_4}
      - {as: phone, no_event: $changed}

  - id: top-level-copy-is-not-preferred
    title: Where the top-level copy disagrees with `states`, the SDK believes `states`
    <<: *sdk
    covers: [AUN-CACHE-12]
    steps:
      - {<<: *answer, with: {result: {<<: *state_5, states: [*state_4]}}}
      - {<<: *ask, expect: {states: [*state_4]}}
      - {as: phone, inject: $changed, params: *at_5}
      - {as: phone, event: $changed, expect: *at_5}

  - id: other-calls-evict-nothing
    title: A position stays through an answer that lacks it, a refusal, and a report for its key
    <<: *sdk
    covers: [AUN-CACHE-03, AUN-CACHE-02]
    steps:
      - {as: phone, inject: $changed, params: *at_6}
      - {as: phone, event: $changed}
      - {<<: *answer, times: 2, with: {result: {states: []}}}
      - *ask
      - {as: phone, call: $query}
      - {<<: *answer, with: {result: {states: [{<<: *state_4, topic_key: other}]}}}
      - {as: phone, call: $query}
      - {<<: *answer, with: {error: {code: -32602, message: not this one}}}
      - {<<: *ask, refused: true}
      - {as: phone, call: $other_query}
      - {as: phone, rewrite: {response: $read}, with: {result: {updated: 1, ignored: 0, states: [{<<: *at_4, changed: true}]}}}
      - {as: phone, call: $read, params: {group_id: $any_group, topic_key: inbox, last_read_message_id: m-4}}
      - {as: phone, inject: $changed, params: *at_5}
      - {as: phone, no_event: $changed}

  - id: each-entry-is-judged-by-itself
    title: A stale or unknown entry of an answer keeps no later entry out of the cache
    <<: *sdk
    covers: [AUN-CACHE-01, AUN-CACHE-06]
    steps:
      - {as: phone, inject: $changed, params: *at_6}
      - {as: phone, inject: $changed, params: {<<: *at_4, topic_key: work}}
      - {repeat: 2, steps: [{as: phone, event: $changed}]}
      - {<<: *answer, with: {result: {states: [*state_4, {<<: *unknown, topic_key: odd}, {<<: *state_5, topic_key: work}, {<<: *unmapped_5, topic_key: news}]}}}
      - {as: phone, call: $query}
      - {as: phone, inject: $changed, params: {<<: *at_5, topic_key: work}}
      - {as: phone, inject: $changed, params: {<<: *at_4, topic_key: news}}
      - {as: phone, no_event: $changed, where: {topic_key: news}}
      - {as: phone, no_event: $changed, where: {topic_key: work}}

  - id: answers-rank-as-events-do
    title: Answers with one order rank by id, and an unknown position is caught up on like any other
    <<: *sdk
    covers: [AUN-CACHE-08, AUN-CACHE-06, AUN-SYNC-09]
    steps:
      - {<<: *answer, with: {result: {states: [*state_5, &work {<<: *state_5, topic_key: work}]}}}
      - {as: phone, call: $query}
      - {as: phone, do: disconnect}
      - <<: *answer
        times: all
        with:
          result:
            states:
              - {<<: *state_5, last_read_message_id: a-5, current_device_seq: 104, updated_at: 1800000000000}
              - &further {<<: *work, last_read_message_id: z-5, current_device_seq: 106, updated_at: 1600000000001}
              - &odd {<<: *unknown, topic_key: odd}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: {$any_order: [*state_5, *further, *odd]}}}
