# Nothing of one identity may reach the next.
profile: aun
anchors:
  - &switching
    phase: sdk
    table: [scopes, identity-changes]
    tags: [$scope, identity]
    users: {carol: {}}
    devices: {phone: $before, laptop: {user: alice, agent: wire}, sender: {user: bob, agent: wire}}
  - &switch {as: phone, do: switch, user: alice, new_device: $new_device}
  - &team {as: sender, group: team, members: [alice, carol]}
  # The fifth message is ahead of `at_4` even in a group, whose orders start at 1.
  - &hello {repeat: 5, steps: [{as: sender, send: $to_alice, save: hello}]}
  - &inbox {group_id: $group_id, topic_key: inbox, last_read_message_id: $hello.id}
  - &at_4 {group_id: $group_id, topic_key: inbox, last_read_message_id: m-4, last_read_order: 4}
  - &at_5 {group_id: $group_id, topic_key: inbox, last_read_message_id: m-5, last_read_order: 5}
  - &empty_sync {as: phone, event: read_state_sync, expect: {owner_aid: $alice.aid, states: [], errors: []}}
cases:
  - id: switch-forgets-the-positions
    title: After a change of identity, an event behind the old position is delivered
    <<: *switching
    covers: [AUN-IDENT-01]
    steps:
      - *team
      - {as: phone, inject: $changed, params: *at_5}
      - {as: phone, event: $changed}
      - *switch
      - {as: phone, inject: $changed, params: *at_4}
      - {as: phone, event: $changed, expect: *at_4}

  - id: switch-forgets-the-queries
    title: After a change of identity, the old queries are not rerun
    <<: *switching
    covers: [AUN-IDENT-01]
    steps:
      - *team
      - *hello
      - {as: laptop, call: $read, params: *inbox}
      - {as: phone, call: $query}
      - *switch
      - *empty_sync

  - id: queued-event-dies-with-the-identity
    title: A change event that waits behind a busy handler is not delivered after the change
    <<: *switching
    covers: [AUN-IDENT-05]
    steps:
      - *team
      - {as: phone, subscribe: $changed, name: busy, behaviour: block}
      - {as: phone, inject: $changed, params: *at_4}
      - {as: phone, inject: $changed, params: *at_5}
      - {as: phone, event: $changed, handler: busy}
      - *switch
      - {as: phone, no_event: $changed, since: switch}

  - id: queued-sync-dies-with-the-identity
    title: A read_state_sync that waits behind a busy handler is not delivered after the change
    <<: *switching
    table: [scopes.p2p, identity-changes]
    tags: [p2p, identity, reconnect]
    covers: [AUN-IDENT-05]
    steps:
      - {as: phone, call: message.read_state}
      - {as: phone, frame: {response: message.read_state}}
      - {as: phone, do: disconnect}
      - {as: phone, subscribe: message.read_changed, name: busy, behaviour: block}
      - as: phone
        rewrite: {response: message.read_state}
        times: all
        with: {error: {code: -32603, message: from the first identity}}
        name: outage
      - {as: phone, hold: {request: message.read_state}, name: query}
      - {as: phone, do: connect}
      - {as: phone, inject: message.read_changed, params: *at_4}
      - {as: phone, event: message.read_changed, handler: busy}
      - {fired: query}
      - {release: query}
      - {as: phone, frame: {response: message.read_state}}
      - *switch
      - *empty_sync

  - id: remaining-handlers-are-skipped
    title: If the identity changes while one handler runs, the later handlers do not get that event
    <<: *switching
    covers: [AUN-IDENT-06]
    steps:
      - *team
      - {as: phone, subscribe: $changed, name: busy, behaviour: block}
      - {as: phone, subscribe: $changed, name: later}
      - {as: phone, inject: $changed, params: *at_4}
      - {as: phone, event: $changed, handler: busy}
      - *switch
      - {as: phone, no_event: $changed, handler: later, since: switch}
