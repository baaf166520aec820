# After a change of identity, the SDK is the new identity: its session, its calls and its messages.
profile: aun
anchors:
  - &switching
    phase: sdk
    table: scopes
    tags: [$scope, identity]
    devices: {phone: alice, laptop: {user: carol, agent: wire}, sender: {user: bob, agent: wire}}
  - &team {as: sender, group: team, members: [alice, carol]}
  - &hello {as: sender, send: $to_alice, save: hello}
  - &inbox {group_id: $group_id, topic_key: inbox, last_read_message_id: $hello.id}
cases:
  - id: calls-are-the-new-identitys
    title: After a switch to another AID and back, queries and reports act for the present one
    <<: *switching
    covers: [AUN-IDENT-07]
    steps:
      - *team
      - *hello
      - {as: phone, call: $read, params: *inbox}
      - {as: phone, do: switch, user: carol}
      - {as: phone, call: $query, expect: {states: []}}
      - {as: phone, call: $read, params: {<<: *inbox, topic_key: work}}
      - {as: laptop, call: $query, expect: {states: [{topic_key: work}]}}
      - {as: phone, do: switch, user: alice}
      - {as: phone, call: $query, expect: {states: [*inbox]}}

  - id: session-is-the-new-devices
    title: After a switch to another device, the earlier one's report is not this one's
    <<: *switching
    covers: [AUN-IDENT-07]
    steps:
      - *team
      - *hello
      - {as: phone, call: $read, params: *inbox, expect: {updated: 1}}
      - {as: phone, do: switch, new_device: true}
      - {as: phone, call: $read, params: *inbox, expect: {updated: 1}}

  - id: reconnect-keeps-the-new-identity
    title: The SDK reconnects as the present identity, whether it lost its socket before the switch or after
    <<: *switching
    table: [scopes.p2p, identity-changes]
    tags: [identity, reconnect]
    covers: [AUN-IDENT-07]
    users: {alice: {}}
    devices: {phone: $before, sender: {user: bob, agent: wire}}
    steps:
      - {as: phone, do: drop}
      - {as: phone, do: switch, user: alice, new_device: $new_device}
      - {as: phone, do: drop}
      - {as: phone, do: reconnect}
      - *hello
      - {as: phone, event: message.received, expect: {message_id: $hello.id}}

  - id: queued-message-dies-with-the-identity
    title: A message that waits behind a busy handler is not delivered to the next identity
    <<: *switching
    table: scopes.p2p
    covers: [AUN-IDENT-08]
    steps:
      - {as: phone, do: disconnect}
      - {as: phone, subscribe: message.received, name: busy, behaviour: block}
      - repeat: 3
        steps: [*hello]
      - {as: phone, do: connect}
      - {as: phone, event: message.received, handler: busy}
      - {as: phone, do: switch, user: carol}
      - {as: sender, send: {to: carol}, save: hers}
      - {as: phone, event: message.received, where: {message_id: $hers.id}}

  - id: cursors-are-the-new-identitys
    title: The next identity gets its own messages, though the earlier one had fetched further
    <<: *switching
    table:
      p2p: {to_carol: {to: carol}, to_alice: {to: alice}, received: message.received, group_id: {$absent: true}, backlog_level: must}
      group: {to_carol: {group: team}, to_alice: {group: team}, received: group.message_created, group_id: $team.id, backlog_level: should}
    tags: [identity, messaging]
    covers: [AUN-RECV-07, AUN-XSDK-04]
    devices: {phone: carol, sender: {user: bob, agent: wire}}
    users: {alice: {}}
    steps:
      - *team
      - {as: phone, do: switch, user: alice}
      - &hers {as: sender, send: $to_carol, topic: hers}
      - repeat: 3
        steps:
          - {as: sender, send: $to_alice, save: hello}
          - {as: phone, event: $received, where: {message_id: $hello.id}}
      - {as: phone, do: disconnect}
      - {as: phone, do: switch, user: carol}
      - {as: phone, unread: hers, group_id: $group_id, expect: {total: 1}, level: $backlog_level}
      - {as: phone, no_frame: {request: message.read}}
      - *hers
      - {as: phone, unread: hers, group_id: $group_id, expect: {total: 2}}

  - id: new-identity-outlasts-an-interruption
    title: Whatever interrupts the new identity, the SDK comes back as it, and drops the earlier one's changes
    <<: *switching
    table: [scopes.p2p, interruptions]
    tags: [identity, reconnect]
    covers: [AUN-IDENT-07, AUN-CACHE-11, AUN-CONN-12]
    steps:
      - {as: phone, do: switch, user: carol}
      - {as: phone, call: $query}
      - $leave
      - {as: sender, send: {to: carol}, save: hello}
      - {as: laptop, call: $read, params: *inbox}
      - $back
      - {as: phone, event: read_state_sync, where: {errors: []}, expect: {owner_aid: $carol.aid}}
      - {as: phone, event: $received, where: {message_id: $hello.id}}
      - {as: phone, inject: $changed, params: {<<: *inbox, topic_key: old, last_read_order: 1, owner_aid: $alice.aid}}
      - {as: phone, no_event: $changed, where: {topic_key: old}}

  - id: switch-cuts-a-fetch-short
    title: A page that is in flight at a switch blocks nothing, and is fetched again when its identity is back
    <<: *switching
    covers: [AUN-RECV-07]
    steps:
      - *team
      - {as: phone, hold: &page {response: $pull, where: {result: {messages: {$length: {$gt: 0}}}}}, times: all, name: slow}
      - *hello
      - {as: phone, frame: *page}
      - {as: phone, do: switch, user: carol}
      - {release: slow}
      - {as: sender, send: {to: carol}, save: hers}
      - {as: phone, event: message.received, where: {message_id: $hers.id}}
      - {as: phone, do: disconnect}
      - {as: phone, subscribe: $received, name: later}
      - {as: phone, do: switch, user: alice}
      - {as: sender, send: $to_alice}
      - {as: phone, event: $received, handler: later, where: {message_id: $hello.id}}

  - id: each-switch-starts-afresh
    title: In each of four identities the device hears the same change, and catches up on its own keys alone
    <<: *switching
    table: scopes.p2p
    covers: [AUN-IDENT-01, AUN-IDENT-04]
    steps:
      - repeat: 2
        steps:
          - {as: phone, do: switch, user: carol}
          - &afresh
            - {as: phone, event: read_state_sync, expect: {states: [], errors: []}}
            - {as: phone, inject: $changed, params: {topic_key: inbox, last_read_message_id: m-1, last_read_order: 1}}
            - {as: phone, event: $changed}
            - {as: phone, call: $read, params: {topic_key: work, last_read_message_id: m-1}}
            - {as: phone, do: disconnect}
            - {as: phone, do: connect}
            - {as: phone, event: read_state_sync, expect: {states: [{topic_key: work}]}}
            - {as: phone, do: disconnect}
          - {as: phone, do: switch, user: alice}
          - *afresh

  - id: unfinished-send-is-not-the-next-identitys
    title: A message that the application sent while it had no connection does not go out under the next identity
    <<: *switching
    table: [scopes.p2p, {offline: {leave: disconnect}, reconnecting: {leave: drop}}]
    covers: [AUN-IDENT-08]
    steps:
      - {as: phone, do: $leave}
      - {settle: true}  # The SDK is to know of the loss when the call is made.
      - {as: phone, call: message.send, params: {to: $bob.aid, payload: {type: text, text: private}, encrypt: false}, pending: sending}
      - {as: phone, do: switch, user: carol}
      - {as: phone, call: $query}
      - {await: sending, either: true, level: should}
      - {as: sender, call: message.pull, params: {cursor_scope: peer, sender_aid: $carol.aid}, expect: {messages: []}, level: should}

  - id: cursors-are-the-new-devices
    title: Another device of the same AID gets its messages, though the earlier device's seqs were higher
    <<: *switching
    table: scopes.p2p
    covers: [AUN-RECV-07]
    steps:
      - {control: next_seq, params: {device: phone, seq: 9000}}
      - &exchange [*hello, {as: phone, event: $received, where: {message_id: $hello.id}}]
      - {as: phone, do: switch, new_device: true}
      - *exchange
