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

  - id: conversation
    title: Two SDKs take turns, and each gets the other's messages in order and to the letter
    <<: *encrypted
    table:
      - p2p: {scope: p2p, to_alice: {to: alice}, to_bob: {to: bob}, received: message.received, send: message.send}
        group: {scope: group, to_alice: {group: team}, to_bob: {group: team}, received: group.message_created, send: group.send}
      - plain: {first: false, second: false, is_sealed: []}
        encrypted: {first: true, second: true, is_sealed: &sealed {as: sender, no_frame: {request: $send, where: {params: {$mentions: שלום}}}}}
        mixed: {first: false, second: true, is_sealed: *sealed}
    tags: [$scope, matrix, messaging]
    covers: [AUN-XSDK-03]
    steps:
      - *team
      - {repeat: 3, steps: [{as: sender, send: $to_alice, text: part $n, encrypt: $first}]}
      - {repeat: 3, steps: [{as: reader, event: $received, where: {payload: {text: part $n}}}]}
      - {as: reader, send: $to_bob, text: &unicode "收到 e\u0301\u00E9 \U0001F511\nשלום\u2028\"\\", encrypt: $second, save: reply}
      - {as: sender, event: $received, where: {message_id: $reply.id}, expect: {payload: {text: *unicode}}}
      - {as: sender, send: $to_alice, text: *unicode, encrypt: $second, save: sealed}
      - {as: reader, event: $received, where: {message_id: $sealed.id}, expect: {payload: {text: *unicode}}}
      - {as: reader, send: $to_bob, encrypt: $first, save: last}
      - {as: sender, event: $received, where: {message_id: $last.id}}
      - $is_sealed

  - id: four-in-a-group
    title: Four SDKs share a group, and each gets what the other three send
    phase: cross-sdk
    matrix: {devices: [north, east, south, west], combine: ring}
    devices: {north: alice, east: bob, south: carol, west: dave}
    table: {plain: {encrypt: false}, encrypted: {encrypt: true}}
    tags: [group, matrix, messaging]
    covers: [AUN-XSDK-03]
    steps:
      - {as: north, group: team, members: [bob, carol, dave]}
      - &post {as: north, send: {group: team}, topic: chat, encrypt: $encrypt}
      - [{<<: *post, as: east}, {<<: *post, as: south}, {<<: *post, as: west}]
      - &has_three {as: north, unread: chat, group_id: $team.id, expect: {total: 3}}
      - [{<<: *has_three, as: east}, {<<: *has_three, as: south}, {<<: *has_three, as: west}]

  # No manual makes a server send the copy, so it is the model that expects it, once the server has offered it.
  - id: own-message-is-synced
    title: What a user sends from one device reaches the other, where it is not unread
    phase: cross-sdk
    matrix: {devices: [phone, laptop], combine: all}
    devices: {phone: alice, laptop: alice, peer: bob}
    table:
      plain: {encrypt: false, is_sealed: []}
      encrypted: {encrypt: true, is_sealed: {as: phone, no_frame: {request: message.send, where: {params: {$mentions: for your eyes}}}}}
    tags: [p2p, matrix, messaging]
    covers: [AUN-RECV-14, AUN-UNREAD-01]
    steps:
      - {as: phone, send: {to: bob}, topic: chat, text: for your eyes, encrypt: $encrypt}
      - $is_sealed
      - {as: peer, send: {to: alice}, topic: chat}
      - {as: laptop, unread: chat, expect: {unread: 1, total: 1}}
