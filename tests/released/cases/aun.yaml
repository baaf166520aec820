format: 1
profile: aun
anchors:
  - &alone {phase: sdk, devices: {phone: alice}}
cases:
  - id: passes
    title: A query is answered
    <<: *alone
    covers: [AUN-API-01]
    table: scopes
    tags: [$scope]
    steps:
      - {as: phone, call: message.read_state, expect: {states: []}}
  - id: fails
    title: An answer differs
    <<: *alone
    steps:
      - {as: phone, call: message.read_state, expect: {scope: group}}
  - id: is-known
    title: An answer differs as recorded
    <<: *alone
    steps:
      - {as: phone, call: message.read_state, expect: {scope: other}}
  - id: is-refused
    title: A call fails as recorded
    <<: *alone
    steps:
      - {as: phone, call: message.read_state, params: {aid: someone-else.one.test}, expect: {states: []}}
  - id: is-unsupported
    title: It needs a feature that the agent lacks
    <<: *alone
    requires: [encryption]
    steps:
      - {as: phone, call: message.read_state, expect: {states: []}}
  - id: in-a-matrix
    title: The second device's answer differs as recorded
    phase: cross-sdk
    devices: {phone: alice, laptop: alice}
    matrix: [phone, laptop]
    steps:
      - {as: phone, call: message.read_state, expect: {states: []}}
      - {as: laptop, call: message.read_state, expect: {scope: group}}
