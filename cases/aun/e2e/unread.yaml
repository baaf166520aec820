# Unread counts, as an application would work them out from what each device's SDK gives it.
profile: aun
anchors:
  - &e2e
    phase: e2e
    table: scopes
    tags: [$scope, unread]
    devices: {phone: alice, laptop: alice, sender: {user: bob, agent: wire}}
  - &team {as: sender, group: team, members: [alice]}
  - &chat {as: sender, send: $to_alice, topic: chat, save: hello}
  - &read {as: phone, call: $read, params: {group_id: $group_id, topic_key: chat, last_read_message_id: $hello.id}}
  - &count {as: laptop, unread: chat, group_id: $group_id, expect: {unread: 0, total: 0}}
  # A server need not tell the reporter, and a receipt is no position, so the reporter asks.
  - &ask {as: phone, call: $query, params: {group_id: $group_id, topic_key: chat}}
  - &two_devices
    - *team
    - *chat
    - {<<: *chat, topic: other, save: aside}
    - *chat
    - {<<: *chat, save: last}
    - {<<: *count, expect: {unread: 3, total: 3}}
    - *read
    - {<<: *count, expect: &one_left {unread: 1, total: 3}}
    - *ask
    - {<<: *count, as: phone, expect: *one_left}
    - {as: laptop, call: $query}
    - {<<: *count, expect: *one_left}
    - {as: phone, do: disconnect}
    - *chat
    - {<<: *read, as: laptop}
    - {<<: *chat, save: last}
    - {as: phone, do: connect}
    - {<<: *count, as: phone, expect: &again {unread: 1, total: 5}, level: $backlog_level}
    - {<<: *ask, as: laptop}
    - {<<: *count, expect: *again}
    - {<<: *count, as: phone, unread: other, expect: {unread: 1, total: 1}}
cases:
  - id: counts-follow-peers-and-topics
    title: With two peers, a group and several topics interleaved, both devices have the same counts
    <<: *e2e
    table: scopes.p2p
    tags: [p2p, group, unread]
    covers: [AUN-UNREAD-01]
    devices: {phone: alice, laptop: alice, sender: {user: bob, agent: wire}, friend: {user: carol, agent: wire}}
    steps:
      - *team
      - &round
        - {as: sender, send: {to: alice}, topic: "bob:main", save: main}
        - {as: friend, send: {to: alice}, topic: "carol:main", save: hers}
        - {as: sender, send: {to: alice}, topic: "bob:work"}
        - {as: sender, send: {group: team}, topic: "bob:main", save: post}
      - {as: phone, call: message.read, params: {topic_key: "bob:main", last_read_message_id: $main.id}}
      - {as: phone, send: {group: team}, topic: "bob:main"}
      - *round
      - {as: laptop, call: message.read, params: {topic_key: "carol:main", last_read_message_id: $hers.id}}
      - {as: laptop, call: group.read, params: {group_id: $team.id, topic_key: "bob:main", last_read_message_id: $post.id}}
      - *round
      - {as: laptop, call: message.read_state}
      - {as: laptop, call: group.read_state}
      - {as: phone, call: message.read_state, params: {topic_key: "bob:main"}}
      - {as: phone, unread: "bob:main", expect: {unread: 2, total: 3}}
      - {as: laptop, unread: "bob:main", expect: {unread: 2, total: 3}}
      - {as: phone, unread: "carol:main", expect: {unread: 1, total: 3}}
      - {as: laptop, unread: "carol:main", expect: {unread: 1, total: 3}}
      - {as: phone, unread: "bob:work", expect: {unread: 3, total: 3}}
      - {as: laptop, unread: "bob:work", expect: {unread: 3, total: 3}}
      - {as: phone, unread: "bob:main", group_id: $team.id, expect: {unread: 1, total: 3}}
      - {as: laptop, unread: "bob:main", group_id: $team.id, expect: {unread: 1, total: 3}}

  - id: counts-agree-across-sdks
    title: Two SDKs on one AID have the same counts, as each reads and is away in turn
    <<: *e2e
    phase: cross-sdk
    tags: [$scope, unread, matrix]
    covers: [AUN-UNREAD-01, AUN-XSDK-04]
    matrix: {devices: [phone, laptop], combine: ring}
    steps: *two_devices

  - id: counts-agree-across-domains
    title: Two devices have the same counts for a sender or a group in the other domain
    <<: *e2e
    phase: federation
    covers: [AUN-UNREAD-01, AUN-XSDK-04]
    users: {bob: {domain: two}}
    steps: *two_devices

  - id: targeted-message-is-not-counted
    title: Reading a message that only one device got leaves both counts as they were
    <<: *e2e
    table: scopes.p2p
    covers: [AUN-UNREAD-02]
    steps:
      - *chat
      - *read
      - *chat
      - {<<: *chat, send: {to: alice, device: phone}}
      - {as: phone, event: message.received, where: {message_id: $hello.id}}
      - *read
      - *chat
      - {as: phone, call: $query}
      - {as: laptop, call: $query}
      - {<<: *count, as: phone, expect: {unread: 2, total: 3}}
      - {<<: *count, expect: {unread: 2, total: 3}}

  - id: new-device-counts-once-it-can
    title: A device that appears after the last-read message has no count, until the position moves to one that it got
    <<: *e2e
    table: scopes.p2p
    covers: [AUN-UNREAD-03]
    devices: {phone: alice, laptop: {user: alice, connected: false}, sender: {user: bob, agent: wire}}
    steps:
      - *chat
      - *read
      - {as: laptop, do: connect}
      - *chat
      - {<<: *chat, save: last}
      - {as: laptop, call: $query, save: answer}
      - {<<: *count, expect: {total: {$gte: 2}}, save: count}
      # A server may also give a new device the earlier messages.
      - as: laptop
        check: {states: $answer.states, count: $count}
        expect:
          $one_of:
            - {states: [{mapping_status: not_received}], count: {unread: null, total: 2}}
            - {states: [{mapping_status: resolved}], count: {unread: 2, total: 3}}
      - *read
      - {<<: *count, expect: {unread: 1, total: $count.total}}
      - *ask
      - {<<: *count, as: phone, expect: {unread: 1, total: 3}}

  - id: history-completes-the-count
    title: A device that fetches no messages by itself has the others' count once it has read the history
    <<: *e2e
    table: scopes.group
    covers: [AUN-UNREAD-03]
    devices: {phone: alice, laptop: {user: alice, background_sync: false, connected: false}, sender: {user: bob, agent: wire}}
    steps:
      - *team
      - *chat
      - *read
      - {<<: *chat, save: last}
      - {as: laptop, do: connect}
      - {as: laptop, call: $query}
      - {as: laptop, call: $history, params: {group_id: $group_id, before_seq: 1000000}}
      - {<<: *count, expect: {unread: 1, total: 2}}
      - *ask
      - {<<: *count, as: phone, expect: {unread: 1, total: 2}}

  - id: new-member-counts-from-joining
    title: A member who is added while online or away gets the group's later messages, and counts them
    <<: *e2e
    table:
      - scopes.group
      - online: {before: [], after: [], level: must}
        away: {before: [{as: laptop, do: disconnect}], after: [{as: laptop, do: connect}], level: should}
    covers: [AUN-UNREAD-01, AUN-RECV-07, AUN-XSDK-04]
    steps:
      - {as: sender, group: team}
      - {<<: *chat, topic: earlier}
      - {as: laptop, call: $query}
      - $before
      - {as: sender, call: group.add_member, params: {group_id: $team.id, aid: $alice.aid}}
      - *chat
      - *read
      - {<<: *chat, save: last}
      - $after
      - {<<: *count, expect: {unread: 1, total: 2}, level: $level}
      - *ask
      - {<<: *count, as: phone, expect: {unread: 1, total: 2}}

  - id: returning-member-is-caught-up-again
    title: A group whose catch-up was refused while the user was out is caught up on once the user is back in
    <<: *e2e
    table: scopes.group
    tags: [group, reconnect, unread]
    covers: [AUN-SYNC-11, AUN-UNREAD-01, AUN-XSDK-04]
    devices: {phone: {user: alice, agent: wire}, laptop: alice, sender: {user: bob, agent: wire}}
    steps:
      - *team
      - {as: laptop, call: $query, params: {group_id: $group_id}}
      - {as: laptop, do: disconnect}
      - {as: sender, call: group.kick, params: &her {group_id: $team.id, aid: $alice.aid}}
      - {as: laptop, do: connect}
      - {as: laptop, event: read_state_sync, expect: {errors: [{method: $query}]}}
      - {as: laptop, do: disconnect}
      - {as: sender, call: group.add_member, params: *her}
      - *chat
      - *read
      - {<<: *chat, save: last}
      - {as: laptop, do: connect}
      - {as: laptop, event: read_state_sync, expect: {errors: [], states: [{topic_key: chat}]}}
      - {<<: *count, expect: {unread: 1, total: 2}, level: should}

  - id: far-group-recovers-from-a-partition
    title: A group abroad that could not be reached at a connect is fetched once it speaks again
    <<: *e2e
    phase: federation
    table: scopes.group
    tags: [group, partition, unread]
    covers: [AUN-RECV-12]
    users: {bob: {domain: two}}
    devices: {laptop: alice, sender: {user: bob, agent: wire}, friend: {user: carol, agent: wire}}
    steps:
      - *team
      - {as: laptop, do: disconnect}
      - *chat
      - {as: friend, send: {to: alice}, save: near}
      - {control: cut_link}
      - {as: laptop, do: connect}
      - {as: laptop, event: message.received, expect: {message_id: $near.id}, level: should}
      - *chat
      - {control: heal_link}
      - *chat
      - {<<: *count, expect: {unread: 3, total: 3}, level: should}
