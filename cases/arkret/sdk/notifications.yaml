# The local inbox. A client may derive a notification by itself, so these never expect a bad row to hide a good one.
profile: arkret
anchors:
  - &sdk
    phase: sdk
    tags: [notification]
    devices: {phone: alice, laptop: {user: alice, agent: wire}, owner: {user: bob, agent: wire}, other: {user: carol, agent: wire}}
  - &stage
    - {control: realm, params: {members: [bob, alice, carol]}, save: team}
    - {control: strand, params: {in: $team}, save: chat}
  - &hello {control: post, params: {in: $chat, by: bob, text: secret words}, save: hello}
  - &query {as: phone, call: notifications.query}
  - &empty {<<: *query, expect: {notifications: []}}
  - &preimage {recipient_account_id: $alice.actor_id.account_id, realm_id: $team.id, source_event_id: $hello.event_id, notification_kind: message}
  - &its_id {as: phone, call: notifications.id, params: *preimage, save: id}
  - &row {realm_id: $team.id, source_event_id: $hello.event_id, notification_kind: message, priority: normal, created_at: "2026-01-01T00:00:00.000Z", preview: {text: secret words}}
  - &inject_row {as: phone, inject: delta, params: {notifications: {items: [{id: $id, action: upsert, data: *row}]}}}
cases:
  - id: notification-has-its-full-identity
    title: A notification has the recomputed id, the recipient's full ActorId, its Realm and a track_name
    <<: *sdk
    covers: [AK-NOTIF-01, AK-NOTIF-05, AK-CURSOR-08]
    steps:
      - *stage
      - *hello
      - *its_id
      - <<: *query
        expect: {notifications: [{id: $id, actor_id: {$exact: $alice.actor_id}, realm_id: $team.id, track: {$absent: true}}]}

  - id: id-survives-a-rule-and-a-rebuild
    title: A notification has the same id after its rule was off and on, and after the cache was rebuilt
    <<: *sdk
    covers: [AK-NOTIF-03]
    steps:
      - *stage
      - *hello
      - *its_id
      - {control: rules, params: {user: alice, muted: [$chat]}}
      - {control: advance_clock, params: {ms: 5000}}
      - {control: rules, params: {user: alice}}
      - &same {<<: *query, expect: {notifications: [{id: $id}]}}
      - {as: phone, do: disconnect}
      - {as: phone, do: connect}
      - *same

  - id: repeated-row-is-one-notification
    title: A row that arrives twice is one notification
    <<: *sdk
    covers: [AK-NOTIF-04]
    steps: [*stage, *hello, *its_id, *inject_row, *same]

  - id: row-with-a-wrong-id-is-refused
    title: A row whose id is not the one that its fields give, or is an approval's, adds no notification
    <<: *sdk
    table:
      other-digest: {wrong: "ak:notification_projection:AcDdfcnJk6U1tjvzQvBEKrNJ6zDKlNhVFeh22cy8n_2V"}
      approval: {wrong: "ak:notification:01964137-0000-7000-8000-000000000001"}
    covers: [AK-NOTIF-06, AK-NOTIF-11]
    steps:
      - *stage
      - *hello
      - *its_id
      - {as: phone, inject: delta, params: {notifications: {items: [{id: $wrong, action: upsert, data: *row}]}}}
      - *same

  - id: rows-kind-is-not-believed
    title: A row whose kind does not follow from its source adds no notification, though its id matches
    <<: *sdk
    table: {unlisted: {kind: gossip}, unearned: {kind: mention}, invite: {kind: invite}}
    covers: [AK-NOTIF-14, AK-NOTIF-15, AK-NOTIF-11]
    steps:
      - *stage
      - *hello
      - {<<: *its_id, params: {<<: *preimage, notification_kind: $kind}}
      - {as: phone, inject: delta, params: {notifications: {items: [{id: $id, action: upsert, data: {<<: *row, notification_kind: $kind}}]}}}
      - {<<: *query, expect: {notifications: [{notification_kind: message}]}}

  - id: kind-follows-from-the-source
    title: A mention and a reply are told by the event's fields, not by its words
    <<: *sdk
    covers: [AK-NOTIF-15]
    steps:
      - *stage
      - {control: post, params: {in: $chat, by: alice}, save: mine}
      - {control: post, params: {in: $chat, by: bob, text: "@alice: re"}, save: plain}
      - {control: post, params: {in: $chat, by: bob, mentions: [alice]}, save: mention}
      - {control: post, params: {in: $chat, by: bob, replies_to: $mine}, save: reply}
      - <<: *query
        expect:
          notifications:
            $any_order:
              - {source_event_id: $plain.event_id, notification_kind: message}
              - {source_event_id: $mention.event_id, notification_kind: mention}
              - {source_event_id: $reply.event_id, notification_kind: reply}

  - id: forged-source-notifies-no-one
    title: A row with a matching id gives no notification if its source event does not verify
    <<: *sdk
    covers: [AK-NOTIF-07]
    steps: [*stage, {<<: *hello, params: {in: $chat, by: bob, forged: true}}, *empty]

  - id: row-cannot-stand-in-for-its-source
    title: A row for an event that the user may not read gives no notification
    <<: *sdk
    covers: [AK-NOTIF-07, AK-NOTIF-16, AK-QUERY-02]
    steps:
      - *stage
      - {control: circle, params: {in: $team, members: [bob, carol]}, save: inner}
      - {control: strand, params: {in: $inner}, save: chat}
      - *hello
      - *its_id
      - *inject_row
      - *empty

  - id: rules-outrank-a-cached-row
    title: A row for a muted Strand or from a blocked sender gives no notification
    <<: *sdk
    table: {muted: {rules: {user: alice, muted: [$chat]}}, blocked: {rules: {user: alice, blocked: [bob]}}}
    covers: [AK-NOTIF-16]
    steps: [*stage, *hello, *its_id, {control: rules, params: $rules}, *inject_row, *empty]

  - id: lost-source-clears-the-preview
    title: After a redaction or a removal no preview is left, and an archive entry does not bring it back
    <<: *sdk
    table:
      redacted: {control: redact, params: {post: $hello}}
      removed: {control: remove, params: {in: $team, user: alice}}
    covers: [AK-NOTIF-10]
    steps:
      - *stage
      - *hello
      - *its_id
      - {as: phone, call: notifications.dispose, params: {id: $id, state: archived}}
      - {<<: *query, expect: {$mentions: secret}}
      - {control: $control, params: $params}
      - *inject_row
      - {<<: *query, expect: {$not: {$mentions: secret}}}

  - id: inbox-entry-names-its-own-id
    title: An inbox entry is written under its own id, and one whose value names another is ignored
    <<: *sdk
    covers: [AK-NOTIF-12]
    steps:
      - *stage
      - *hello
      - *its_id
      - as: laptop
        store: ak.notifications.inbox.$id
        value: {notification_id: "ak:notification:01964137-0000-7000-8000-000000000001", state: dismissed, updated_hlc: 000000000001-0000-00000000, origin_device_id: $laptop.device_id}
      - {<<: *query, expect: {notifications: [{state: unread}]}}
      - {as: phone, call: notifications.dispose, params: {id: $id, state: archived}}
      - {as: phone, frame: {request: account_data.resource.replace}, expect: {account_data_key: ak.notifications.inbox.$id, plaintext: {notification_id: $id}}}

  - id: inbox-entry-holds-only-a-disposition
    title: An inbox entry that says read or unread, or lacks its HLC or its device, changes no notification
    <<: *sdk
    covers: [AK-DATA-04]
    table:
      read: {entry: {<<: &entry {notification_id: $id, state: dismissed, updated_hlc: ffffffffffff-0000-00000000, origin_device_id: $laptop.device_id}, state: read}}
      unread: {entry: {<<: *entry, state: unread}}
      no-hlc: {entry: {<<: *entry, updated_hlc: {$absent: true}}}
      no-device: {entry: {<<: *entry, origin_device_id: {$absent: true}}}
    steps:
      - *stage
      - *hello
      - *its_id
      - {as: laptop, store: ak.notifications.inbox.$id, value: $entry}
      - {<<: *query, expect: {notifications: [{state: unread}]}}
      - {as: laptop, advance: $hello}
      - {<<: *query, expect: {notifications: [{state: read}]}}

  - id: inbox-entry-names-its-hlc-and-device
    title: A client writes an inbox entry with its HLC and its device, and never writes `read` there
    <<: *sdk
    covers: [AK-DATA-04]
    steps:
      - *stage
      - *hello
      - *its_id
      - {as: phone, call: notifications.dispose, params: {id: $id, state: read}, either: true}
      - {as: phone, call: notifications.dispose, params: {id: $id, state: dismissed}}
      - as: phone
        frame: {request: account_data.resource.replace}
        expect: {plaintext: {state: dismissed, updated_hlc: {$type: string}, origin_device_id: $phone.device_id}}

  - id: conflict-is-read-again-and-merged
    title: After a compare-and-set conflict, the entry with the later HLC stands
    <<: *sdk
    table:
      theirs-later: {hlc: ffffffffffff-0000-00000000, stands: dismissed}
      mine-later: {hlc: 000000000001-0000-00000000, stands: archived}
    covers: [AK-NOTIF-13]
    steps:
      - *stage
      - *hello
      - *its_id
      - {as: phone, drop: {event: delta}}
      - {as: laptop, store: ak.notifications.inbox.$id, value: {notification_id: $id, state: dismissed, updated_hlc: $hlc, origin_device_id: $laptop.device_id}}
      - {as: phone, call: notifications.dispose, params: {id: $id, state: archived}}
      - {as: phone, frame: {response: account_data.resource.replace}, expect: {error: {status: 409}}}
      - {<<: *query, expect: {notifications: [{state: $stands}]}}

  - id: dismissing-is-not-reading
    title: Dismissing a notification moves no cursor and changes no unread count
    <<: *sdk
    covers: [AK-NOTIF-13]
    steps:
      - *stage
      - *hello
      - *its_id
      - {as: phone, call: notifications.dispose, params: {id: $id, state: dismissed}}
      - {as: phone, call: read.state, params: $chat.cursor, expect: {event_id: null, unread: 1}}

  - id: state-follows-the-cursor
    title: A notification is read once the cursor has reached its source
    <<: *sdk
    covers: [AK-NOTIF-17]
    steps:
      - *stage
      - *hello
      - {<<: *hello, save: later}
      - {as: laptop, advance: $hello}
      - <<: *query
        expect: {notifications: {$any_order: [{source_event_id: $hello.event_id, state: read}, {source_event_id: $later.event_id, state: unread}]}}
        level: should

  - id: projection-names-its-three-inputs
    title: Each checkpoint of the inbox moves when its input does
    <<: *sdk
    covers: [AK-NOTIF-18]
    steps:
      - *stage
      - {<<: *query, save: before}
      - *hello
      - {as: laptop, advance: $hello}
      - {control: rules, params: {user: alice, blocked: [carol]}}
      - <<: *query
        expect:
          checkpoints:
            read_cursor: {$not: $before.checkpoints.read_cursor}
            notification_rule: {$not: $before.checkpoints.notification_rule}
            source_event: {$not: $before.checkpoints.source_event}

  - id: query-is-local-and-filters
    title: The query needs no Station, always has its list, and filters by state
    <<: *sdk
    covers: [AK-QUERY-01, AK-QUERY-02]
    steps:
      - *stage
      - *empty
      - *hello
      - {as: laptop, advance: $hello}
      - {<<: *hello, save: later}
      - {<<: *query, expect: {notifications: {$length: 2}}}
      - {as: phone, do: drop}
      - {<<: *query, params: {state: unread}, expect: {notifications: [{source_event_id: $later.event_id}]}}

  - id: pages-are-bounded-and-follow-on
    title: A page holds at most `limit`, under the client's own maximum, and next_cursor gives the rest
    <<: *sdk
    covers: [AK-QUERY-03, AK-QUERY-04, AK-QUERY-05]
    steps:
      - *stage
      - {repeat: 3, steps: [*hello]}
      - {<<: *query, params: {limit: 1000000000}, expect: {limit: {$lt: 1000000000}}, save: all, level: should}
      - {<<: *query, params: {limit: 2}, expect: {notifications: [$all.notifications.0, $all.notifications.1]}, save: page}
      - {<<: *query, params: {limit: 2, cursor: $page.next_cursor}, expect: {notifications: [$all.notifications.2]}}
