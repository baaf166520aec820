# A request for one sender says so twice. The reference serves one that does not, so only these cases fail.
profile: aun
anchors:
  - &cursors
    phase: sdk
    tags: [p2p, messaging]
    covers: [AUN-BASE-09]
    devices: {phone: alice, sender: {user: bob, agent: wire}}
  - &unscoped {params: {sender_aid: $bob.aid, cursor_scope: {$optional: {$not: peer}}}}
cases:
  - id: pull-and-ack-name-their-scope
    title: A pull or an ack for one sender has cursor_scope = peer
    <<: *cursors
    steps:
      - {as: sender, send: {to: alice}}
      - {as: phone, event: message.received}
      - {as: phone, no_frame: {request: message.v2.pull, where: *unscoped}}
      - {as: phone, no_frame: {request: message.pull, where: *unscoped}}
      - {as: phone, no_frame: {request: message.v2.ack, where: *unscoped}}
      - {as: phone, no_frame: {request: message.ack, where: *unscoped}}

  - id: history-names-its-scope
    title: Asked for one sender's history, the SDK adds cursor_scope = peer
    <<: *cursors
    steps:
      - {as: sender, send: {to: alice}}
      - {as: phone, call: message.history, params: {sender_aid: $bob.aid, before_seq: 9007199254740991}}
      - {as: phone, frame: {request: message.history}, expect: {params: {cursor_scope: peer}}}
