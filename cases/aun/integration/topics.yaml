# What a key is made of.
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
cases:
  - id: interleaved-topics-keep-their-places
    title: With several peers and topics in one inbox, each topic keeps its own position
    <<: *server
    table: scopes.p2p
    devices: {phone: alice, sender: bob, other: carol}
    covers: [AUN-TOPIC-04]
    steps:
      - *first
      - {<<: *second, as: other}
      - {as: sender, send: $to_alice, save: third}
      - {as: phone, call: $read, params: &news {topic_key: news, last_read_message_id: $third.id}}
      - {as: phone, call: $read, params: &work {<<: *at_second, topic_key: work}}
      - {as: phone, call: $read, params: *at_first}
      - {as: phone, call: $query, expect: {states: {$any_order: [*at_first, *work, *news]}}}

  - id: peer-is-no-part-of-the-key
    title: Messages of different senders, reported under one topic, share one position
    <<: *server
    table: scopes.p2p
    devices: {phone: alice, sender: bob, other: carol}
    covers: [AUN-TOPIC-06]
    steps:
      - *first
      - {<<: *second, as: other}
      - {as: phone, call: $read, params: *at_second}
      - {as: phone, call: $read, params: *at_first, expect: {states: [{changed: false}]}}
      - {as: phone, call: $query, expect: {states: [*at_second]}}

  - id: one-topic-in-three-places
    title: One topic key names independent states in P2P and in each of two groups
    <<: *server
    table: scopes.group
    tags: [p2p, group]
    covers: [AUN-TOPIC-05]
    steps:
      - *team
      - {as: sender, group: club, members: [alice]}
      - *first
      - {as: sender, send: {group: club}, save: second}
      - {as: sender, send: {to: alice}, save: direct}
      - {as: phone, call: message.read, params: &direct {topic_key: inbox, last_read_message_id: $direct.id}}
      - {as: phone, call: group.read, params: &club {<<: *at_second, group_id: $club.id}}
      - {as: phone, call: group.read, params: *at_first}
      - {as: phone, call: group.read_state, expect: {states: {$any_order: [*at_first, *club]}}}
      - {as: phone, call: message.read_state, expect: {states: [*direct]}}
