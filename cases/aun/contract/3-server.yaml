profile: aun
anchors:
  - &server {phase: contract, agent: wire, table: scopes, tags: [$scope], devices: {phone: alice}}
  - &item {group_id: $group_id, topic_key: inbox, last_read_message_id: m-1}
cases:
  - id: gateway-serves-the-four-methods
    title: Reports and queries are JSON-RPC calls on the ordinary connection
    <<: *server
    covers: [AUN-WIRE-01]
    steps:
      - {as: phone, group: team}
      - {as: phone, call: $read, params: *item}
      - {as: phone, call: $query, expect: {states: [*item]}}

  - id: old-server-says-method-not-found
    title: A server without the feature answers with -32601
    <<: *server
    covers: [AUN-WIRE-02]
    steps:
      - {as: phone, group: team}
      - {control: disable_read_state}
      - {as: phone, call: $read, params: *item, refused: {code: -32601}}
      - {as: phone, call: $query, refused: {code: -32601}}
