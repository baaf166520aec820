# Rows, counts and pushes.
profile: arkret
anchors:
  - &server {phase: integration, agent: wire, devices: {phone: alice, laptop: alice, owner: bob, other: carol}}
  - &stage
    - {control: realm, params: {members: [bob, alice, carol]}, save: team}
    - {control: strand, params: {in: $team}, save: chat}
    - {control: post, params: {in: $chat, by: bob}, save: first}
    - {control: post, params: {in: $chat, by: bob}, save: second}
    - {control: post, params: {in: $chat, by: bob}, save: third}
  - &notifying {<<: *server, tags: [notification]}
cases:
  - id: row-comes-only-as-an-item
    title: A notification comes as a row of account subscribe, without a state, and by no other way
    <<: *notifying
    covers: [AK-NOTIF-08, AK-NOTIF-09, AK-NOTIF-04]
    steps:
      - *stage
      - {control: post, params: {in: $chat, by: bob, mentions: [alice]}, save: mention}
      - as: phone
        frame: {event: delta, where: {params: {$mentions: $mention.event_id}}}
        expect:
          params:
            account_data: {events: []}
            notifications:
              items: [{action: upsert, data: {source_event_id: $mention.event_id, notification_kind: mention, state: {$absent: true}}}]
      - {as: phone, call: notifications.read.list, refused: {status: 404}}

  - id: lost-source-removes-the-row
    title: A row is removed when its source is redacted, and the rest when access is revoked
    <<: *notifying
    covers: [AK-NOTIF-10]
    steps:
      - *stage
      - {control: redact, params: {post: $first}}
      - {as: phone, frame: {event: delta, where: {params: {notifications: {items: [{action: remove, data: {reason: source_removed}}]}}}}}
      - {control: remove, params: {in: $team, user: alice}}
      - {as: phone, frame: {event: delta, where: {params: {notifications: {items: [&revoked {data: {reason: access_revoked}}, *revoked]}}}}}

  - id: count-follows-the-cursor
    title: The Station's unread count is what lies after the cursor
    <<: *notifying
    covers: [AK-UNREAD-01]
    steps:
      - *stage
      - {as: phone, advance: $first}
      - &after_the_advance {as: laptop, frame: {event: delta, where: {params: {$mentions: ak.read_cursor.update}}}, save: delta}
      - {as: laptop, check: $delta.params.realms, expect: {$values: [{unread_notifications: {notification_count: 2}}]}}

  - id: count-comes-with-checkpoints
    title: An unread count comes with a sync token that covers it
    <<: *notifying
    covers: [AK-UNREAD-04]
    steps:
      - *stage
      - {as: phone, advance: $first}
      - {<<: *after_the_advance, expect: {params: {cursor: {$type: string}}}, level: should}

  - id: station-does-not-filter-by-private-rules
    title: The Station cannot read a blocklist or a push rule, so it still sends the row
    <<: *notifying
    covers: [AK-DATA-05]
    steps:
      - *stage
      - {control: rules, params: {user: alice, blocked: [bob], muted: [$chat]}}
      - {as: phone, call: account_data.read.list, expect: {$not: {$one_of: [{$mentions: $bob.principal_id}, {$mentions: $chat.id}]}}}
      - {control: post, params: {in: $chat, by: bob}, save: blocked}
      - as: phone
        frame: {event: delta, where: {params: {$mentions: $blocked.event_id}}}
        expect: {params: {notifications: {items: [{data: {source_event_id: $blocked.event_id}}]}}}

  - id: receipt-never-pushes
    title: A receipt causes no push, whatever its visibility, though a message does
    <<: *notifying
    table: {public: {visibility: public}, private: {visibility: private}}
    covers: [AK-PUSH-01]
    steps:
      - *stage
      - {as: owner, submit: receipt_policy, in: $team, payload: {visibility: $visibility}}
      - {control: pushes, expect: {$length: {$gt: 0}}, save: before}
      - {as: phone, receipt: $first}
      - {control: pushes, expect: $before}

  - id: cursor-never-pushes
    title: An advance causes no push and no row
    <<: *notifying
    covers: [AK-PUSH-02]
    steps:
      - *stage
      - {control: pushes, save: before}
      - {as: phone, advance: $first}
      - {control: pushes, expect: $before}
      - {<<: *after_the_advance, expect: {params: {notifications: {items: []}}}}
