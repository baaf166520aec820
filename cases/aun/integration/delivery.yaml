# Delivery, on which seqs and unread counts rest: pages, history, acknowledgements, repeats and membership.
profile: aun
anchors:
  - &server {phase: integration, agent: wire, tags: [messaging], devices: {phone: alice, laptop: alice, sender: bob, hers: carol}}
  - &team {as: sender, group: team, members: [alice, carol]}
  - &from_bob {cursor_scope: peer, sender_aid: $bob.aid}
  - &in_team {group_id: $team.id}
  - &her {group_id: $team.id, aid: $alice.aid}
  - &pending {as: phone, call: message.peers, params: {filter: pending}}
  - &notes
    - {as: sender, send: {to: alice}, save: first}
    - {as: hers, send: {to: alice}, save: aside}
    - {as: sender, send: {to: alice}, save: second}
    - {as: sender, send: {to: alice}, save: third}
    - {as: hers, send: {to: alice}}
    - {as: sender, send: {to: alice}, save: fourth}
  - &posts
    - *team
    - {as: sender, group: club, members: [alice]}
    - {as: sender, send: {group: team}, save: first}
    - {as: sender, send: {group: club}}
    - {as: hers, send: {group: team}, save: second}
    - {as: laptop, send: {group: team}, save: third}
    - {as: sender, send: {group: team}, save: fourth}
  - &earlier [{message_id: $first.id}, {message_id: $second.id}]
  - &later [{message_id: $third.id}, {message_id: $fourth.id}]
  - &team_pull {as: phone, call: group.pull, params: {<<: *in_team, device_id: $phone.device_id, after_message_seq: 0}}
  - &ack_the_page {as: phone, call: message.ack, params: {<<: *from_bob, seq: $page.messages.1.seq}}
  - &ack_the_posts {as: phone, call: group.ack, params: {<<: *in_team, device_id: $phone.device_id, msg_seq: $fourth.seq}}
cases:
  - id: resent-message-keeps-its-place
    title: A message that is sent again under its id arrives once, and keeps its order and its seq
    <<: *server
    table:
      - &homes {at-home: {home: one}, abroad: {home: two}}
      - at-once: {meanwhile: []}
        acknowledged:
          meanwhile:
            - {as: phone, call: message.ack, params: {<<: *from_bob, seq: $before.messages.1.seq}}
            - {as: laptop, call: message.pull, params: *from_bob, save: other}
            - {as: laptop, call: message.ack, params: {<<: *from_bob, seq: $other.messages.1.seq}}
        reconnected: {meanwhile: [{as: sender, do: disconnect}, {as: sender, do: connect}]}
    users: {bob: {domain: $home}}
    covers: [AUN-BASE-10, AUN-ORDER-02]
    steps:
      - &once {as: sender, send: {to: alice}, id: once-$bob.aid}
      - {as: sender, send: {to: alice}, save: second}
      - {as: phone, call: message.pull, params: *from_bob, save: before}
      - $meanwhile
      - *once
      - {as: phone, call: message.pull, params: {<<: *from_bob, after_seq: $before.messages.1.seq}, expect: {messages: []}}
      - {as: phone, call: message.read, params: &furthest {topic_key: inbox, last_read_message_id: $second.id}}
      - {as: phone, call: message.read, params: {topic_key: inbox, last_read_message_id: once-$bob.aid}, expect: {states: [{changed: false}]}}
      - {as: laptop, call: message.read_state, expect: {states: [*furthest]}}

  - id: pages-of-one-sender-join-up
    title: A sender's pages hold each of its messages once and in order, and a full last page says that it is the last
    <<: *server
    covers: [AUN-BASE-11]
    steps:
      - *notes
      - {as: phone, call: message.pull, params: {<<: *from_bob, after_seq: 0, limit: 2}, expect: {messages: *earlier, has_more: true}, save: page}
      - {as: phone, call: message.pull, params: {<<: *from_bob, after_seq: $page.next_after_seq, limit: 2}, expect: {messages: *later, has_more: false}, save: page}
      - {as: sender, send: {to: alice}, save: fifth}
      - {as: phone, call: message.pull, params: {<<: *from_bob, after_seq: $page.next_after_seq}, expect: {messages: [{message_id: $fifth.id}]}}

  - id: pages-of-one-group-join-up
    title: A group's pages hold each of its messages once and in order, the member's own too
    <<: *server
    table: *homes
    users: {alice: {domain: $home}}
    covers: [AUN-BASE-11]
    steps:
      - *posts
      - {as: phone, call: group.pull, params: {<<: *in_team, after_message_seq: 0, limit: 2}, expect: {messages: *earlier, has_more: true}}
      - {as: phone, call: group.pull, params: {<<: *in_team, after_message_seq: $second.seq, limit: 2}, expect: {messages: *later, has_more: false}}
      - {as: phone, call: group.pull, params: {<<: *in_team, after_message_seq: $fourth.seq}, expect: {messages: []}}

  - id: history-pages-backwards
    title: History gives the newest page first, leaves out its bound, and outlasts an acknowledgement
    <<: *server
    table:
      p2p: {messages: *notes, history: message.history, scope: peer, sender_aid: $bob.aid, group_id: &none {$absent: true}, ack: *ack_the_page}
      group: {messages: *posts, history: group.history, scope: *none, sender_aid: *none, group_id: $team.id, ack: *ack_the_posts}
    covers: [AUN-BASE-12]
    steps:
      - $messages
      - as: phone
        call: $history
        params: &newest {cursor_scope: $scope, sender_aid: $sender_aid, group_id: $group_id, before_seq: 1000000000, limit: 2}
        expect: {messages: *later, has_older: true}
        save: page
      - $ack
      - {as: phone, call: $history, params: {<<: *newest, before_seq: $page.next_before_seq}, expect: {messages: *earlier, has_older: false}}

  - id: large-history-keeps-its-newest
    title: A page of history that is cut for its size still ends with the newest message
    <<: *server
    table:
      p2p: {service: message, to: $alice.aid, scope: peer, sender_aid: $bob.aid, group_id: *none}
      group: {service: group, to: *none, scope: *none, sender_aid: *none, group_id: $team.id}
    covers: [AUN-BASE-12]
    steps:
      - *team
      - repeat: 4
        steps:
          - as: sender
            call: ${service}.send
            params: {to: $to, group_id: $group_id, payload: {type: text, text: message $n, padding: {$repeat: [x, 200000]}}}
      - {as: phone, call: "${service}.history", params: {<<: *newest, limit: 4}, expect: {messages: {$contains: [{$mentions: message 4}]}}}

  - id: senders-are-pending-until-acknowledged
    title: A sender is pending through pulls, history, a partial ack and a reconnect, and again with its next message
    <<: *server
    covers: [AUN-BASE-13]
    steps:
      - {as: sender, send: {to: alice}}
      - {as: sender, send: {to: alice}, save: second}
      - {as: phone, call: message.pull, params: *from_bob, save: page}
      - {as: phone, call: message.history, params: {<<: *from_bob, before_seq: 1000000000}}
      - {<<: *pending, expect: {peers: [{sender_aid: $bob.aid, head_seq: $page.messages.1.seq, server_ack_seq: {$lt: $page.messages.0.seq}}]}}
      - {as: phone, call: message.ack, params: &partly {<<: *from_bob, seq: $page.messages.0.seq}}
      - {as: phone, do: disconnect}
      - {as: phone, do: connect}
      - {<<: *pending, expect: {peers: [{server_ack_seq: $page.messages.0.seq}]}}
      - {as: phone, call: message.ack, params: {<<: *from_bob, seq: $page.messages.1.seq}}
      - {<<: *pending, expect: {peers: []}}
      - {as: phone, call: message.ack, params: *partly, either: true}
      - {as: sender, send: {to: alice}}
      - {<<: *pending, expect: {peers: [{server_ack_seq: $page.messages.1.seq, head_seq: {$gt: $page.messages.1.seq}}]}}

  - id: group-cursor-is-the-devices-own
    title: A group's cursor moves only by that device's ack in that group, never back, and not past the latest message
    <<: *server
    table: *homes
    users: {alice: {domain: $home}}
    covers: [AUN-BASE-13]
    steps:
      - *posts
      - *team_pull
      - {as: phone, call: group.ack, params: &acked {<<: *in_team, device_id: $phone.device_id, msg_seq: $second.seq}}
      - {as: phone, call: group.ack, params: {<<: *acked, msg_seq: $first.seq}, either: true}
      - {as: phone, do: disconnect}
      - {as: phone, do: connect}
      - {<<: *team_pull, expect: {cursor: {current_seq: $second.seq}}}
      - {as: laptop, call: group.pull, params: {<<: *in_team, device_id: $laptop.device_id}, expect: {cursor: {current_seq: {$not: $second.seq}}}}
      - {as: phone, call: group.pull, params: {group_id: $club.id, device_id: $phone.device_id}, expect: {cursor: {current_seq: {$lt: $first.seq}}}}
      - {as: phone, call: group.ack, params: {<<: *acked, msg_seq: 1000000}}
      - {<<: *team_pull, expect: {cursor: {current_seq: $fourth.seq}}}

  - id: every-device-gets-its-copy
    title: A message reaches each device, though one is away and another has acknowledged it
    <<: *server
    devices: {phone: alice, laptop: alice, tablet: alice, sender: bob}
    covers: [AUN-BASE-14, AUN-BASE-18]
    steps:
      - {as: tablet, do: disconnect}
      - {as: sender, send: {to: alice}, save: first}
      - {as: phone, frame: &notice {event: peer.v2.message_received}, level: should}
      - {as: laptop, frame: *notice, level: should}
      - {as: phone, call: message.pull, params: *from_bob, save: page}
      - {as: phone, call: message.ack, params: {<<: *from_bob, seq: $page.messages.0.seq}}
      - {as: sender, send: {to: alice}, save: second}
      - {as: tablet, do: connect}
      - {as: laptop, call: message.pull, params: *from_bob, expect: {messages: *earlier}}
      - {as: tablet, call: message.pull, params: *from_bob, expect: {messages: *earlier}}

  - id: target-is-never-widened
    title: A message for one device waits for it while it is away, and one for a device that does not exist is refused
    <<: *server
    covers: [AUN-XSDK-05]
    steps:
      - {as: laptop, do: disconnect}
      - {as: sender, call: message.send, params: &targeted {to: $alice.aid, payload: {text: hello}, device_id: $laptop.device_id, to_device_id: $phone.device_id}, save: sent}
      - {as: sender, call: message.send, params: {<<: *targeted, device_id: no-such-device}, refused: true}
      - {as: laptop, do: connect}
      - {as: laptop, call: message.pull, params: *from_bob, expect: {messages: [{message_id: $sent.message_id}]}}
      - {as: phone, call: message.pull, params: *from_bob, expect: {messages: []}}
      - {as: phone, call: message.history, params: {<<: *from_bob, before_seq: 1000000000}, expect: {messages: []}}

  - id: empty-field-does-not-widen-a-target
    title: A message that names its device in one field and leaves the other empty reaches no other device
    <<: *server
    table:
      device-id: {named: $laptop.device_id, alias: ""}
      alias: {named: "", alias: $laptop.device_id}
    covers: [AUN-XSDK-05]
    steps:
      - {as: sender, call: message.send, params: {<<: *targeted, device_id: $named, to_device_id: $alias}, either: true}
      - {as: phone, call: message.pull, params: *from_bob, expect: {messages: []}}

  - id: posts-follow-membership
    title: A member hears of posts and fetches them while it is in the group, not while it is out, and again once it is back
    <<: *server
    table:
      - *homes
      - kicked: {going: {as: sender, call: group.kick, params: *her}}
        left: {going: {as: phone, call: group.leave, params: *in_team}}
    users: {alice: {domain: $home}}
    covers: [AUN-BASE-15, AUN-BASE-04]
    steps:
      - *team
      - &heard
        - {as: sender, send: {group: team}, save: post}
        - {as: phone, frame: &told {event: group.message_created, where: {params: {message_id: $post.id}}}}
        - {as: laptop, frame: *told}
        - {as: hers, frame: *told}
        - {<<: *team_pull, expect: {messages: {$contains: [{message_id: $post.id}]}}}
        - {as: phone, call: group.list_my, expect: {items: [*in_team]}}
      - $going
      - {as: sender, send: {group: team}, save: secret}
      - {<<: *team_pull, refused: true}
      - {as: phone, call: group.history, params: {<<: *in_team, before_seq: 1000000000}, refused: true}
      - {as: phone, send: {group: team}, refused: true}
      - {as: phone, call: group.list_my, expect: {items: []}}
      - {as: sender, call: group.add_member, params: *her}
      - *heard
      - {as: phone, no_frame: {event: group.message_created, where: {params: {message_id: $secret.id}}}}

  - id: earlier-post-ranks-for-a-new-member
    title: A post from before a member joined, or from its time away, has its seq as its order for that member too
    <<: *server
    tags: [group]
    covers: [AUN-ORDER-03]
    steps:
      - {as: sender, group: team}
      - repeat: 2
        steps:
          - {as: sender, send: {group: team}, save: post}
          - {as: sender, call: group.add_member, params: *her}
          - {as: phone, call: group.read, params: {<<: *in_team, topic_key: inbox, last_read_message_id: $post.id}}
          - {as: laptop, call: group.read_state, expect: {states: [{last_read_message_id: $post.id, last_read_order: $post.seq}]}}
          - {as: sender, call: group.kick, params: *her}

  - id: waiting-messages-are-hinted-at
    title: A device is told of waiting messages at each connect, whatever its other device has acknowledged
    <<: *server
    covers: [AUN-BASE-06]
    steps:
      - *team
      - {as: phone, do: disconnect}
      - {as: sender, send: {to: alice}}
      - {as: sender, send: {group: team}, save: fourth}
      - {as: laptop, call: message.pull, params: *from_bob, save: page}
      - {as: laptop, call: message.ack, params: {<<: *from_bob, seq: $page.messages.0.seq}}
      - {as: laptop, call: group.ack, params: {<<: *in_team, device_id: $laptop.device_id, msg_seq: $fourth.seq}}
      - repeat: 2
        steps:
          - {as: phone, do: connect}
          - {as: phone, event: peer.v2.message_received, where: {kind: message.online_unread_hint}, level: should}
          - {as: phone, event: group.v2.message_created, where: {kind: group.online_unread_hint}, level: should}
          - {as: phone, do: disconnect}

  - id: short-connection-acts-for-its-device
    title: A report on a short connection is the device's own, and is announced on its long one
    <<: *server
    table: scopes
    tags: [$scope]
    devices:
      phone: {user: alice, device_id: shared}
      script: {user: alice, device_id: shared, connection: short}
      laptop: alice
      sender: bob
    covers: [AUN-AUTH-07, AUN-EVENT-01, AUN-EVENT-02]
    steps:
      - {as: sender, group: team, members: [alice]}
      - {as: sender, send: $to_alice, save: first}
      - {as: script, call: $read, params: &position {group_id: $group_id, topic_key: inbox, last_read_message_id: $first.id}}
      - {as: laptop, event: $changed, expect: *position}
      - {as: phone, event: $changed, expect: *position, level: should}
      - {as: script, do: disconnect}
      - {as: phone, call: $read, params: *position, expect: {states: [{changed: false}]}}

  - id: resend-outlasts-a-restart
    title: A message that is sent again after the server has restarted is still the same message
    <<: *server
    devices: {phone: alice, sender: bob}
    covers: [AUN-BASE-10]
    steps:
      - *once
      - {as: phone, call: message.pull, params: *from_bob, save: before}
      - {control: restart}
      - {as: phone, do: connect}
      - {as: sender, do: connect}
      - *once
      - {as: phone, call: message.pull, params: {<<: *from_bob, after_seq: $before.messages.0.seq}, expect: {messages: []}}

  - id: new-connection-outlasts-the-old
    title: A device that connects before its old socket has closed hears changes on the new one
    <<: *server
    devices:
      old: {user: alice, device_id: shared}
      new: {user: alice, device_id: shared, connected: false}
      laptop: alice
      sender: bob
    covers: [AUN-BASE-16]
    steps:
      - {as: new, do: connect, either: true}
      - {as: old, do: disconnect}
      - {as: new, do: online}  # The gateway chapter has it refused until now.
      - {as: sender, send: {to: alice}, save: first}
      - {as: laptop, call: message.read, params: {topic_key: inbox, last_read_message_id: $first.id}}
      - {as: new, event: message.read_changed, level: should}
