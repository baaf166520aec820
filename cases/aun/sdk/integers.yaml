# Integer parity: each value is judged on the raw token, and on the value and type that the application got.
# For an SDK whose integers are `safe-number`, a value beyond 2^53-1 is expected as its decimal string.
profile: aun
anchors:
  - &integers
    phase: sdk
    tags: [$scope, integers]
    covers: [AUN-INT-02, AUN-INT-03]
    devices: &devices
      phone: {user: alice, background_sync: false}
      laptop: {user: alice, agent: wire}
      sender: {user: bob, agent: wire}
  - &order_or_seq {order: {order: $integer, seq: 7}, seq: {order: 7, seq: $integer}}
  # The unread hint has the seq too, and is kept from the SDK so that only the value under test reaches it.
  - &away [{as: phone, do: disconnect}, {as: phone, drop: {event: $notice}, times: all, deliberate: true}]
  - &seq {control: next_seq, params: {device: phone, seq: $seq}}
  - &hello {as: sender, send: {to: alice}, order: $order, save: hello}
  - &report {as: laptop, call: message.read, params: {topic_key: inbox, last_read_message_id: $hello.id}}
  - &exact {states: [{last_read_order: $order, current_device_seq: $seq}]}
  - &position {group_id: $any_group, topic_key: inbox, last_read_message_id: m-1}
cases:
  - id: integer-in-a-result
    title: An order and a seq reach the application exactly, in a query's result
    <<: *integers
    table: [scopes.p2p, integers, *order_or_seq]
    steps:
      - *away
      - *seq
      - *hello
      - *report
      - {as: phone, do: connect}
      - {as: phone, call: message.read_state, expect: *exact, parity: true}
      - {as: phone, frame: {response: message.read_state}, expect: {result: *exact}}

  - id: integer-in-a-group-result
    title: A group's seq reaches the application exactly, in a query's result
    <<: *integers
    table: [scopes.group, integers]
    devices: {phone: alice}
    steps:
      - as: phone
        rewrite: {response: $query}
        with:
          result:
            states:
              - &state {<<: *position, scope: $scope, last_read_order: $integer, current_device_seq: $integer, mapping_status: resolved, updated_at: 1700000000000}
      - {as: phone, call: $query, expect: {states: [*state]}, parity: true}

  - id: integer-in-an-event
    title: An order reaches the application exactly, in a change event
    <<: *integers
    table: [scopes, integers]
    devices: {phone: alice}
    steps:
      - {as: phone, inject: $changed, params: {<<: *position, last_read_order: $integer}}
      - {as: phone, frame: {event: $changed}, expect: {params: {last_read_order: $integer}}}
      - {as: phone, event: $changed, expect: {last_read_order: $integer}, parity: true}

  - id: integer-in-a-catch-up
    title: An order and a seq reach the application exactly, in read_state_sync
    <<: *integers
    table: [scopes.p2p, integers, *order_or_seq]
    tags: [p2p, integers, reconnect]
    steps:
      - {as: phone, call: message.read_state}
      - {as: phone, frame: {response: message.read_state}}
      - *away
      - *seq
      - *hello
      - *report
      # The answer waits until the SDK is idle, so that an SDK which cannot read it fails the same way each time.
      - {as: phone, hold: {response: message.read_state}, times: all, name: answer}
      - {as: phone, do: connect}
      - {as: phone, frame: {response: message.read_state}}
      - {as: phone, no_event: message.read_changed}
      - {release: answer}
      - {as: phone, event: read_state_sync, expect: *exact, parity: true}

  - id: integer-on-a-short-connection
    title: A short-lived connection hands on large integers just as a long one does
    <<: *integers
    table: [scopes.p2p, integers.2p53-and-1]
    devices: {phone: {user: alice, connection: short}}
    steps:
      - {as: phone, rewrite: {response: $query}, with: {result: {states: [*state]}}}
      - {as: phone, call: $query, expect: {states: [*state]}}
      - {as: phone, frame: {request: auth.connect}, expect: {params: {options: {kind: short}}}}

  # Shrunk from a history that `readproof explore --agent fastaun --seed 1` generates.
  - id: integer-in-a-report
    title: A report on a message with a large order succeeds, and its change event has that order exactly
    <<: *integers
    table: [scopes.p2p, integers.2p53]
    covers: [AUN-INT-02, AUN-INT-03, AUN-EVENT-02]
    devices: {phone: alice, sender: {user: bob, agent: wire}}
    steps:
      - {as: sender, send: {to: alice}, order: $integer, save: hello}
      - {<<: *report, as: phone, expect: {states: [{changed: true}]}}
      - {as: phone, event: message.read_changed, expect: {last_read_order: $integer}, level: should}

  - id: orders-compare-exactly
    title: Orders are compared as exact integers, against the ranking of the ids
    <<: *integers
    table: [scopes, order-pairs]
    covers: [AUN-INT-04]
    devices: {phone: alice}
    steps:
      - {as: phone, inject: $changed, params: &lower {<<: *position, last_read_message_id: m-z, last_read_order: $lower}}
      - {as: phone, event: $changed, expect: {last_read_message_id: m-z}}
      - {as: phone, inject: $changed, params: {<<: *position, last_read_message_id: m-a, last_read_order: $higher}}
      - {as: phone, event: $changed, expect: {last_read_message_id: m-a}}
      - {as: phone, inject: $changed, params: *lower}
      - {as: phone, no_event: $changed}
