# SDKs on both sides of the link. The sender hosts the group, so for Alice it is abroad.
profile: aun
anchors:
  - &two_domains
    phase: federation
    users: {alice: {domain: $home}, bob: {domain: $abroad}}
    devices: {phone: alice, laptop: alice, sender: bob}
  - &team {as: sender, group: team, members: [alice]}
  - &hello {as: sender, send: $to_alice, save: hello}
  - &position {group_id: $group_id, topic_key: inbox, last_read_message_id: $hello.id}
  - &report {as: phone, call: $read, params: *position}
  - &one_sdk {phone: alice, laptop: {user: alice, agent: wire}, sender: {user: bob, agent: wire}}
cases:
  - id: p2p-message-from-abroad-is-read-at-home
    title: A message from an SDK in the other domain is reported, announced and mapped at home
    <<: *two_domains
    table: [scopes.p2p, directions]
    tags: [p2p, matrix]
    covers: [AUN-FED-02, AUN-EVENT-02]
    matrix: &ring {devices: [phone, sender], combine: ring}
    devices: &two_sdks {phone: alice, laptop: {user: alice, agent: wire}, sender: bob}
    steps: &round_trip
      - *team
      - *hello
      - {as: phone, event: $received, expect: {message_id: $hello.id}, save: copy}
      - *report
      - {as: phone, event: $changed, expect: *position, level: should}
      - {as: laptop, event: $changed, expect: *position}
      - {as: phone, call: $query, expect: {states: [{<<: *position, current_device_seq: $copy.seq}]}}
      - {as: sender, no_event: $changed}

  - id: group-abroad-is-read-through-home
    title: A group that an SDK hosts in the other domain is reported and queried through the home gateway
    <<: *two_domains
    table: [scopes.group, directions]
    tags: [group, matrix]
    covers: [AUN-FED-03, AUN-FED-04, AUN-EVENT-02]
    matrix: *ring
    devices: *two_sdks
    steps: *round_trip

  - id: offline-device-catches-up-across-domains
    title: A device that was offline while a position from abroad advanced catches up on it
    <<: *two_domains
    table: [scopes, directions]
    tags: [$scope, reconnect]
    covers: [AUN-FED-10]
    devices: *one_sdk
    steps:
      - *team
      - {as: phone, call: $query, params: {group_id: $group_id}}
      - {as: phone, do: disconnect}
      - *hello
      - {<<: *report, as: laptop}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: [*position], errors: []}}
      - {as: phone, call: $query, expect: {states: [*position]}}

  - id: catch-up-recovers-from-a-partition
    title: A catch-up that fails while the link is down succeeds on the next connect
    <<: *two_domains
    table: [scopes.group, directions.one-to-two]
    tags: [group, reconnect, partition]
    covers: [AUN-FED-10, AUN-SYNC-11]
    devices: *one_sdk
    steps:
      - *team
      - {as: phone, call: $query, params: {group_id: $group_id}}
      - {as: phone, do: disconnect}
      - *hello
      - {<<: *report, as: laptop}
      - {control: cut_link}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: [], errors: [{method: $query}]}}
      - {control: heal_link}
      - {as: phone, do: disconnect}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: [*position], errors: []}}

  - id: encrypted-message-crosses-domains
    title: An encrypted message from the other domain is opened, reported and mapped
    <<: *two_domains
    table: [scopes, directions.one-to-two]
    tags: [$scope, encrypted]
    covers: [AUN-FED-02, AUN-FED-03, AUN-MAP-06]
    devices: {phone: alice, sender: bob}
    steps:
      - *team
      - {<<: *hello, encrypt: true, text: for your eyes}
      - {as: phone, event: $received, expect: {payload: {text: for your eyes}}, save: copy}
      - *report
      - {as: phone, call: $query, expect: {states: [*position]}, save: shared}
      - {as: phone, check: $shared.states.0.current_device_seq, expect: $copy.seq, level: should}
      - {as: sender, no_frame: {request: "${service}.send", where: {params: {$mentions: for your eyes}}}}
