# Keys that are nearly the same, through the cache, the registered queries and the catch-up.
profile: aun
anchors:
  - &sdk
    phase: sdk
    table: scopes
    tags: [$scope, text, reconnect]
    devices: {phone: alice, laptop: {user: alice, agent: wire}, sender: {user: bob, agent: wire}}
  - &team {as: sender, group: team, members: [alice]}
  - &hello {as: sender, send: $to_alice, save: hello}
  - &at {group_id: $group_id, topic_key: inbox, last_read_message_id: $hello.id}
  - &twins
    - *at
    - {<<: *at, topic_key: Inbox}
    - {<<: *at, topic_key: " inbox"}
    - {<<: *at, topic_key: "inbox "}
    - {<<: *at, topic_key: "inbox:"}
    - {<<: *at, topic_key: "inbox:work"}
    - {<<: *at, topic_key: "inbox/work"}
    - {<<: *at, topic_key: "inbox|work"}
    - {<<: *at, topic_key: "inbox%3Awork"}
    - {<<: *at, topic_key: "caf\u00E9"}
    - {<<: *at, topic_key: "cafe\u0301"}
    - {<<: *at, topic_key: "\uFF49nbox"}
    - {<<: *at, topic_key: "1"}
    - {<<: *at, topic_key: "01"}
    - {<<: *at, topic_key: "null"}
    - {<<: *at, topic_key: "*"}
    - {<<: *at, topic_key: __proto__}
    - {<<: *at, topic_key: constructor}
    - {<<: *at, topic_key: {$repeat: [x, 127]}}
    - {<<: *at, topic_key: {$repeat: [x, 128]}}
  - &away [{as: phone, do: disconnect}, {as: phone, do: connect}]
  # Who learns of the keys in which way. Each way registers its own queries.
  - &ways
    reported: {reporter: phone, before: [{as: phone, drop: {event: $changed}, times: all, deliberate: true}], after: []}
    heard: {reporter: laptop, before: [], after: [{as: phone, frame: {event: $changed, where: {params: {topic_key: {$repeat: [x, 128]}}}}}]}
cases:
  - id: twin-topics-are-caught-up-on-apart
    title: Twenty topics that look alike stay twenty, in reports, events and the catch-up
    <<: *sdk
    table: [scopes, *ways]
    covers: [AUN-TOPIC-01, AUN-TOPIC-02, AUN-SYNC-04, AUN-SYNC-05, AUN-SYNC-09]
    steps:
      - *team
      - *hello
      - $before
      - {as: $reporter, call: $read, params: {states: *twins}, expect: {states: *twins}}
      - $after
      - *away
      - {as: phone, event: read_state_sync, expect: {states: {$any_order: *twins}, errors: []}}

  - id: one-topic-in-three-places
    title: One topic in P2P and in two groups is caught up on in all three
    <<: *sdk
    table:
      reported: {reporter: phone, before: [{as: phone, drop: {event: group.read_changed}, times: all}], after: []}
      heard: {reporter: laptop, before: [], after: [{as: phone, frame: {event: group.read_changed, where: {params: {group_id: $club.id}}}}]}
      queried:
        reporter: laptop
        before: [{as: phone, drop: {event: group.read_changed}, times: all}]
        after:
          - {as: phone, call: group.read_state, params: {group_id: $team.id, topic_key: main}}
          - {as: phone, call: group.read_state, params: {group_id: $club.id, topic_key: main}}
    tags: [p2p, group, reconnect]
    covers: [AUN-TOPIC-05, AUN-SYNC-03, AUN-SYNC-04, AUN-SYNC-05]
    steps:
      - *team
      - {as: sender, group: club, members: [alice]}
      - {as: sender, send: {to: alice}, save: note}
      - {as: sender, send: {group: team}, save: one}
      - {as: sender, send: {group: club}, save: two}
      - $before
      - {as: phone, call: message.read, params: &p2p {topic_key: main, last_read_message_id: $note.id}}
      - {as: $reporter, call: group.read, params: &in_team {group_id: $team.id, topic_key: main, last_read_message_id: $one.id}}
      - {as: $reporter, call: group.read, params: &in_club {group_id: $club.id, topic_key: main, last_read_message_id: $two.id}}
      - $after
      - *away
      - {as: phone, event: read_state_sync, expect: {states: {$any_order: [*p2p, *in_team, *in_club]}, errors: []}}

  - id: narrow-and-broad-queries-both-stay
    title: A narrow query neither replaces a broad one nor is replaced by its twin in the other service
    <<: *sdk
    covers: [AUN-SYNC-03]
    steps:
      - *team
      - {as: phone, call: $query}
      - {as: phone, call: $query, params: {group_id: $group_id, topic_key: inbox}}
      - {as: phone, call: $other_query}
      - {as: phone, do: disconnect}
      - *hello
      - {as: laptop, call: $read, params: &new {<<: *at, topic_key: news}}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: [*new], errors: []}}

  - id: joined-keys-stay-apart
    title: Two keys stay apart although they spell the same when joined by a separator
    phase: sdk
    table: {colon: {mark: ":"}, slash: {mark: /}, bar: {mark: "|"}, dot: {mark: .}}
    tags: [group, text]
    covers: [AUN-TOPIC-05, AUN-TOPIC-07]
    devices: {phone: alice}
    steps:
      - {as: phone, inject: group.read_changed, params: &high {group_id: team.one.test, topic_key: "a${mark}b", last_read_message_id: m-6, last_read_order: 6}}
      - {as: phone, event: group.read_changed}
      - {as: phone, inject: group.read_changed, params: {<<: *high, group_id: "team.one.test${mark}a", topic_key: b, last_read_order: 5}}
      - {as: phone, event: group.read_changed, expect: {topic_key: b}, level: should}
      - {as: phone, inject: group.read_changed, params: {<<: *high, group_id: team.two.test, last_read_order: 4}}
      - {as: phone, event: group.read_changed, where: {group_id: team.two.test}}
      - {as: phone, inject: message.read_changed, params: {topic_key: "team.one.test${mark}a${mark}b", last_read_message_id: m-3, last_read_order: 3}}
      - {as: phone, event: message.read_changed}

  - id: messages-that-look-alike-all-arrive
    title: Messages that share an id across two groups and P2P, or a text within one, each reach the application
    <<: *sdk
    table: scopes.p2p
    tags: [p2p, group, messaging]
    covers: [AUN-RECV-07]
    steps:
      - *team
      - {as: sender, group: club, members: [alice]}
      - {as: sender, send: {group: team}, id: twin-$bob.aid, topic: chat}
      - {as: sender, send: {group: club}, id: twin-$bob.aid, topic: chat}
      - {as: sender, send: {to: alice}, id: twin-$bob.aid, topic: chat}
      - {as: sender, send: {group: club}, topic: chat}
      - {as: sender, send: {to: alice}, topic: chat}
      - {as: phone, unread: chat, group_id: $team.id, expect: {total: 1}}
      - {as: phone, unread: chat, group_id: $club.id, expect: {total: 2}}
      - {as: phone, unread: chat, expect: {total: 2}}
