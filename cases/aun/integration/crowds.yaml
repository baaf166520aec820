# More than one of everything: owners, devices, connections and groups.
profile: aun
anchors:
  - &server
    phase: integration
    agent: wire
    table: scopes
    tags: [$scope]
    devices: {phone: alice, laptop: alice, sender: bob}
  - &team {as: sender, group: team, members: [alice]}
  - &first {as: sender, send: $to_alice, save: first}
  - &second {as: sender, send: $to_alice, save: second}
  - &at_first {group_id: $group_id, topic_key: inbox, last_read_message_id: $first.id}
  - &at_second {<<: *at_first, last_read_message_id: $second.id}
  - &report {as: phone, call: $read, params: *at_first}
  - &payload {owner_aid: $alice.aid, scope: $scope, group_id: $any_group, topic_key: inbox, last_read_message_id: m-1, last_read_order: 1, updated_at: 1700000000000}
cases:
  - id: two-members-read-one-message
    title: Two members with one device id report the same position, and each has its own receipt and event
    <<: *server
    table: scopes.group
    devices: {phone: {user: alice, device_id: default}, hers: {user: carol, device_id: default}, sender: bob}
    covers: [AUN-AUTH-05, AUN-EVENT-01, AUN-EVENT-11, AUN-EVENT-02]
    steps:
      - {<<: *team, members: [alice, carol]}
      - *first
      - *second
      - {<<: *report, expect: {states: [{changed: true}]}}
      - {as: hers, call: $query, expect: {states: []}}
      - {<<: *report, as: hers, expect: {states: [{changed: true}]}}
      - {as: hers, event: $changed, expect: {<<: *at_first, owner_aid: $carol.aid}, level: should}
      - {as: hers, call: $read, params: *at_second}
      - {as: phone, call: $query, expect: {states: [*at_first]}}
      - {as: phone, no_event: $changed, where: {owner_aid: $carol.aid}}

  - id: event-id-has-every-part
    title: Changes that differ only in owner, group, topic or message are all announced
    <<: *server
    table: scopes.group
    covers: [AUN-EVENT-11]
    steps:
      - {control: publish, params: &publish {source: group, event: $changed, params: *payload}}
      - {control: publish, params: {<<: *publish, params: {<<: *payload, owner_aid: $bob.aid}}}
      - {control: publish, params: {<<: *publish, params: {<<: *payload, group_id: club.one.test}}}
      - {control: publish, params: {<<: *publish, params: {<<: *payload, topic_key: Inbox}}}
      - {control: publish, params: {<<: *publish, params: {<<: *payload, last_read_message_id: M-1}}}
      - {repeat: 4, steps: [{as: phone, event: $changed}]}
      - {as: sender, event: $changed}

  - id: twelve-devices-take-turns
    title: With twelve devices, ten online at a time, each hears of an advance, and the furthest record outlasts the later ones
    <<: *server
    tags: [$scope, volume]
    devices: {phone: alice, laptop: alice, d1: alice, d2: alice, d3: alice, d4: alice, d5: alice, d6: alice, d7: alice, d8: alice, d9: &later {user: alice, connected: false}, d10: *later, sender: bob}
    covers: [AUN-ORDER-01, AUN-EVENT-01, AUN-EVENT-05]
    steps:
      - *team
      - *first
      - *second
      - {as: sender, send: $to_alice, save: third}
      - *report
      - {as: laptop, call: $read, params: &furthest {<<: *at_first, last_read_message_id: $third.id}}
      - {<<: &turn {call: $read, params: *at_second, expect: {states: [{changed: true}]}}, as: d1}
      - {<<: *turn, as: d2, params: *at_first}
      - {<<: *turn, as: d3}
      - {<<: *turn, as: d4}
      - {<<: *turn, as: d5}
      - {<<: *turn, as: d6}
      - {<<: *turn, as: d7}
      - {<<: *turn, as: d8}
      # A gateway may allow an AID only ten devices online.
      - {as: d1, do: disconnect}
      - {as: d2, do: disconnect}
      - {as: d9, do: connect}
      - {as: d10, do: connect}
      - {<<: *turn, as: d9}
      - {<<: *turn, as: d10}
      - {as: d10, call: $query, expect: {states: [*furthest]}}
      - {<<: *report, expect: {states: [{changed: false}]}}
      - {as: phone, event: $changed, where: *furthest}
      - {as: d5, event: $changed, where: *furthest}
      - {as: d8, event: $changed, expect: *at_first}
      - {as: d8, event: $changed, expect: *furthest}
      - {as: d8, no_event: $changed}
      - {as: d10, no_event: $changed}

  - id: twin-device-ids-are-two-devices
    title: Device ids that differ only at their end have separate records
    <<: *server
    table: scopes.p2p
    devices:
      phone: {user: alice, device_id: {$repeat: [d, 100]}}
      laptop: {user: alice, device_id: {$repeat: [d, 101]}}
      sender: bob
    covers: [AUN-WRITE-13]
    steps:
      - *first
      - *report
      - {<<: *report, as: laptop, expect: {states: [{changed: true}]}}

  - id: every-slot-hears-an-advance
    title: Both connections of one device hear of an advance, and one still does when the other has gone
    <<: *server
    devices: {phone: alice, laptop: {user: alice, device_id: shared, slot: app}, daemon: {user: alice, device_id: shared, slot: daemon}, sender: bob}
    covers: [AUN-EVENT-01, AUN-EVENT-15]
    steps:
      - *team
      - *first
      - *second
      - *report
      - {as: laptop, event: $changed, level: should}
      - {as: daemon, event: $changed, level: should}
      - {as: laptop, do: disconnect}
      - {as: phone, call: $read, params: *at_second}
      - {as: daemon, event: $changed, where: *at_second}

  - id: every-slot-hears-of-a-message
    title: Both connections of one device are told of a message
    <<: *server
    devices: {laptop: {user: alice, device_id: shared, slot: app}, daemon: {user: alice, device_id: shared, slot: daemon}, sender: bob}
    covers: [AUN-BASE-19]
    steps: [*team, *first, {settle: true}]

  - id: devices-come-and-go
    title: A device that is back, or new, hears each later advance once, whoever else has left
    <<: *server
    devices: {phone: alice, laptop: alice, watch: alice, tablet: {user: alice, connected: false}, brief: {user: alice, connection: short}, sender: bob}
    covers: [AUN-EVENT-01, AUN-EVENT-08]
    steps:
      - *team
      - *first
      - *report
      - {as: laptop, event: $changed}
      - {repeat: 2, steps: [{as: laptop, do: drop}, {as: laptop, do: connect}]}
      - {as: watch, do: disconnect}
      - {as: tablet, do: connect}
      - *second
      - {as: brief, call: $read, params: *at_second, expect: {states: [{changed: true}]}}
      - {as: brief, do: disconnect}
      - {as: laptop, call: $read, params: &work {<<: *at_second, topic_key: work}}
      - {as: phone, event: $changed, where: *at_second}
      - {as: phone, event: $changed, where: *work}
      - {as: tablet, event: $changed, expect: *at_second}
      - {as: laptop, event: $changed, expect: *at_second}
      - {as: laptop, no_event: $changed, where: *at_second}

  - id: message-from-elsewhere-is-unknown
    title: A message of another owner, group or scope gives a position no order
    <<: *server
    covers: [AUN-ORDER-05, AUN-ORDER-06, AUN-ORDER-12]
    devices: {phone: alice, sender: bob, hers: carol}
    steps:
      - *team
      - {as: sender, group: club, members: [alice]}
      - *first
      - {as: sender, send: {to: carol}, save: note}
      - {as: sender, send: {group: club}}
      - {as: sender, send: {group: club}, save: post}
      - {as: hers, call: message.read, params: {topic_key: inbox, last_read_message_id: $note.id}}
      - {as: phone, call: group.read, params: {group_id: $club.id, topic_key: other, last_read_message_id: $post.id}}
      - *report
      - {as: phone, call: $read, params: {<<: *at_first, last_read_message_id: $post.id}, either: true}
      - &unmoved {as: phone, call: $query, params: {topic_key: inbox}, expect: {states: [*at_first]}}
      # No document says that a server keeps each owner's P2P messages apart when it looks one up.
      - {as: phone, call: $read, params: {<<: *at_first, last_read_message_id: $note.id}, either: true}
      - {<<: *unmoved, level: should}

  - id: aid-filter-is-matched-whole
    title: An aid filter that only resembles the caller's AID is refused
    <<: *server
    covers: [AUN-AUTH-04]
    steps:
      - {as: phone, call: $query, params: {aid: "x${alice.aid}"}, refused: true}
      - {as: phone, call: $query, params: {aid: "${alice.aid}.test"}, refused: true}
      - {as: phone, call: $query, params: {aid: $alice.domain}, refused: true}
      - {as: phone, call: $query, params: {aid: $bob.aid, topic_key: inbox}, refused: true}

  - id: acknowledgements-stay-apart
    title: An acknowledgement confirms nothing for another device, or of another sender
    <<: *server
    table: scopes.p2p
    tags: [p2p, messaging]
    devices: {phone: alice, laptop: alice, sender: bob, hers: carol}
    covers: [AUN-BASE-05]
    steps:
      - {as: hers, send: {to: alice}}
      - *first
      - {as: phone, call: message.pull, params: &from_bob {cursor_scope: peer, sender_aid: $bob.aid}, expect: {messages: [{message_id: $first.id}]}, save: page}
      - {as: phone, call: message.ack, params: {<<: *from_bob, seq: $page.messages.0.seq}}
      - {as: phone, call: message.ack, params: {<<: *from_bob, seq: 1}, either: true}
      - {as: phone, call: message.peers, params: {filter: pending}, expect: {peers: [{sender_aid: $carol.aid}]}}
      - {as: laptop, call: message.peers, params: {filter: pending}, expect: {peers: {$length: 2}}}
