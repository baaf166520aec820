# The smallest steps, in the order in which a new SDK learns them.
profile: aun
anchors:
  - &not_yet_connected {phase: contract, devices: {phone: {user: alice, connected: false}}}
cases:
  - id: challenge-arrives
    title: The SDK opens a WebSocket to the gateway, which sends a challenge
    <<: *not_yet_connected
    steps:
      - {as: phone, do: connect, either: true}
      - {as: phone, frame: {event: challenge}}

  - id: login-earns-a-token
    title: The SDK proves that it holds the AID's key, and is not refused
    <<: *not_yet_connected
    steps:
      - {as: phone, do: connect, either: true}
      - {as: phone, frame: {response: auth.aid_login1}, expect: {params: {aid: $alice.aid}, error: {$absent: true}}}
      # The proof goes in auth.aid_login2, or in an auth.connect whose method is `aid`.
      - {as: phone, no_frame: {response: auth.aid_login2, where: {error: {$type: object}}}}

  - id: connect-names-the-device
    title: The SDK opens a session with its token and its device id
    <<: *not_yet_connected
    steps:
      - {as: phone, do: connect}
      - as: phone
        frame: {response: auth.connect}
        expect: {params: {device: {id: $phone.device_id}}, result: {status: ok}}

  - id: one-call
    title: A query reaches the server, and its answer reaches the application
    phase: contract
    covers: [AUN-API-01]
    tags: [p2p]
    devices: {phone: alice}
    steps:
      - {as: phone, call: message.read_state, expect: {states: []}}
      - {as: phone, frame: {request: message.read_state}}

  - id: one-event
    title: A change event reaches the application
    phase: contract
    covers: [AUN-CACHE-01]
    tags: [p2p]
    devices: {phone: alice}
    steps:
      - as: phone
        inject: message.read_changed
        params: &position {topic_key: inbox, last_read_message_id: m-1, last_read_order: 1}
      - {as: phone, event: message.read_changed, expect: *position}

  - id: absent-field-stays-absent
    title: A field that the server left out reaches the application as no field, and not as null or as ""
    phase: contract
    covers: [AUN-XSDK-01]
    tags: [p2p]
    devices: {phone: alice}
    steps:
      - {as: phone, inject: message.read_changed, params: *position}
      - {as: phone, event: message.read_changed, expect: &no_group {group_id: {$absent: true}}}
      - {as: phone, call: message.read, params: {topic_key: work, last_read_message_id: m-2}, expect: {states: [*no_group]}}
      - {as: phone, call: message.read_state, expect: {states: [*no_group]}}

  - id: one-pull
    title: Told of a new message, the SDK pulls it and hands it to the application
    phase: contract
    table: scopes
    tags: [$scope]
    devices: {phone: alice, sender: {user: bob, agent: wire}}
    steps:
      - {as: sender, group: team, members: [alice]}
      - {as: sender, send: $to_alice, text: good morning, save: hello}
      - {as: phone, event: $received, expect: {message_id: $hello.id, payload: {text: good morning}}}

  - id: one-send
    title: The SDK sends a message, and tells the application its id
    phase: contract
    table: scopes
    tags: [$scope]
    devices: {sender: bob, phone: {user: alice, agent: wire}}
    steps:
      - {as: sender, group: team, members: [alice]}
      - {as: sender, send: $to_alice, text: good morning, save: hello}
      - as: phone
        call: $pull
        params: {group_id: $group_id}
        expect: {messages: [{$one_of: [{message_id: $hello.id, payload: &text {text: good morning}}, {message_id: $hello.id, legacy_v1: {payload: *text}}]}]}
