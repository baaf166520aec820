# Messages between each SDK and each other. These cases need no read state.
profile: aun
anchors:
  - &plain {phase: cross-sdk, matrix: [sender, reader], devices: {sender: bob, reader: alice}}
  # An SDK also meets itself, because it may be the only one in the run that encrypts.
  - &encrypted {<<: *plain, matrix: {devices: [sender, reader], combine: all}}
  - &team {as: sender, group: team, members: [alice]}
  - &send_live {as: sender, send: $to_alice, text: good morning, save: live}
  - &get_live {as: reader, event: $received, expect: {message_id: $live.id, payload: {text: good morning}}}
  - &send_missed {as: sender, send: $to_alice, text: good evening, save: missed}
  - &get_missed {as: reader, event: $received, expect: {message_id: $missed.id, payload: {text: good evening}}}
  - &leave {as: reader, do: disconnect}
  - &return {as: reader, do: connect}
  - &exchange [*send_live, *get_live, *leave, *send_missed, *return]
  - &encrypted_exchange [{<<: *send_live, encrypt: true}, *get_live, *leave, {<<: *send_missed, encrypt: true}, *return]
  - &unreadable {params: {$not: {$mentions: good morning}}}
  - &targeted
    phase: cross-sdk
    covers: [AUN-XSDK-05]
    devices: {sender: bob, phone: alice, laptop: {user: alice, agent: wire}}
  - &send_to_phone {as: sender, send: {to: alice, device: phone}, text: phone only, save: hello}
  - &only_phone_gets_it
    - {as: phone, event: message.received, expect: {message_id: $hello.id, payload: {text: phone only}}}
    - {as: laptop, call: message.v2.pull, expect: {messages: []}}
cases:
  - id: exchange
    title: Each SDK gets a message from each other SDK, and one that was sent while it was away
    <<: *plain
    table: scopes.p2p
    tags: [p2p, matrix, messaging]
    covers: [AUN-XSDK-03]
    steps: [*exchange, *get_missed]

  - id: group-exchange
    title: Each SDK gets a group message from each other SDK, and one that was sent while it was away
    <<: *plain
    table: scopes.group
    tags: [group, matrix, messaging]
    covers: [AUN-XSDK-03, AUN-XSDK-04]
    steps: [*team, *exchange, {<<: *get_missed, level: should}]

  - id: encrypted-exchange
    title: Each SDK opens a message that each SDK encrypted, and one that was sent while it was away
    <<: *encrypted
    table: scopes.p2p
    tags: [p2p, matrix, messaging, encrypted]
    covers: [AUN-XSDK-03]
    steps:
      - *encrypted_exchange
      - *get_missed
      - {as: sender, frame: {request: message.send}, expect: *unreadable}

  - id: encrypted-group-exchange
    title: Each SDK opens a group message that each SDK encrypted, and one that was sent while it was away
    <<: *encrypted
    table: scopes.group
    tags: [group, matrix, messaging, encrypted]
    covers: [AUN-XSDK-03, AUN-XSDK-04]
    steps:
      - *team
      - *encrypted_exchange
      - {<<: *get_missed, level: should}
      - {as: sender, frame: {request: group.v2.send}, expect: *unreadable}

  - id: message-for-one-device
    title: A message for one device does not reach the recipient's other device
    <<: *targeted
    tags: [p2p, messaging, targeted]
    steps: [*send_to_phone, *only_phone_gets_it]

  - id: encrypted-message-for-one-device
    title: An encrypted message for one device does not reach the recipient's other device
    <<: *targeted
    tags: [p2p, messaging, targeted, encrypted]
    steps:
      - {<<: *send_to_phone, encrypt: true}
      - *only_phone_gets_it
      - {as: sender, frame: {request: message.send}, expect: {params: {$not: {$mentions: phone only}}}}
