# Fetching messages while other things go on: pushes, failures, busy handlers and other senders.
profile: aun
anchors:
  - &sdk {phase: sdk, table: scopes, tags: [$scope, messaging], devices: {phone: alice, sender: {user: bob, agent: wire}}}
  - &team {as: sender, group: team, members: [alice]}
  - &hello {as: sender, send: $to_alice, save: hello}
  - &arrives {as: phone, event: $received, where: {message_id: $hello.id}}
  - &two_sources
    devices: {phone: alice, sender: {user: bob, agent: wire}, stranger: {user: carol, agent: wire}}
cases:
  - id: offline-message-is-fetched
    title: What was sent while the device was away is delivered
    <<: *sdk
    table: scopes.p2p
    covers: [AUN-RECV-07]
    steps:
      - *hello
      - *arrives
      - {as: phone, do: disconnect}
      - *hello
      - {as: phone, do: connect}
      - *arrives

  - id: senders-and-groups-are-fetched-apart
    title: Messages of two senders and two groups, interleaved and some sent while away, all arrive
    <<: [*two_sources, *sdk]
    table: scopes.p2p
    tags: [p2p, group, messaging]
    covers: [AUN-RECV-07, AUN-XSDK-04]
    steps:
      - *team
      - {as: stranger, group: club, members: [alice]}
      - &round
        - {as: sender, send: {to: alice}, topic: bob}
        - {as: stranger, send: {to: alice}, topic: carol}
        - {as: sender, send: {group: team}, topic: main}
        - {as: stranger, send: {group: club}, topic: main}
      - {as: phone, do: disconnect}
      - *round
      - *round
      - {as: phone, do: connect}
      - {as: phone, unread: bob, expect: {total: 3}}
      - {as: phone, unread: carol, expect: {total: 3}}
      - {as: phone, unread: main, group_id: $team.id, expect: {total: 3}, level: should}
      - {as: phone, unread: main, group_id: $club.id, expect: {total: 3}, level: should}

  - id: failed-fetch-is-made-again
    title: After one internal error, the message arrives with no further notice
    <<: *sdk
    covers: [AUN-RECV-12]
    steps:
      - *team
      - *hello
      - *arrives
      - {as: phone, rewrite: {response: $pull, where: {result: {messages: {$length: {$gt: 0}}}}}, with: {error: {code: -32603, message: try later}}}
      - *hello
      - {<<: *arrives, level: should}

  - id: failed-ack-repeats-nothing
    title: A refused acknowledgement neither stops delivery nor repeats a message
    <<: *sdk
    covers: [AUN-RECV-07, AUN-RECV-08]
    steps:
      - *team
      # To refuse a pull that carries an ack would be to refuse the fetch, which is the matter of other cases.
      - as: phone
        rewrite: {request: $ack, where: {params: {ack_up_to_seq: {$absent: true}}}}
        with: {method: "${service}.no_such_method"}
        deliberate: true
      - *hello
      - *arrives
      - {as: phone, frame: {response: $ack}}
      - *hello
      - *arrives

  - id: ack-waits-for-the-handlers
    title: A P2P message is not acknowledged while a handler has yet to get it
    <<: *sdk
    table: [scopes.p2p, {last: {backlog: *hello}, first-of-two: {backlog: [*hello, *hello]}}]
    requires: [ordered_events]
    covers: [AUN-RECV-10]
    steps:
      - {as: phone, do: disconnect}
      - {as: phone, subscribe: $received, name: busy, behaviour: block}
      - {as: phone, subscribe: $received, name: next}
      - $backlog
      - {as: phone, do: connect}
      - {as: phone, event: $received, handler: busy, save: first}
      - {as: phone, call: $query}
      - {as: phone, no_frame: {request: $ack, where: {params: {up_to_seq: {$gte: $first.seq}}}}}
      - {release: busy}
      - *arrives

  - id: acknowledged-message-stays-delivered
    title: What the device has acknowledged does not come again after a restart, or a switch away and back
    <<: *sdk
    table:
      - scopes
      - restart: {away: [{as: phone, do: restart}]}
        switch: {away: [{as: phone, do: switch, user: carol}, {as: phone, do: switch, user: alice}]}
    users: {carol: {}}
    requires: [ordered_events]
    covers: [AUN-RECV-11]
    steps:
      - *team
      - *hello
      - *arrives
      - {as: phone, frame: {response: $ack}, level: should}
      - {as: phone, call: $query}
      - $away
      - *hello
      - {as: phone, event: $received, expect: {message_id: $hello.id}, level: should}

  - id: lost-ack-is-made-again
    title: An acknowledgement that was lost with the socket, or refused, is made again on the next connection
    <<: *sdk
    table:
      - scopes
      - lost: {spoil: {as: phone, drop: &acking {request: $ack}, times: all, name: spoilt}}
        refused: {spoil: {as: phone, rewrite: *acking, with: {method: "${service}.no_such_method"}, times: all, name: spoilt}}
    requires: [ordered_events, auto_reconnect]
    covers: [AUN-RECV-11]
    steps:
      - *team
      - $spoil
      - *hello
      - *arrives
      - {as: phone, frame: *acking, level: should}
      - {as: phone, do: drop}
      - {release: spoilt}
      - {as: phone, do: reconnect}
      - {as: phone, frame: {response: $ack, where: {result: {$type: object}}}, level: should}

  - id: failing-message-handler-stops-nothing
    title: Once a handler that threw is gone, later messages are delivered
    <<: *sdk
    covers: [AUN-RECV-07]
    steps:
      - *team
      - {as: phone, subscribe: $received, name: broken, behaviour: throw}
      - *hello
      - {as: phone, event: $received, handler: broken}
      - {as: phone, unsubscribe: broken}
      # The SDK may be fetching the failed message again. A notice that races a fetch has a case of its own.
      - {repeat: 2, steps: [{as: phone, no_frame: {request: $read}}, *hello]}
      - *arrives

  - id: backlog-needs-no-hint
    title: What known and new senders and groups sent meanwhile is fetched on each return, although no hint comes
    <<: *sdk
    devices: {phone: alice, sender: {user: bob, agent: wire}, stranger: {user: carol, agent: wire}, newcomer: {user: dave, agent: wire}}
    table:
      disconnect: {needs: [], leave: {as: phone, do: disconnect}, back: {as: phone, do: connect}}
      drop: {needs: [auto_reconnect], leave: {as: phone, do: drop}, back: {as: phone, do: reconnect}}
    tags: [p2p, group, messaging, reconnect]
    covers: [AUN-RECV-13]
    steps:
      - *team
      - {as: phone, drop: {event: peer.v2.message_received}, times: all, deliberate: true}
      - {as: phone, drop: {event: group.v2.message_created}, times: all, deliberate: true}
      - repeat: 2
        steps:
          - $leave
          - {as: stranger, group: club, members: [alice]}
          - *round
          - $back
          - {as: phone, unread: bob, expect: {total: $n}, level: should}
          - {as: phone, unread: carol, expect: {total: $n}, level: should}
      - {as: phone, unread: main, group_id: $club.id, expect: {total: 1}, level: should}
      - $leave
      - {as: newcomer, send: {to: alice}, topic: dave}
      - $back
      - {as: phone, unread: dave, expect: {total: 1}, level: should}

  - id: unfetched-pages-are-not-acknowledged
    title: If the application ends between two pages, it gets the rest when it starts again
    <<: *sdk
    covers: [AUN-RECV-07, AUN-RECV-10, AUN-XSDK-04]
    steps:
      - *team
      - {as: phone, do: disconnect}
      - {repeat: 3, steps: [{as: sender, send: $to_alice, topic: chat, text: message $n}]}
      - {as: phone, rewrite: {request: $pull, where: {params: {window_mode: {$absent: true}}}}, with: {params.limit: 1}, name: short, deliberate: true}
      - {as: phone, hold: &last {response: $pull, where: {result: {$mentions: message 3}}}, times: all, name: slow}
      - {as: phone, do: connect}
      - {as: phone, frame: *last, level: $backlog_level}
      - {as: phone, do: drop}
      - {release: slow}
      - {release: short}
      - {as: phone, do: restart}
      - {as: phone, unread: chat, group_id: $group_id, expect: {total: 3}, level: $backlog_level}
      - {as: phone, no_frame: {request: $read}}
      - {<<: *hello, topic: chat}
      - {as: phone, unread: chat, group_id: $group_id, expect: {total: 4}}

  - id: every-source-is-acknowledged
    title: Later messages of two senders and two groups are acknowledged too, and do not come again
    <<: [*two_sources, *sdk]
    table: scopes.p2p
    tags: [p2p, group, messaging]
    users: {dave: {}}
    requires: [ordered_events]
    covers: [AUN-RECV-11]
    steps:
      - *team
      - {as: stranger, group: club, members: [alice]}
      - repeat: 2
        steps:
          - *round
          - {as: phone, unread: bob, expect: {total: $n}}
          - {as: phone, unread: carol, expect: {total: $n}}
      - {as: phone, frame: {response: group.v2.ack, where: {params: {group_id: $team.id, up_to_seq: {$gte: 2}}}}, level: should}
      - {as: phone, frame: {response: group.v2.ack, where: {params: {group_id: $club.id, up_to_seq: {$gte: 2}}}}, level: should}
      - {as: phone, event: message.received, where: {payload: {thread_id: carol}}}
      - {as: phone, event: message.received, where: {payload: {thread_id: carol}}, save: last}
      - {as: phone, frame: {response: $ack, where: {params: {up_to_seq: {$gte: $last.seq}}}}, level: should}
      - {as: phone, do: switch, user: dave}
      - {as: phone, subscribe: message.received, name: notes}
      - {as: phone, subscribe: group.message_created, name: posts}
      - {as: phone, do: switch, user: alice}
      - {as: stranger, send: {group: club}, save: post}
      - {as: phone, event: group.message_created, handler: posts, expect: {message_id: $post.id}, level: should}
      - {as: stranger, send: {to: alice}, save: note}
      - {as: phone, event: message.received, handler: notes, expect: {message_id: $note.id}, level: should}

  - id: history-and-reports-skip-no-message
    title: A message that the application saw only in history, or reported as read, is still delivered
    <<: *sdk
    covers: [AUN-ISO-01, AUN-RECV-07]
    steps:
      - *team
      - *hello
      - *arrives
      - {as: phone, no_frame: {request: $read}}
      - {as: phone, drop: {event: $notice}}
      - {as: sender, send: $to_alice, save: missed}
      - {as: phone, frame: {event: $notice, where: {params: {message_id: $missed.id}}}}
      - {as: phone, call: $history, params: {group_id: $group_id, sender_aid: $sender_aid, before_seq: 1000000}}
      - {as: phone, call: $read, params: {group_id: $group_id, topic_key: inbox, last_read_message_id: $missed.id}}
      - {as: phone, call: $query}
      - *hello
      - *arrives
      - {as: phone, event: $received, where: {message_id: $missed.id}}

  - id: own-messages-hide-no-others
    title: Sending does not skip what came just before, and a post from the user's other device arrives
    <<: *sdk
    table: scopes.group
    covers: [AUN-RECV-07, AUN-RECV-14]
    devices: {phone: alice, laptop: {user: alice, agent: wire}, sender: {user: bob, agent: wire}}
    steps:
      - *team
      - *hello
      - *arrives
      - {as: phone, no_frame: {request: $read}}
      - {as: phone, hold: {event: $notice}, times: all, name: notices}
      - *hello
      - {as: laptop, send: {group: team}, text: "caf\u00E9 \U0001F600", save: own}
      - {as: phone, send: {group: team}}
      - {release: notices}
      - *arrives
      - {as: phone, event: $received, where: {message_id: $own.id}, level: should}

  - id: cut-send-arrives-once
    title: A message whose answer was lost with the socket is not sent again as another
    <<: *sdk
    table: scopes.p2p
    covers: [AUN-CONN-15]
    steps:
      - {as: phone, drop: {response: message.send}}
      - {as: phone, call: message.send, params: {to: $bob.aid, payload: {type: text, text: once}, encrypt: false}, pending: sending}
      - {as: phone, frame: {response: message.send}}
      - {as: phone, do: drop}
      - {as: phone, do: reconnect}
      - {await: sending, either: true, level: should}
      - {as: sender, call: message.pull, params: {after_seq: 0}, expect: {messages: {$length: 1}}, level: should}

  - id: source-that-is-ahead-hides-no-other
    title: A sender or group that is fetched late, and has the lower seqs, loses nothing to one that is further on
    <<: [*two_sources, *sdk]
    table:
      - scopes
      - {known: {before: [*hello, *arrives]}, new: {before: []}}
    covers: [AUN-RECV-07]
    steps:
      - *team
      - {as: stranger, group: club, members: [alice]}
      - $before
      - {as: phone, no_frame: {request: $read}}
      - {as: phone, hold: {event: $notice}, name: late}
      - *hello
      - {as: phone, frame: {event: $notice, where: {params: {message_id: $hello.id}}}}
      - repeat: 3
        steps:
          - {as: stranger, send: {to: alice}, save: note}
          - {as: stranger, send: {group: club}, save: post}
          - {as: phone, event: message.received, where: {message_id: $note.id}}
          - {as: phone, event: group.message_created, where: {message_id: $post.id}}
      - {release: late}
      - *arrives

  - id: push-races-the-backlog
    title: A message that is announced while the backlog is being fetched arrives too
    <<: *sdk
    tags: [$scope, messaging, reconnect]
    covers: [AUN-RECV-07, AUN-XSDK-04]
    steps:
      - *team
      - {as: phone, do: disconnect}
      - {as: sender, send: $to_alice, save: first}
      - {as: phone, hold: &backlog {response: $pull, where: {result: {messages: {$length: {$gt: 0}}}}}, name: slow}
      - {as: phone, do: connect}
      - {as: phone, frame: *backlog, level: $backlog_level}
      - *hello
      - {as: phone, frame: {event: $notice, where: {params: {message_id: $hello.id}}}}
      - {release: slow}
      - {as: phone, event: $received, where: {message_id: $first.id}}
      - *arrives

  - id: restart-resumes-each-sender-apart
    title: After a restart, a message that was never fetched arrives, though another sender was acknowledged beyond it
    <<: [*two_sources, *sdk]
    table: scopes.p2p
    covers: [AUN-RECV-07]
    steps:
      - &note {as: stranger, send: {to: alice}, save: note}
      - &noted {as: phone, event: $received, where: {message_id: $note.id}}
      - {as: phone, no_frame: {request: $read}}
      - {as: phone, drop: {event: $notice}}
      - *hello
      - {as: phone, frame: {event: $notice, where: {params: {message_id: $hello.id}}}}
      - *note
      - *noted
      - {as: phone, call: $query}
      - {as: phone, do: drop}
      - *note
      - {as: phone, do: restart}
      - *noted
      - *arrives
