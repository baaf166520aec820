# Topic keys, through the SDK and the server and back.
profile: aun
anchors:
  - &e2e
    phase: e2e
    table: scopes
    tags: [$scope]
    devices: {phone: alice, laptop: alice, sender: {user: bob, agent: wire}}
  - &team {as: sender, group: team, members: [alice]}
  - &first {as: sender, send: $to_alice, save: first}
  - &second {as: sender, send: $to_alice, save: second}
  - &at_first {group_id: $group_id, topic_key: inbox, last_read_message_id: $first.id}
  - &at_second {<<: *at_first, last_read_message_id: $second.id}
  - &one_sdk {<<: *e2e, tags: [$scope, text], devices: {phone: alice, sender: {user: bob, agent: wire}}}
  - &keyed {<<: *at_first, topic_key: $topic}
cases:
  - id: topic-comes-back-unchanged
    title: A topic key is the same in the receipt, the event, the query and the catch-up
    <<: *one_sdk
    table: [scopes, topics]
    covers: [AUN-TOPIC-01]
    devices: {phone: alice, laptop: {user: alice, agent: wire}, sender: {user: bob, agent: wire}}
    steps:
      - *team
      - *first
      - {as: laptop, call: $read, params: *keyed}
      - {as: phone, call: $read, params: *keyed, expect: {states: [*keyed]}}
      - {as: phone, event: $changed, expect: *keyed}
      - {as: phone, call: $query, params: {topic_key: $topic}, expect: {states: [*keyed]}}
      - {as: phone, do: disconnect}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: [*keyed]}}

  - id: twin-topics-are-separate-keys
    title: Topic keys that only look alike are separate in reports, filters and the catch-up
    <<: *one_sdk
    table: [scopes, topic-twins]
    covers: [AUN-TOPIC-02]
    steps:
      - *team
      - *first
      - *second
      - {as: phone, drop: {event: $changed}, times: all, deliberate: true}
      - {as: phone, call: $read, params: {states: [&twin {<<: *at_second, topic_key: $twin}, *keyed]}, expect: {states: [{changed: true}, {changed: true}]}}
      - {as: phone, call: $query, params: {topic_key: $topic}, expect: {states: [*keyed]}}
      - {as: phone, do: disconnect}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: {$any_order: [*keyed, *twin]}}}

  - id: topic-may-have-128-code-points
    title: A topic of 128 code points is accepted however it is encoded, and one of 129 is refused
    <<: *one_sdk
    table: [scopes, {ascii: {letter: x}, astral: {letter: "\U0001F600"}}]
    covers: [AUN-TOPIC-03]
    steps:
      - *team
      - *first
      - {as: phone, call: $read, params: {<<: *at_first, topic_key: {$repeat: [$letter, 129]}}, refused: true}
      - {as: phone, call: $read, params: &longest {<<: *at_first, topic_key: {$repeat: [$letter, 128]}}}
      - {as: phone, call: $query, expect: {states: [*longest]}}

  - id: thousand-topics-are-queried-and-caught-up
    title: A query and a catch-up each hold 1,000 topics
    <<: *e2e
    tags: [$scope, reconnect]
    devices: {phone: alice, laptop: {user: alice, agent: wire}, sender: {user: bob, agent: wire}}
    covers: [AUN-QUERY-01, AUN-SYNC-09]
    steps:
      - *team
      - *first
      - *second
      - {as: phone, do: disconnect}
      - {as: laptop, call: $read, params: {states: &thousand {$each: {count: 1000, item: {<<: *at_first, topic_key: topic-$n}}}}}
      - {as: phone, do: connect}
      - {as: phone, call: $query, expect: {states: {$any_order: *thousand}}}
      - {as: phone, do: disconnect}
      - {as: laptop, call: $read, params: {states: &further {$each: {count: 1000, item: {<<: *at_second, topic_key: topic-$n}}}}}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: {$any_order: *further}, errors: []}}
