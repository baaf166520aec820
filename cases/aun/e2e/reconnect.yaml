profile: aun
cases:
  - id: offline-device-catches-up
    title: A device that was offline learns the new position when it reconnects
    phase: e2e
    covers: [AUN-SYNC-02, AUN-SYNC-03]
    devices: {phone: alice, laptop: alice, sender: bob}
    steps:
      - {as: laptop, call: message.read_state, expect: {states: []}}
      - {as: laptop, do: disconnect}
      - {as: sender, send: {to: alice}, save: hello}
      - as: phone
        call: message.read
        params: {topic_key: inbox, last_read_message_id: $hello.id}
        expect: {updated: 1}
      - {as: laptop, do: connect}
      - as: laptop
        event: read_state_sync
        expect:
          states: [{topic_key: inbox, last_read_message_id: $hello.id}]
      - {as: sender, no_event: message.read_changed}

  - id: lost-event-is-made-up-for
    title: A device whose event was lost with its socket gets the position by querying afterwards
    phase: e2e
    table: scopes
    tags: [$scope, reconnect]
    covers: [AUN-SYNC-01]
    devices: &devices {laptop: alice, phone: {user: alice, agent: wire}, sender: {user: bob, agent: wire}}
    steps:
      - &team {as: sender, group: team, members: [alice]}
      - &hello {as: sender, send: $to_alice, save: hello}
      - &report {as: phone, call: $read, params: &position {group_id: $group_id, topic_key: inbox, last_read_message_id: $hello.id}}
      - &query {as: laptop, call: $query, params: {group_id: $group_id, topic_key: inbox}, expect: {states: [*position]}}
      - {as: laptop, drop: {event: $changed}}
      - *hello
      - *report
      - {as: laptop, do: drop}
      - {as: laptop, do: connect}
      - *query

  - id: position-survives-a-server-restart
    title: After the server restarts, the SDK comes back by itself and catches up
    phase: e2e
    table: scopes
    tags: [$scope, reconnect]
    covers: [AUN-DUR-01, AUN-SYNC-02]
    devices: *devices
    steps:
      - *team
      - *hello
      - *report
      - {as: laptop, event: $changed}
      - {control: restart}
      - {as: laptop, do: reconnect}
      - {as: laptop, event: read_state_sync, expect: {states: [*position], errors: []}}

  - id: removed-group-fails-the-catch-up-alone
    title: A group that the user was removed from while away is an error of the catch-up, beside the rest
    phase: e2e
    table: scopes.group
    tags: [group, reconnect]
    covers: [AUN-SYNC-11, AUN-GROUP-05]
    devices: *devices
    steps:
      - {as: sender, group: club, members: [alice]}
      - {as: laptop, call: group.read_state, params: {group_id: $club.id}}
      - *team
      - *hello
      - *report
      - {as: laptop, event: $changed}
      - {as: laptop, do: disconnect}
      - {as: sender, call: group.kick, params: {group_id: $club.id, aid: $alice.aid}}
      - {as: laptop, do: connect}
      - as: laptop
        event: read_state_sync
        expect: {states: [*position], errors: [{method: group.read_state, params: {group_id: $club.id}}]}

  - id: offline-group-message-arrives
    title: A group message that was sent while the device was away reaches it when it comes back
    phase: e2e
    tags: [group, reconnect, messaging]
    covers: [AUN-BASE-06]
    devices: {phone: alice, sender: {user: bob, agent: wire}}
    steps:
      - *team
      - {as: phone, do: drop}
      - {as: sender, send: {group: team}, save: missed}
      - {as: phone, do: reconnect}
      - {as: phone, event: group.message_created, expect: {message_id: $missed.id}, level: should}

  - id: backlog-arrives-on-connect
    title: Messages that were sent while the application had disconnected reach it when it connects again
    phase: e2e
    table: scopes
    tags: [$scope, reconnect, messaging]
    covers: [AUN-BASE-06]
    devices: {phone: alice, sender: {user: bob, agent: wire}}
    steps:
      - *team
      - {as: phone, do: disconnect}
      - {as: sender, send: $to_alice, save: first}
      - {as: sender, send: $to_alice, save: second}
      - {as: phone, do: connect}
      - {as: phone, event: $received, where: {message_id: $first.id}, level: should}
      - {as: phone, event: $received, where: {message_id: $second.id}, level: should}
