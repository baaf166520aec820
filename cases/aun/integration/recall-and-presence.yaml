# What else a chat application asks of a server. One that lacks such a method makes the run `unsupported`.
profile: aun
anchors:
  - &server {phase: integration, agent: wire, tags: [messaging], devices: {phone: alice, sender: bob, hers: carol}}
  - &team {as: sender, group: team, members: [alice]}
  - &in_team {group_id: $team.id}
  - &two_messages
    - *team
    - {as: sender, send: $to_alice, save: first}
    - {as: sender, send: $to_alice, text: take this back, save: second}
  - &second {group_id: $group_id, message_ids: [$second.id]}
  - &at_second {group_id: $group_id, topic_key: inbox, last_read_message_id: $second.id}
cases:
  - id: recall-keeps-the-position
    title: Only its sender recalls a message, the recipient is told, and a position at it stays
    <<: *server
    table: scopes
    devices: {phone: alice, sender: bob}
    covers: [AUN-CHAT-01, AUN-ORDER-01]
    steps:
      - *two_messages
      - {as: phone, call: $read, params: *at_second}
      - {as: phone, call: $recall, params: *second, either: true}
      - {as: sender, call: $recall, params: *second, expect: &once {recalled: {$one_of: [1, [$second.id]]}}}
      - {as: phone, frame: {event: $recalled}, expect: {params: {message_ids: [$second.id]}}}
      - {as: sender, call: $recall, params: *second, expect: {errors: [{error: already_recalled}]}}
      - {as: phone, call: $read, params: {<<: *at_second, last_read_message_id: $first.id}}
      - {as: phone, call: $query, expect: {states: [*at_second]}}

  - id: id-that-is-named-twice-is-recalled-once
    title: A recall that names one message twice recalls it once
    <<: *server
    table: scopes
    devices: {phone: alice, sender: bob}
    covers: [AUN-CHAT-01]
    steps:
      - *two_messages
      - {as: sender, call: $recall, params: {<<: *second, message_ids: [$second.id, $second.id]}, expect: *once}

  - id: resend-does-not-undo-a-recall
    title: A message that is sent again under its id after its recall stays recalled
    <<: *server
    devices: {phone: alice, sender: bob}
    covers: [AUN-BASE-10]
    steps:
      - &slip {as: sender, send: {to: alice}, id: slip-$bob.aid, text: take this back}
      - {as: sender, call: message.recall, params: {message_ids: [slip-$bob.aid]}}
      - {<<: *slip, either: true}
      - {as: phone, call: message.pull, params: {cursor_scope: peer, sender_aid: $bob.aid}, expect: {$not: {$mentions: take this back}}}

  - id: recall-leaves-two-tombstones
    title: A group's recalled message gives way to tombstones, which a later member does not get
    <<: *server
    table: scopes.group
    covers: [AUN-CHAT-02, AUN-CHAT-05]
    steps:
      - *two_messages
      - {as: sender, call: group.add_member, params: {<<: *in_team, aid: $carol.aid}}
      - {as: sender, call: $recall, params: *second}
      - as: phone
        call: group.pull
        params: &pull {<<: *in_team, after_message_seq: 0}
        expect: {messages: [{message_id: $first.id}, {seq: $second.seq}, {seq: {$gt: $second.seq}}]}
        save: page
      - {as: phone, check: $page.messages.1, expect: &tombstone {$mentions: group.message_recalled, $not: {$mentions: take this back}}}
      - {as: phone, check: $page.messages.2, expect: *tombstone}
      - {as: hers, call: group.pull, params: *pull, expect: {messages: []}, level: should}
      - {as: hers, no_frame: {event: $recalled}, level: should}

  - id: dissolved-group-is-closed
    title: Only its owner dissolves a group, its members are told, and nothing more is sent in it
    <<: *server
    covers: [AUN-CHAT-03, AUN-CHAT-05]
    devices: {phone: alice, sender: bob}
    steps:
      - *team
      - {as: phone, call: group.dissolve, params: *in_team, either: true}
      - {as: sender, call: group.dissolve, params: *in_team, expect: {status: dissolved}}
      - {as: sender, send: {group: team}, refused: true}
      - {as: phone, frame: {event: group.changed, where: {params: {action: dissolved}}}, level: should}

  - id: dissolved-group-hides-no-other
    title: After one of the user's groups is dissolved, a query for all still gives the others
    <<: *server
    covers: [AUN-QUERY-01]
    devices: {phone: alice, sender: bob}
    steps:
      - *team
      - {as: sender, group: club, members: [alice]}
      - {as: sender, send: {group: team}, save: first}
      - {as: sender, send: {group: club}, save: second}
      - {as: phone, call: group.read, params: {<<: *in_team, topic_key: inbox, last_read_message_id: $first.id}}
      - {as: phone, call: group.read, params: &kept {group_id: $club.id, topic_key: inbox, last_read_message_id: $second.id}}
      - {as: sender, call: group.dissolve, params: *in_team}
      - {as: phone, call: group.read_state, expect: {states: {$contains: [*kept]}}}

  - id: online-means-connected
    title: An AID is online if it has a connection, and offline if it never had one
    <<: *server
    covers: [AUN-CHAT-04]
    devices: {phone: alice, sender: bob, hers: {user: carol, connected: false}}
    steps:
      - {as: phone, call: message.query_online, params: {aids: [$bob.aid]}, expect: {online: {$values: [true]}}}
      - {as: phone, call: message.query_online, params: {aids: [$carol.aid]}, expect: {online: {$values: [false]}}}
