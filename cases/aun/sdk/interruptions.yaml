# The rules of the cache, the catch-up and delivery, each across every way of being away.
profile: aun
anchors:
  - &sdk
    phase: sdk
    tags: [$scope, reconnect]
    devices: {phone: alice, laptop: {user: alice, agent: wire}, sender: {user: bob, agent: wire}}
  - &team {as: sender, group: team, members: [alice]}
  - &hello {as: sender, send: $to_alice, save: hello}
  - &inbox {group_id: $group_id, topic_key: inbox, last_read_message_id: $hello.id}
  - &work {<<: *inbox, topic_key: work}
  - &both [{as: sender, send: {to: alice}, topic: chat, save: note}, {as: sender, send: {group: team}, topic: chat, save: post}]
  # How a connection ends in the middle of some work.
  - &cuts
    drop: {needs: [auto_reconnect], cut: {as: phone, do: drop}, back: {as: phone, do: reconnect}}
    disconnect: {needs: [], cut: {as: phone, do: disconnect}, back: {as: phone, do: connect}}
cases:
  - id: read-state-outlasts-an-interruption
    title: The queries are rerun, the cache still holds, and each handler hears a new change once
    <<: *sdk
    table: [scopes, interruptions]
    covers: [AUN-SYNC-02, AUN-CACHE-04, AUN-CONN-10, AUN-CONN-11, AUN-CONN-12]
    steps:
      - *team
      - {as: phone, subscribe: $changed, name: badge}
      - {as: phone, call: $query, params: {group_id: $group_id}}
      - *hello
      - {as: laptop, call: $read, params: *inbox}
      - {as: phone, event: $changed, save: old}
      - $leave
      - {as: laptop, call: $read, params: *work}
      - $back
      - {as: phone, event: read_state_sync, where: {states: {$length: 2}}, expect: {states: {$any_order: [*inbox, *work]}, errors: []}}
      - {as: phone, inject: $changed, params: {<<: *inbox, last_read_order: $old.last_read_order}}
      - {as: phone, inject: $changed, params: {<<: *work, last_read_order: $old.last_read_order}}
      - *hello
      - {as: laptop, call: $read, params: *inbox}
      - {as: phone, call: $read, params: *inbox, expect: {updated: 1}}
      - {as: phone, event: $changed, where: *inbox}
      - {as: phone, event: $changed, handler: badge, where: *inbox}
      - {as: phone, no_event: $changed, where: *inbox}

  - id: messages-outlast-an-interruption
    title: Messages from before, during and after the time away all arrive, and the counts are right
    <<: *sdk
    table: interruptions
    tags: [p2p, group, reconnect, messaging, unread]
    covers: [AUN-RECV-07, AUN-RECV-08, AUN-UNREAD-01, AUN-XSDK-04, AUN-CONN-12]
    steps:
      - *team
      - {as: phone, call: message.read_state}
      - {as: phone, call: group.read_state}
      - *both
      - {as: phone, unread: chat, expect: {unread: 1, total: 1}}
      - {as: phone, unread: chat, group_id: $team.id, expect: {unread: 1, total: 1}}
      - $leave
      - *both
      - {as: laptop, call: message.read, params: {topic_key: chat, last_read_message_id: $note.id}}
      - {as: laptop, call: group.read, params: {group_id: $team.id, topic_key: chat, last_read_message_id: $post.id}}
      - *both
      - $back
      - {as: phone, unread: chat, expect: {unread: 1, total: 3}}
      - {as: phone, unread: chat, group_id: $team.id, expect: {unread: 1, total: 3}, level: should}
      - *both
      - {as: phone, unread: chat, expect: {unread: 2, total: 4}}
      - {as: phone, unread: chat, group_id: $team.id, expect: {unread: 2, total: 4}}

  - id: cut-call-ends
    title: Calls in flight on a connection that ends do not hang, and later calls get their own answers
    <<: *sdk
    table: [scopes.p2p, *cuts]
    covers: [AUN-CONN-15, AUN-API-09]
    steps:
      - *hello
      - {as: phone, hold: {response: $read}, name: receipt}
      - {as: phone, hold: {response: $query}, name: answer}
      - {as: phone, call: $read, params: *inbox, pending: report}
      - {as: phone, call: $query, params: {topic_key: news}, pending: question}
      - $cut
      - {release: receipt}
      - {release: answer}
      - $back
      - {as: phone, call: $query, expect: {states: [*inbox]}}
      - {await: report, either: true, level: should}
      - {await: question, either: true, level: should}

  - id: queued-events-outlast-a-lost-socket
    title: Changes and messages that wait behind a busy handler are not lost with the socket
    <<: *sdk
    table: scopes
    requires: [auto_reconnect]
    covers: [AUN-CACHE-13, AUN-RECV-07]
    steps:
      - *team
      - {as: phone, subscribe: $changed, name: busy, behaviour: block}
      - *hello
      - {as: laptop, call: $read, params: *inbox}
      - {as: phone, event: $changed, handler: busy}
      - {as: laptop, call: $read, params: *work}
      - {as: sender, send: $to_alice, save: queued}
      - {as: phone, frame: {event: $changed, where: {params: *work}}}
      - {as: phone, no_frame: {request: $read}}
      # Its attempt to come back shows that the SDK has noticed the loss while the handler is still busy.
      - {as: phone, outage: handshake, attempts: 0, level: should}
      - {release: busy}
      - {as: phone, do: reconnect}
      - {as: phone, event: read_state_sync, where: {states: {$length: 2}}}
      - {as: phone, event: $received, where: {message_id: $queued.id}, level: $backlog_level}
      - {as: phone, event: $changed, where: *work, level: should}

  - id: restart-resumes-where-it-left-off
    title: After a restart on the same folder, the device gets what it missed and can count again
    <<: *sdk
    table: scopes
    tags: [$scope, reconnect, messaging, unread]
    requires: []
    covers: [AUN-RECV-07, AUN-UNREAD-01, AUN-XSDK-04]
    steps:
      - *team
      - &chat {as: sender, send: $to_alice, topic: inbox, save: hello}
      - {as: phone, event: $received}
      - {as: phone, call: $read, params: *inbox}
      - {as: phone, do: disconnect}
      - *chat
      - {as: laptop, call: $read, params: *inbox}
      - {<<: *chat, save: missed}
      - {as: phone, do: restart}
      - {as: phone, call: $query, expect: {states: [*inbox]}}
      - {as: phone, unread: inbox, group_id: $group_id, expect: {unread: 1, total: 3}, level: $backlog_level}
      - *chat
      - {as: laptop, call: $read, params: *inbox}
      - {as: phone, unread: inbox, group_id: $group_id, expect: {unread: 0, total: 4}}
