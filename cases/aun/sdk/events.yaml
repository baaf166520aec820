# Which change events reach the application. The events are injected, so no server state is involved.
profile: aun
anchors:
  - &sdk {phase: sdk, table: scopes, tags: [$scope], devices: {phone: alice}}
  - &at_4 {group_id: $any_group, topic_key: inbox, last_read_message_id: m-4, last_read_order: 4}
  - &at_5 {group_id: $any_group, topic_key: inbox, last_read_message_id: m-5, last_read_order: 5}
  - &at_6 {group_id: $any_group, topic_key: inbox, last_read_message_id: m-6, last_read_order: 6}
cases:
  - id: event-arrives-intact
    title: An event for a key not yet seen is delivered with all its fields
    <<: *sdk
    covers: [AUN-CACHE-01]
    steps:
      - as: phone
        inject: $changed
        params: &whole {<<: *at_5, owner_aid: $alice.aid, scope: $scope, updated_at: 1700000000123}
      - {as: phone, event: $changed, expect: *whole}

  - id: further-event-is-delivered
    title: An event ahead of the remembered position is delivered, whatever its id and its time
    <<: *sdk
    covers: [AUN-CACHE-01]
    steps:
      - {as: phone, inject: $changed, params: {<<: *at_5, updated_at: 1700000000999}}
      - {as: phone, event: $changed, expect: *at_5}
      - {as: phone, inject: $changed, params: &further {<<: *at_6, last_read_message_id: a-6, updated_at: 1700000000000}}
      - {as: phone, event: $changed, expect: *further}

  - id: stale-event-is-dropped
    title: An event behind the remembered position is not delivered
    <<: *sdk
    covers: [AUN-CACHE-01, AUN-CACHE-03]
    steps:
      - {as: phone, inject: $changed, params: *at_5}
      - {as: phone, event: $changed, expect: *at_5}
      - {as: phone, inject: $changed, params: {<<: *at_4, last_read_message_id: z-4}}
      - {as: phone, no_event: $changed}

  - id: stale-event-changes-nothing
    title: A dropped event does not pull the remembered position back
    <<: *sdk
    covers: [AUN-CACHE-03]
    steps:
      - {as: phone, inject: $changed, params: *at_6}
      - {as: phone, event: $changed, expect: *at_6}
      - {as: phone, inject: $changed, params: *at_4}
      - {as: phone, inject: $changed, params: *at_5}
      - {as: phone, no_event: $changed}

  - id: repeated-event-is-dropped
    title: An event at the remembered position is not delivered again, even with a later time
    <<: *sdk
    covers: [AUN-CACHE-04]
    steps:
      - {as: phone, inject: $changed, params: {<<: *at_5, updated_at: 1700000000000}}
      - {as: phone, event: $changed, expect: *at_5}
      - {as: phone, inject: $changed, params: {<<: *at_5, updated_at: 1700000000999}}
      - {as: phone, no_event: $changed}

  - id: position-outlives-the-connection
    title: The remembered position still holds after a reconnect
    <<: *sdk
    tags: [$scope, reconnect]
    covers: [AUN-CACHE-03]
    steps:
      - {as: phone, inject: $changed, params: *at_5}
      - {as: phone, event: $changed, expect: *at_5}
      - {as: phone, do: disconnect}
      - {as: phone, do: connect}
      - {as: phone, inject: $changed, params: *at_4}
      - {as: phone, no_event: $changed}

  - id: equal-orders-rank-by-code-point
    title: Of two events with one order, the one with the greater id is ahead
    <<: *sdk
    table: [scopes, id-pairs]
    tags: [$scope, text]
    covers: [AUN-CACHE-08]
    steps:
      - {as: phone, inject: $changed, params: &lower {<<: *at_5, last_read_message_id: $lower}}
      - {as: phone, event: $changed, expect: *lower}
      - {as: phone, inject: $changed, params: &higher {<<: *at_5, last_read_message_id: $higher}}
      - {as: phone, event: $changed, expect: *higher}
      - {as: phone, inject: $changed, params: *lower}
      - {as: phone, no_event: $changed}

  - id: unknown-order-is-never-ahead
    title: An event with order 0 is not ahead, whatever its id and its time
    <<: *sdk
    covers: [AUN-CACHE-09]
    steps:
      - {as: phone, inject: $changed, params: {<<: *at_5, updated_at: 1700000000000}}
      - {as: phone, event: $changed, expect: *at_5}
      - {as: phone, inject: $changed, params: {<<: *at_5, last_read_message_id: z-unknown, last_read_order: 0}}
      - {as: phone, inject: $changed, params: *at_4}
      - {as: phone, no_event: $changed}

  - id: event-of-the-wrong-scope-is-dropped
    title: An event whose scope is not that of its name is dropped, and leaves no trace
    <<: *sdk
    covers: [AUN-CACHE-10]
    steps:
      - {as: phone, inject: $changed, params: {<<: *at_6, scope: $other_scope, group_id: team.one.test}}
      - {as: phone, no_event: $changed, where: {last_read_message_id: m-6}}
      - {as: phone, inject: message.read_changed, params: {<<: *at_5, group_id: {$absent: true}}}
      - {as: phone, event: message.read_changed, expect: {last_read_message_id: m-5}}
      - {as: phone, inject: group.read_changed, params: {<<: *at_5, group_id: team.one.test}}
      - {as: phone, event: group.read_changed, expect: {last_read_message_id: m-5}}

  - id: event-of-another-owner-is-dropped
    title: An event that is not for the current identity is dropped, and leaves no trace
    <<: *sdk
    table: [scopes, {missing: {owner: {$absent: true}}, empty: {owner: ""}, other: {owner: carol.one.test}}]
    covers: [AUN-CACHE-11]
    steps:
      - {as: phone, inject: $changed, params: {<<: *at_6, owner_aid: $owner}}
      - {as: phone, no_event: $changed}
      - {as: phone, inject: $changed, params: *at_5}
      - {as: phone, event: $changed, expect: *at_5}

  - id: extra-fields-are-tolerated
    title: An event with fields from a later protocol version is still delivered
    <<: *sdk
    covers: [AUN-API-08]
    steps:
      - {as: phone, inject: $changed, params: {<<: *at_5, colour: blue, route: {hops: [1, 2]}}}
      - {as: phone, event: $changed, expect: *at_5}

  - id: twin-topics-are-cached-apart
    title: A position under one topic does not hold back an event under its look-alike
    <<: *sdk
    table: [scopes, topic-twins]
    tags: [$scope, text]
    covers: [AUN-TOPIC-01, AUN-TOPIC-02]
    steps:
      - {as: phone, inject: $changed, params: {<<: *at_6, topic_key: $topic}}
      - {as: phone, event: $changed, expect: {topic_key: $topic}}
      - {as: phone, inject: $changed, params: {<<: *at_5, topic_key: $twin}}
      - {as: phone, event: $changed, expect: {topic_key: $twin}}

  - id: scopes-and-groups-are-cached-apart
    title: One topic key names separate positions in P2P and in each group
    phase: sdk
    tags: [p2p, group]
    covers: [AUN-TOPIC-05]
    devices: {phone: alice}
    steps:
      - {as: phone, inject: message.read_changed, params: {<<: *at_6, group_id: {$absent: true}}}
      - {as: phone, event: message.read_changed}
      - {as: phone, inject: group.read_changed, params: {<<: *at_5, group_id: team.one.test}}
      - {as: phone, event: group.read_changed, expect: {group_id: team.one.test}}
      - {as: phone, inject: group.read_changed, params: {<<: *at_4, group_id: club.one.test}}
      - {as: phone, event: group.read_changed, expect: {group_id: club.one.test}}

  - id: group-and-topic-do-not-run-together
    title: Two keys stay apart although their group id and topic spell the same when joined
    phase: sdk
    tags: [group, text]
    covers: [AUN-TOPIC-05]
    devices: {phone: alice}
    steps:
      - {as: phone, inject: group.read_changed, params: {<<: *at_6, group_id: team.one.test, topic_key: ing}}
      - {as: phone, event: group.read_changed}
      - {as: phone, inject: group.read_changed, params: {<<: *at_5, group_id: team.one.testi, topic_key: ng}}
      - {as: phone, event: group.read_changed, expect: {topic_key: ng}}

  - id: unsubscribed-handler-hears-nothing
    title: Each subscriber hears a change event, until it unsubscribes
    <<: *sdk
    covers: [AUN-API-06]
    steps:
      - {as: phone, subscribe: $changed, name: badge}
      - {as: phone, inject: $changed, params: *at_5}
      - {as: phone, event: $changed, expect: *at_5}
      - {as: phone, event: $changed, handler: badge, expect: *at_5}
      - {as: phone, unsubscribe: badge}
      - {as: phone, inject: $changed, params: *at_6}
      - {as: phone, event: $changed, expect: *at_6}
      - {as: phone, no_event: $changed, handler: badge}

  - id: failing-handler-stops-nothing
    title: Later events are delivered after a handler has failed
    <<: *sdk
    covers: [AUN-API-07]
    steps:
      - {as: phone, subscribe: $changed, name: broken, behaviour: throw}
      - {as: phone, inject: $changed, params: *at_5}
      - {as: phone, event: $changed, handler: broken}
      - {as: phone, inject: $changed, params: *at_6}
      - {as: phone, event: $changed, where: *at_6}
