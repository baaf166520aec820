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

  - id: push-races-a-pull
    title: A message that is announced while a pull is in flight is fetched too, and neither comes twice
    <<: *sdk
    table:
      - scopes
      - {page: {slow: {response: $pull, where: {result: {messages: {$length: {$gt: 0}}}}}}, ack: {slow: {response: $ack}}}
    covers: [AUN-RECV-07, AUN-RECV-08]
    steps:
      - *team
      - {as: phone, hold: $slow, name: slow}
      - {as: sender, send: $to_alice, save: first}
      - {as: phone, frame: $slow}
      - *hello
      - {as: phone, no_frame: {request: $read}}
      - {release: slow}
      - {as: phone, event: $received, where: {message_id: $first.id}}
      - *arrives

  - id: notices-come-late-and-twice
    title: Notices that are reversed or repeated neither lose nor repeat a message
    <<: *sdk
    covers: [AUN-RECV-07, AUN-RECV-08]
    steps:
      - *team
      - {as: phone, hold: {event: $notice}, times: 3, name: notices}
      - repeat: 3
        steps: [{as: sender, send: $to_alice, text: message $n}]
      - {as: phone, frame: {event: $notice}, save: old}
      - {release: notices, reversed: true}
      - repeat: 3
        steps: [{as: phone, event: $received, where: {payload: {text: message $n}}}]
      - {as: phone, inject: $notice, params: $old.params}
      - *hello
      - *arrives

  - id: senders-and-groups-are-fetched-apart
    title: Messages of two senders and two groups, interleaved and some sent while away, all arrive
    <<: [*two_sources, *sdk]
    table: scopes.p2p
    tags: [p2p, group, messaging]
    covers: [AUN-RECV-07]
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
      - {as: phone, unread: main, group_id: $team.id, expect: {total: 3}}
      - {as: phone, unread: main, group_id: $club.id, expect: {total: 3}}

  - id: failing-source-holds-up-no-other
    title: While the pulls for one sender or group fail, the others are fetched, and it is too once it recovers
    <<: [*two_sources, *sdk]
    covers: [AUN-RECV-12]
    steps:
      - *team
      - {as: stranger, group: club, members: [alice]}
      - {as: phone, do: disconnect}
      - {as: sender, send: $to_alice, save: stuck}
      - {as: stranger, send: {to: alice}, save: note}
      - {as: stranger, send: {group: club}, save: post}
      - {as: phone, rewrite: {response: $pull, where: {params: {sender_aid: $sender_aid, group_id: $group_id}}}, times: all, with: {error: {code: -32603, message: the far domain is down}}, name: outage}
      - {as: phone, do: connect}
      - {as: phone, event: message.received, where: {message_id: $note.id}, level: should}
      - {as: phone, event: group.message_created, where: {message_id: $post.id}, level: should}
      - {release: outage}
      - *hello
      - {<<: *arrives, level: should}
      - {as: phone, event: $received, where: {message_id: $stuck.id}, level: should}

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
      - {as: phone, rewrite: {request: $ack}, with: {method: "${service}.no_such_method"}, deliberate: true}
      - *hello
      - *arrives
      - {as: phone, frame: {response: $ack}}
      - *hello
      - *arrives

  - id: ack-waits-for-the-handlers
    title: A P2P message is not acknowledged while a handler has yet to get it
    <<: *sdk
    table: scopes.p2p
    requires: [ordered_events]
    covers: [AUN-RECV-10]
    steps:
      - {as: phone, do: disconnect}
      - {as: phone, subscribe: $received, name: busy, behaviour: block}
      - *hello
      - *hello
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
      - *hello
      - *arrives
