# From the shared position to the querying device's own seq.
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
  - &report {as: phone, call: $read, params: *at_first}
  - &fetch {call: $pull, params: {group_id: $group_id}}
cases:
  - id: each-device-gets-its-own-seq
    title: Each device is told its own seq for the shared message, whoever reported it
    <<: *server
    covers: [AUN-MAP-01]
    steps:
      - *team
      - *first
      - {as: phone, <<: *fetch, save: on_phone}
      - {as: laptop, <<: *fetch, save: on_laptop}
      - *report
      - {as: phone, call: $query, expect: {states: [{mapping_status: resolved, current_device_seq: $on_phone.messages.0.seq}]}}
      - {as: laptop, call: $query, expect: {states: [{mapping_status: resolved, current_device_seq: $on_laptop.messages.0.seq}]}}

  - id: new-device-has-not-received
    title: A device that never got the message is told so, and not given another's seq
    <<: *server
    table: scopes.p2p  # A group's seqs are common to all devices, so a server may map one that was never fetched.
    devices: {phone: alice, laptop: {user: alice, connected: false}, sender: bob}
    covers: [AUN-MAP-02, AUN-MAP-05]
    steps:
      - *first
      - {as: phone, <<: *fetch}
      - *report
      - {as: laptop, do: connect}
      - {as: laptop, <<: *fetch, save: page}
      - {as: laptop, call: $query, save: answer}
      # A server may also give a new device the earlier messages.
      - as: laptop
        check: {messages: $page.messages, states: $answer.states}
        expect:
          $one_of:
            - {messages: [], <<: &not_received {states: [{last_read_order: {$gt: 0}, mapping_status: not_received, current_device_seq: null}]}}
            - {messages: [{message_id: $first.id}], states: [{mapping_status: resolved}]}

  - id: purged-delivery-is-not-received
    title: A device whose delivery was purged has not received the message; the others still have
    <<: *server
    covers: [AUN-MAP-02]
    steps:
      - *team
      - *first
      - {as: phone, <<: *fetch}
      - {as: laptop, <<: *fetch}
      - *report
      - {control: purge, params: {message_id: $first.id, device: laptop}}
      - {as: laptop, call: $query, expect: *not_received}
      - {as: phone, call: $query, expect: {states: [{mapping_status: resolved}]}}

  - id: unknown-message-is-unresolved
    title: A position at an unknown message is unresolved, with a null seq
    <<: *server
    covers: [AUN-MAP-03, AUN-MAP-05]
    steps:
      - *team
      - {as: phone, call: $read, params: {<<: *at_first, last_read_message_id: m-unknown}}
      - {as: phone, call: $query, expect: &unresolved {states: [{mapping_status: unresolved, current_device_seq: null}]}}

  - id: purged-message-is-unresolved
    title: A position at a purged message is unresolved, before a restart and after it
    <<: *server
    covers: [AUN-MAP-04]
    steps:
      - *team
      - *first
      - {as: phone, <<: *fetch}
      - *report
      - {as: phone, call: $query, expect: {states: [{mapping_status: resolved}]}}
      - {control: purge, params: {message_id: $first.id}}
      - {as: phone, call: $query, expect: *unresolved}
      - {control: restart}
      - {as: phone, do: connect}
      - {as: phone, call: $query, expect: *unresolved}

  - id: ciphertext-ranks-and-maps-alike
    title: An encrypted message has an order and a device seq like any other
    <<: *server
    tags: [$scope, encrypted]
    covers: [AUN-MAP-06]
    steps:
      - *team
      - *first
      - {<<: *second, encrypt: true}
      - {as: laptop, <<: *fetch, save: page}
      - *report
      - {as: phone, call: $read, params: *at_second}
      - as: laptop
        call: $query
        expect: {states: [{<<: *at_second, current_device_seq: $page.messages.1.seq}]}
        level: should

  - id: server-keeps-integers-exact
    title: Orders and seqs are exact JSON integers over the whole int64 range
    <<: *server
    table: [scopes, integers]
    tags: [$scope, integers]
    covers: [AUN-INT-01]
    steps:
      - *team
      - {control: next_seq, params: {device: laptop, seq: $integer}}
      - {<<: *first, order: $integer}
      - {as: laptop, <<: *fetch}
      - *report
      - {as: laptop, event: $changed, expect: {last_read_order: $integer}}
      - {as: laptop, call: $query, expect: {states: [{last_read_order: $integer, current_device_seq: $integer}]}}
