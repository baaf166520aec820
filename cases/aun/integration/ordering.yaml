# Which position is the furthest.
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
  - &at_unknown {<<: *at_first, last_read_message_id: z-unknown}
  - &at_late {<<: *at_first, last_read_message_id: late-$bob.aid}
  - &late {as: sender, send: $to_alice, id: late-$bob.aid}
  # Only a P2P sender can choose its message's id.
  - &p2p {<<: *server, table: scopes.p2p}
  - &third {as: sender, send: $to_alice, save: third}
  - &at_third {<<: *at_first, last_read_message_id: $third.id}
cases:
  - id: furthest-report-wins
    title: Every device gets the furthest position, in whichever order the reports came
    <<: *server
    table: [scopes, {rising: {earlier: *at_first, later: *at_second}, falling: {earlier: *at_second, later: *at_first}}]
    covers: [AUN-ORDER-01]
    steps:
      - *team
      - *first
      - *second
      - {as: phone, call: $read, params: $earlier}
      - {as: laptop, call: $read, params: $later}
      - {as: phone, call: $query, expect: {states: [{<<: *at_second, last_read_order: {$gt: 0}}]}, save: shared}
      - {as: laptop, call: $query, expect: {states: [{<<: *at_second, last_read_order: $shared.states.0.last_read_order}]}}

  - id: inbox-seq-plays-no-part
    title: P2P messages rank by their creation at the server, not by any device's seq
    <<: *p2p
    covers: [AUN-ORDER-02]
    steps:
      - repeat: 3
        steps: [{as: sender, send: {to: alice, device: laptop}}]
      - *first
      - *second
      - {as: phone, call: $read, params: *at_second}
      - {as: laptop, call: $read, params: *at_first}
      - {as: phone, call: $query, expect: {states: [*at_second]}}

  - id: id-plays-no-part
    title: A later P2P message is further on, even if its id is the smaller
    <<: *p2p
    covers: [AUN-ORDER-02]
    steps:
      - {<<: *first, id: z-$bob.aid}
      - {<<: *second, id: a-$bob.aid}
      - {as: phone, call: $read, params: *at_first}
      - {as: phone, call: $read, params: *at_second, expect: {states: [{changed: true}]}}

  - id: senders-clock-plays-no-part
    title: A timestamp that the sender supplies does not rank a P2P message
    <<: *p2p
    covers: [AUN-ORDER-02]
    steps:
      - {as: sender, call: message.send, params: {to: $alice.aid, message_id: z-$bob.aid, payload: {}, timestamp: 4000000000000}}
      - {as: sender, send: $to_alice, save: second}
      - {as: phone, call: $read, params: {<<: *at_first, last_read_message_id: z-$bob.aid}}
      - {as: phone, call: $read, params: *at_second, expect: {states: [{changed: true}]}}

  - id: group-order-is-the-seq
    title: A group position's order is the message's seq in the group
    <<: *server
    table: scopes.group
    covers: [AUN-ORDER-03]
    steps:
      - *team
      - {as: sender, send: $to_alice}
      - {as: sender, send: $to_alice, save: second}
      - {as: phone, call: $read, params: *at_second}
      - {as: phone, call: $query, expect: {states: [{last_read_order: $second.seq}]}}

  - id: tie-goes-to-the-greater-id
    title: Of two messages with one order, the one with the greater id in UTF-8 is further on
    <<: *server
    table: [scopes.p2p, id-pairs]
    tags: [p2p, text]
    covers: [AUN-ORDER-04]
    steps:
      - {as: sender, send: $to_alice, id: "${higher}-${bob.aid}", order: 11, save: second}
      - {as: sender, send: $to_alice, id: "${lower}-${bob.aid}", order: 11, save: first}
      - {as: phone, call: $read, params: *at_first}
      - {as: phone, call: $read, params: *at_second, expect: {states: [{changed: true}]}}
      - {as: laptop, call: $read, params: *at_first}
      - {as: laptop, call: $query, expect: {states: [*at_second]}}

  - id: unknown-id-is-kept
    title: A first report may name an unknown message, which is kept with order 0
    <<: *server
    covers: [AUN-ORDER-05]
    steps:
      - *team
      - {as: phone, call: $read, params: *at_unknown}
      - {as: phone, call: $query, expect: {states: [{<<: *at_unknown, last_read_order: 0}]}}

  - id: unknown-id-displaces-nothing
    title: An unknown id displaces neither the device's record nor the shared position
    <<: *server
    covers: [AUN-ORDER-06]
    steps:
      - *team
      - *first
      - {as: phone, call: $read, params: *at_first}
      - {as: phone, call: $read, params: *at_unknown}
      - {as: laptop, call: $read, params: *at_unknown}
      - {as: laptop, call: $query, expect: {states: [*at_first]}}
      - {as: phone, call: $read, params: *at_first, expect: {states: [{changed: false}]}}

  - id: unknown-ids-are-not-ranked
    title: One unknown id is no advance over another
    <<: *server
    covers: [AUN-ORDER-07]
    steps:
      - *team
      - {as: phone, call: $read, params: {<<: *at_first, last_read_message_id: a-unknown}}
      - {as: phone, call: $read, params: *at_unknown}
      - {as: laptop, call: $read, params: *at_unknown}
      - {as: laptop, call: $query, expect: {states: [{last_read_message_id: {$one_of: [a-unknown, z-unknown]}, last_read_order: 0}]}}
      - {as: laptop, no_event: $changed}

  - id: late-message-gains-its-order
    title: A record of an unknown message gains its order when the message turns up, and then competes
    <<: *p2p
    covers: [AUN-ORDER-08]
    steps:
      - *first
      - {as: phone, call: $read, params: *at_late}
      - {as: laptop, call: $read, params: *at_first}
      - {as: laptop, call: $query, save: before}
      - *late
      - {as: laptop, call: $query, expect: {states: [{<<: *at_late, last_read_order: {$gt: $before.states.0.last_read_order}}]}}

  - id: late-order-skips-a-record-that-moved
    title: A record that has moved on is left alone when its earlier, unknown message turns up
    <<: *p2p
    covers: [AUN-ORDER-09]
    steps:
      - *first
      - {as: phone, call: $read, params: *at_late}
      - {as: phone, call: $read, params: *at_first}
      - {as: phone, call: $query, save: before}
      - *late
      - {as: phone, call: $query, expect: {states: [{<<: *at_first, last_read_order: $before.states.0.last_read_order}]}}

  - id: purged-position-keeps-its-order
    title: A position keeps its order when its message is purged, so earlier reports still lose
    <<: *server
    covers: [AUN-ORDER-10]
    steps:
      - *team
      - *first
      - *second
      - {as: phone, call: $read, params: *at_second}
      - {as: phone, call: $query, save: before}
      - {control: purge, params: {message_id: $second.id}}
      - {as: phone, call: $read, params: *at_first, expect: {states: [{changed: false}]}}
      - {as: laptop, call: $query, expect: {states: [{<<: *at_second, last_read_order: $before.states.0.last_read_order}]}}

  - id: late-order-survives-a-purge
    title: An order that was filled in late is kept too when its message is purged
    <<: *p2p
    covers: [AUN-ORDER-10]
    steps:
      - {as: phone, call: $read, params: *at_late}
      - *late
      - {as: phone, call: $query, expect: {states: [{last_read_order: {$gt: 0}}]}, save: before}
      - {control: purge, params: {message_id: late-$bob.aid}}
      - {as: phone, call: $query, expect: {states: [{<<: *at_late, last_read_order: $before.states.0.last_read_order}]}}

  - id: concurrent-reports-end-furthest
    title: Reports that overlap end at the furthest position, and a query meanwhile loses nothing confirmed
    <<: *server
    covers: [AUN-ORDER-11]
    steps:
      - &confirm_the_first
        - *team
        - *first
        - *second
        - *third
        - {as: phone, call: $read, params: *at_first}
        - {as: phone, call: $query, save: confirmed}
      - &report_at_once
        - {as: phone, call: $read, params: *at_third, pending: further}
        - {as: phone, call: $read, params: *at_second, pending: nearer}
        - {as: laptop, call: $read, params: *at_second, pending: other}
        - {as: laptop, call: $query, expect: {states: [{last_read_order: {$gte: $confirmed.states.0.last_read_order}}]}}
      - &end_at_the_third
        - {await: further}
        - {await: nearer}
        - {await: other}
        - {as: laptop, call: $query, expect: {states: [*at_third]}}

  - id: concurrent-writes-end-furthest
    title: Reports that wait for storage together end at the furthest position
    <<: *server
    covers: [AUN-ORDER-11]
    steps:
      - *confirm_the_first
      - {control: hold_writes}
      - *report_at_once
      - {control: release_writes}
      - *end_at_the_third
