# Whose state a call reads and writes.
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
cases:
  - id: anonymous-calls-are-refused
    title: A connection without an AID can neither report nor query
    <<: *server
    devices: {phone: alice, stranger: &anonymous {user: alice, authenticate: false}, another: *anonymous, sender: bob}
    covers: [AUN-AUTH-01]
    steps:
      - *team
      - *first
      # A gateway may refuse by closing the connection.
      - {as: stranger, call: $read, params: {<<: *at_first, aid: $alice.aid, device_id: $phone.device_id}, either: true}
      - {as: stranger, no_frame: {response: $read, where: &accepted {error: {$absent: true}}}}
      - {as: another, call: $query, params: {aid: $alice.aid, device_id: $phone.device_id}, either: true}
      - {as: another, no_frame: {response: $query, where: *accepted}}

  - id: params-cannot-name-another-device
    title: A device id in the params moves no other device's record, and shows no other device's seq
    <<: *server
    covers: [AUN-AUTH-02]
    steps:
      - *team
      - *first
      - {as: laptop, call: $pull, params: {group_id: $group_id}}
      - {as: phone, call: $read, params: {<<: *at_first, device_id: $laptop.device_id, slot_id: default}, either: true}
      - {as: laptop, call: $read, params: *at_first, expect: {states: [{changed: true}]}}
      - {as: phone, call: $query, save: own}
      - {as: phone, call: $query, params: {device_id: $laptop.device_id}, either: true}
      - {as: phone, no_frame: {response: $query, where: {result: {states: {$not: $own.states}}}}}

  - id: params-cannot-name-another-owner
    title: Neither `aid` nor `_auth` in a report writes someone else's state
    <<: *server
    table:
      - scopes
      - aid: {aid: $alice.aid, auth: {$absent: true}}
        auth: {aid: {$absent: true}, auth: {aid: $alice.aid, device_id: $phone.device_id}}
    covers: [AUN-AUTH-02, AUN-AUTH-03]
    steps:
      - *team
      - *first
      - {as: sender, call: $read, params: {<<: *at_first, aid: $aid, _auth: $auth}, either: true}
      - {as: phone, call: $query, expect: {states: []}}

  - id: auth-object-reveals-nothing
    title: An `_auth` object in a query reads no one else's state
    <<: *server
    covers: [AUN-AUTH-03]
    steps:
      - *team
      - *first
      - {as: phone, call: $read, params: *at_first}
      - {as: sender, call: $query, params: {_auth: {aid: $alice.aid, device_id: $phone.device_id}}, either: true}
      - {as: sender, no_frame: {response: $query, where: {result: {$mentions: $first.id}}}}

  - id: aid-filter-must-be-ones-own
    title: The aid filter is accepted for the caller's own AID, and for no other
    <<: *server
    covers: [AUN-AUTH-04]
    steps:
      - *team
      - *first
      - {as: phone, call: $read, params: *at_first}
      - {as: phone, call: $query, params: {aid: $alice.aid}, expect: {states: [*at_first]}}
      - {as: sender, call: $query, params: {aid: $alice.aid}, refused: true}

  - id: each-aid-has-its-own-state
    title: Another AID, the sender included, neither sees nor moves the owner's position
    <<: *server
    covers: [AUN-AUTH-05]
    steps:
      - *team
      - *first
      - *second
      - {as: phone, call: $read, params: *at_first}
      - {as: sender, call: $query, expect: {states: []}}
      - {as: sender, call: $read, params: *at_second}
      - {as: phone, call: $query, expect: {states: [*at_first]}}

  - id: other-devices-stay-hidden
    title: A result shows no other device's id, seq or position
    <<: *server
    covers: [AUN-AUTH-06]
    steps:
      - *team
      - *first
      - *second
      - {as: laptop, call: $read, params: *at_second}
      - {as: phone, call: $read, params: *at_first}
      - {as: phone, call: $query, save: answer, expect: {$not: {$mentions: $laptop.device_id}}}
      - {as: laptop, call: $query, expect: {$not: {$mentions: $first.id}}}

  - id: slots-share-a-record
    title: Two connections of one device, in different slots, share its record
    <<: *server
    devices:
      phone: {user: alice, device_id: shared, slot: main}
      widget: {user: alice, device_id: shared, slot: widget}
      sender: bob
    covers: [AUN-AUTH-07]
    steps:
      - *team
      - *first
      - {as: phone, call: $read, params: *at_first, expect: {states: [{changed: true}]}}
      - {as: widget, call: $read, params: *at_first, expect: {states: [{changed: false}]}}

  - id: read-message-is-still-pulled
    title: A message that was reported and queried, but not acknowledged, comes with the next pull again
    <<: *server
    covers: [AUN-ISO-01, AUN-ISO-02, AUN-ISO-03]
    steps:
      - *team
      - *first
      - &pull {as: phone, call: $pull, params: {group_id: $group_id, sender_aid: $sender_aid}, save: page}
      - {as: phone, call: $read, params: *at_first}
      - {as: phone, call: $query}
      - {<<: *pull, save: again, expect: {messages: [{message_id: $first.id}]}}
      - {as: phone, check: $again, expect: {$not: {server_ack_seq: $page.messages.0.seq}}}
      - {as: phone, check: $again, expect: {$not: {cursor: {current_seq: $page.messages.0.seq}}}}

  - id: delivery-needs-no-read-state
    title: A client that never reports sends, receives and acknowledges as ever
    <<: *server
    covers: [AUN-ISO-05]
    steps:
      - *team
      - *first
      - {as: phone, call: $pull, params: &source {group_id: $group_id}, save: page}
      - {as: phone, call: $ack, params: {<<: *source, up_to_seq: $page.messages.0.seq}}
      - *second
      - {as: phone, call: $pull, params: {<<: *source, after_seq: $page.messages.0.seq}, expect: {messages: [{message_id: $second.id}]}}
      - {as: phone, no_event: $changed}
