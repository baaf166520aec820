# Each SDK against each other.
profile: aun
anchors:
  - &matrix {phase: cross-sdk, table: scopes, tags: [$scope, matrix]}
  - &team {as: sender, group: team, members: [alice]}
  - &hello {as: sender, send: $to_alice, text: good morning, save: hello}
  - &position {group_id: $group_id, topic_key: "Inbox 收件箱", last_read_message_id: $hello.id}
cases:
  - id: standard-matrix
    title: Each SDK reports and queries a message that each other SDK sent
    <<: *matrix
    covers: [AUN-XSDK-01, AUN-MAP-01]
    matrix: [sender, reader]
    devices: {sender: bob, reader: alice}
    steps:
      - *team
      - *hello
      - {as: reader, event: $received, expect: {message_id: $hello.id, payload: {text: good morning}}, save: copy}
      - {as: reader, call: $read, params: *position, expect: {updated: 1}}
      - {as: reader, call: $query, expect: {states: [{<<: *position, current_device_seq: $copy.seq}]}}

  - id: shared-aid-matrix
    title: On devices of one AID, what each SDK reports reaches each other SDK, as an event and by query
    <<: *matrix
    covers: [AUN-XSDK-02]
    matrix: [writer, reader]
    devices: {writer: alice, reader: alice, sender: {user: bob, agent: wire}}
    steps:
      - *team
      - *hello
      - {as: reader, event: $received, save: copy}
      - {as: writer, call: $read, params: *position, expect: {updated: 1}}
      - {as: writer, frame: {request: $read}, expect: {params: *position}}
      - {as: reader, event: $changed, expect: *position}
      - {as: reader, call: $query, expect: {states: [{<<: *position, current_device_seq: $copy.seq}]}}
