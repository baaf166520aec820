# Several handlers of one event, which come, go, fail and wait.
profile: aun
anchors:
  - &sdk {phase: sdk, table: scopes.p2p, tags: [$scope], devices: {phone: alice}}
  - &at_4 {topic_key: inbox, last_read_message_id: m-4, last_read_order: 4}
  - &at_5 {topic_key: inbox, last_read_message_id: m-5, last_read_order: 5}
  - &at_6 {topic_key: inbox, last_read_message_id: m-6, last_read_order: 6}
cases:
  - id: unsubscribing-removes-that-handler
    title: Whichever of several handlers unsubscribes, and after a reconnect too, the others stay
    <<: *sdk
    covers: [AUN-API-06]
    steps:
      - {as: phone, subscribe: $changed, name: first}
      - {as: phone, subscribe: $changed, name: second}
      - {as: phone, subscribe: $changed, name: third}
      - {as: phone, unsubscribe: first}
      - {as: phone, inject: $changed, params: *at_4}
      - {as: phone, event: $changed, handler: second, expect: *at_4}
      - {as: phone, do: disconnect}
      - {as: phone, do: connect}
      - {as: phone, subscribe: $changed, name: fourth}
      - {as: phone, unsubscribe: second}
      - {as: phone, inject: $changed, params: *at_5}
      - {as: phone, event: $changed, where: *at_5}
      - {as: phone, event: $changed, handler: third, where: *at_5}
      - {as: phone, event: $changed, handler: fourth, where: *at_5}
      - {as: phone, no_event: $changed, handler: first}
      - {as: phone, no_event: $changed, handler: second}

  - id: handler-leaves-while-it-runs
    title: A handler that unsubscribes while it runs costs the next handler nothing
    <<: *sdk
    covers: [AUN-API-06]
    steps:
      - {as: phone, subscribe: $changed, name: busy, behaviour: block}
      - {as: phone, subscribe: $changed, name: later}
      - {as: phone, inject: $changed, params: *at_4}
      - {as: phone, event: $changed, handler: busy}
      - {as: phone, unsubscribe: busy}
      - {release: busy}
      - {as: phone, event: $changed, handler: later, expect: *at_4}

  - id: handler-leaves-while-events-wait
    title: Once it has unsubscribed, a handler gets none of the events that were waiting for it
    <<: *sdk
    requires: [ordered_events]
    covers: [AUN-API-06, AUN-API-11]
    steps:
      - {as: phone, subscribe: $changed, name: busy, behaviour: block}
      - {as: phone, subscribe: $changed, name: later}
      - {as: phone, inject: $changed, params: *at_4}
      - {as: phone, inject: $changed, params: *at_5}
      - {as: phone, event: $changed, handler: busy}
      - {as: phone, call: $query}
      - {as: phone, unsubscribe: later}
      - {release: busy}
      - {as: phone, event: $changed, handler: busy, expect: *at_5}
      - {as: phone, no_event: $changed, handler: later, where: *at_5, since: unsubscribe}
      # Many emitters finish an event with the handlers that they had when they began it.
      - {as: phone, no_event: $changed, handler: later, since: unsubscribe, level: should}

  - id: failing-handler-costs-no-other
    title: A handler that fails twelve times still gets each event once, and so does the one after it
    <<: *sdk
    covers: [AUN-API-07, AUN-API-10]
    steps:
      - {as: phone, subscribe: $changed, name: broken, behaviour: throw}
      - {as: phone, subscribe: $changed, name: later}
      - repeat: 12
        steps:
          - {as: phone, inject: $changed, params: &next {<<: *at_4, last_read_message_id: m-$n, last_read_order: $n}}
          - {as: phone, event: $changed, handler: broken, expect: *next}
          - {as: phone, event: $changed, handler: later, expect: *next, level: should}

  - id: failing-catch-up-handler-stops-nothing
    title: After a handler of read_state_sync has failed, changes and the next catch-up still come
    <<: *sdk
    tags: [p2p, reconnect]
    covers: [AUN-API-07]
    steps:
      - {as: phone, subscribe: read_state_sync, name: broken, behaviour: throw}
      - repeat: 2
        steps:
          - {as: phone, do: disconnect}
          - {as: phone, do: connect}
          - {as: phone, event: read_state_sync, handler: broken}
      - {as: phone, inject: $changed, params: *at_6}
      - {as: phone, event: $changed, expect: *at_6}

  - id: calls-return-while-a-handler-runs
    title: A report, a query and a send return although a handler is busy, as they must if that handler makes them
    <<: *sdk
    table:
      - scopes
      - change: {event: $changed, cause: {as: laptop, call: $read, params: &position {group_id: $group_id, topic_key: inbox, last_read_message_id: $hello.id}}}
        message: {event: $received, cause: {as: sender, send: $to_alice}}
    covers: [AUN-API-09]
    devices: {phone: alice, laptop: {user: alice, agent: wire}, sender: {user: bob, agent: wire}}
    steps:
      - {as: sender, group: team, members: [alice]}
      - {as: sender, send: $to_alice, save: hello}
      - {as: phone, event: $received}
      - {as: phone, subscribe: $event, name: busy, behaviour: block}
      - $cause
      - {as: phone, event: $event, handler: busy}
      - {as: phone, call: $read, params: {<<: *position, topic_key: work}}
      - {as: phone, call: $query}
      - {as: phone, send: {to: bob}}
      - {release: busy}
