# Several devices of one AID, from send to badge.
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
  - &all_sdks {phone: alice, laptop: alice, sender: bob}
cases:
  - id: reading-on-one-device-reaches-the-other
    title: What is read on the phone is announced to the laptop, which maps it to its own seq
    <<: *e2e
    devices: *all_sdks
    covers: [AUN-EVENT-01, AUN-MAP-01, AUN-CACHE-01]
    steps:
      - *team
      - {as: sender, send: $to_alice, save: first}
      - {as: phone, event: $received}
      - {as: laptop, event: $received, save: copy}
      - {as: phone, call: $read, params: *at_first, expect: {updated: 1}}
      - {as: laptop, event: $changed, expect: *at_first}
      - {as: laptop, call: $query, expect: {states: [{<<: *at_first, current_device_seq: $copy.seq}]}}

  - id: slower-device-does-not-pull-back
    title: A device that reads less than another gets the other's position, and no one hears of it
    <<: *e2e
    covers: [AUN-ORDER-01, AUN-WRITE-13]
    steps:
      - *team
      - *first
      - *second
      - {as: phone, call: $read, params: *at_second}
      - {as: laptop, event: $changed}
      - {as: laptop, call: $read, params: *at_first, expect: {states: [{changed: true}]}}
      - {as: laptop, call: $query, expect: {states: [*at_second]}}
      - {as: laptop, no_event: $changed}

  - id: encrypted-message-is-read-alike
    title: An end-to-end encrypted message is ranked, announced and mapped like a plaintext one
    <<: *e2e
    tags: [$scope, encrypted]
    devices: *all_sdks
    covers: [AUN-MAP-06]
    steps:
      - *team
      - *first
      - {<<: *second, encrypt: true, text: for your eyes}
      - {as: laptop, event: $received, where: {message_id: $second.id}, expect: {payload: {text: for your eyes}}, save: copy}
      - {as: phone, call: $read, params: *at_second}
      - {as: laptop, event: $changed, expect: *at_second, level: should}
      - {as: laptop, call: $query, expect: {states: [{<<: *at_second, current_device_seq: $copy.seq}]}, level: should}
      - {as: sender, no_frame: {request: "${service}.send", where: {params: {$mentions: for your eyes}}}}

  - id: targeted-message-stays-on-its-device
    title: A message for one device is read there without the other learning of it
    <<: *e2e
    table: scopes.p2p
    tags: [p2p, targeted]
    devices: *all_sdks
    covers: [AUN-TARGET-01, AUN-TARGET-02]
    steps:
      - {as: sender, send: {to: alice, device: phone}, save: first}
      - {as: phone, event: $received, expect: {message_id: $first.id}}
      - {as: phone, call: $read, params: *at_first, expect: {updated: 1}}
      - {as: laptop, no_event: $changed}
      - {as: laptop, call: $query, expect: {states: []}}

  - id: encrypted-targeted-message-stays-too
    title: An encrypted message for one device stays out of the shared state
    <<: *e2e
    table: scopes.p2p
    tags: [p2p, targeted, encrypted]
    devices: *all_sdks
    covers: [AUN-TARGET-04]
    steps:
      - {as: sender, send: {to: alice, device: phone}, encrypt: true, text: phone only, save: first}
      - {as: phone, event: $received, expect: {payload: {text: phone only}}}
      - {as: phone, call: $read, params: *at_first, expect: {updated: 1}}
      - {as: laptop, call: $query, expect: {states: []}}
      - {as: sender, no_frame: {request: message.send, where: {params: {$mentions: phone only}}}}

  - id: registered-aid-keeps-read-state
    title: An AID that the SDK registered itself receives, reports and queries
    <<: *e2e
    table: scopes.p2p
    users: {alice: {registered: false}}
    devices: {phone: alice, sender: {user: bob, agent: wire}}
    covers: [AUN-API-01]
    steps:
      - *first
      - {as: phone, call: $read, params: *at_first}
      - {as: phone, call: $query, expect: {states: [*at_first]}}

  - id: late-device-has-a-position-but-no-seq
    title: A device that joined after the message gets the position, with a null seq
    <<: *e2e
    table: scopes.p2p
    devices: {phone: {user: alice, agent: wire}, laptop: {user: alice, connected: false}, sender: {user: bob, agent: wire}}
    covers: [AUN-MAP-02, AUN-API-04]
    steps:
      - *first
      - {as: phone, call: $read, params: *at_first}
      - {as: laptop, do: connect}
      # A server may also give a new device the earlier messages.
      - {as: laptop, call: $query, expect: {states: [{$one_of: [{<<: *at_first, current_device_seq: null, mapping_status: not_received}, {<<: *at_first, mapping_status: resolved}]}]}}

  - id: alias-is-caught-up-under-its-canonical-id
    title: A group that was named by an alias appears once in the catch-up, under its canonical id
    <<: *e2e
    table: scopes.group
    tags: [group, reconnect]
    devices: {phone: alice, laptop: {user: alice, agent: wire}, sender: {user: bob, agent: wire}}
    covers: [AUN-GROUP-09, AUN-SYNC-09]
    steps:
      - *team
      - *first
      - {as: laptop, call: $read, params: &aliased {<<: *at_first, group_id: "group.${team.domain}/${team.name}"}}
      - {as: phone, call: $read, params: *aliased}
      - {as: phone, event: $changed, expect: *at_first}
      - {as: phone, do: disconnect}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: [*at_first], errors: []}}
