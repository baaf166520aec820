# How a client merges the cursors that reach it. With `deliver_to` they bypass the Station's own merge.
profile: arkret
anchors:
  - &sdk
    phase: sdk
    tags: [cursor]
    devices: {phone: alice, laptop: {user: alice, agent: wire}, owner: {user: bob, agent: wire}, other: {user: carol, agent: wire}}
  - &stage
    - {control: realm, params: {members: [bob, alice, carol]}, save: team}
    - {control: strand, params: {in: $team}, save: chat}
    - {control: post, params: {in: $chat, by: bob}, save: first}
    - {control: post, params: {in: $chat, by: bob}, save: second}
    - {control: post, params: {in: $chat, by: bob}, save: third}
  - &circle
    - {control: circle, params: {in: $team, members: [bob, alice]}, save: inner}
    - {control: strand, params: {in: $inner}, save: plans}
    - {control: post, params: {in: $plans, by: bob}, save: aside}
  - &told {as: laptop, deliver_to: phone}
  - &state {as: phone, call: read.state, params: $chat.cursor}
  - &in_the_realm {as: phone, call: read.state, params: $team.cursor}
  - &three_devices {phone: alice, laptop: {user: alice, agent: wire}, tablet: {user: alice, agent: wire}}
  - &reply {control: post, params: {in: $chat, by: bob, replies_to: $first}, save: reply}
cases:
  - id: client-merges-in-any-order
    title: On one stream the furthest of three cursors wins in every arrival order, against the HLCs
    <<: *sdk
    table: arrival-orders
    covers: [AK-MERGE-01, AK-MERGE-02]
    steps:
      - *stage
      - {<<: *told, advance: $a.post, hlc: $a.hlc}
      - {<<: *told, advance: $b.post, hlc: $b.hlc}
      - {<<: *told, advance: $c.post, hlc: $c.hlc}
      - {<<: *state, expect: {event_id: $third.event_id, unread: 0}}

  - id: client-compares-streams-by-hlc
    title: Between two streams the greater HLC wins, in either order, whatever the positions
    <<: *sdk
    table:
      winner-first: {a: {post: $aside, hlc: 9}, b: {post: $third, hlc: 5}}
      winner-last: {a: {post: $third, hlc: 5}, b: {post: $aside, hlc: 9}}
    covers: [AK-MERGE-03]
    steps:
      - *stage
      - *circle
      - {<<: *told, advance: $a.post, hlc: $a.hlc, at: $team.cursor}
      - {<<: *told, advance: $b.post, hlc: $b.hlc, at: $team.cursor}
      - {<<: *in_the_realm, expect: {event_id: $aside.event_id}}

  - id: client-keeps-the-later-hlc-of-one-event
    title: Of two cursors on one event the greater HLC is kept, which a cursor on another stream then shows
    <<: *sdk
    table: {rising: {a: 1, b: 9}, falling: {a: 9, b: 1}}
    covers: [AK-MERGE-04]
    steps:
      - *stage
      - *circle
      - {<<: *told, advance: $first, hlc: $a, at: $team.cursor}
      - {<<: *told, advance: $first, hlc: $b, at: $team.cursor}
      - {<<: *told, advance: $aside, hlc: 5, at: $team.cursor}
      - {<<: *in_the_realm, expect: {event_id: $first.event_id}}

  - id: client-breaks-a-tie-by-device
    title: With equal HLCs on two streams the greater device id wins, in either order
    <<: *sdk
    users: {bob: {}, carol: {}}
    devices: *three_devices
    table:
      winner-first: {a: {by: tablet, post: $aside}, b: {by: laptop, post: $third}}
      winner-last: {a: {by: laptop, post: $third}, b: {by: tablet, post: $aside}}
    covers: [AK-MERGE-05]
    steps:
      - *stage
      - *circle
      - {<<: *told, as: $a.by, advance: $a.post, hlc: 5, at: $team.cursor}
      - {<<: *told, as: $b.by, advance: $b.post, hlc: 5, at: $team.cursor}
      - {<<: *in_the_realm, expect: {event_id: $aside.event_id}}

  - id: client-keeps-scopes-apart
    title: A cursor for one Strand leaves another Strand's where it was
    <<: *sdk
    covers: [AK-CURSOR-05]
    steps:
      - *stage
      - {control: strand, params: {in: $team}, save: news}
      - {control: post, params: {in: $news, by: bob}, save: item}
      - {as: laptop, advance: $first}
      - {as: laptop, advance: $item}
      - {<<: *state, expect: {event_id: $first.event_id, unread: 2}}

  - id: missing-target-keeps-the-cursor
    title: A cursor at an event that the device lacks is kept as target_missing, and no count comes back
    <<: *sdk
    covers: [AK-SYNC-04]
    steps:
      - *stage
      - {as: laptop, advance: $second}
      - {as: phone, drop: {event: delta}}
      - {control: post, params: {in: $chat, by: bob}, save: unseen}
      - {as: laptop, advance: $unseen}
      - {<<: *state, expect: {event_id: $unseen.event_id, target: target_missing, unread: {$lte: 1}}}

  - id: redacted-target-keeps-the-cursor
    title: A cursor at a redacted event is kept as redacted, and does not fall back
    <<: *sdk
    covers: [AK-SYNC-04]
    steps:
      - *stage
      - {as: laptop, advance: $first}
      - {as: laptop, advance: $third}
      - {control: redact, params: {post: $third}}
      - {<<: *state, expect: {event_id: $third.event_id, target: redacted, unread: 0}}

  - id: final-position-is-enough
    title: A device that was away accepts the final cursor without those in between
    <<: *sdk
    tags: [cursor, reconnect]
    covers: [AK-SYNC-06]
    steps:
      - *stage
      - {as: laptop, advance: $first}
      - {<<: *state, expect: {unread: 2}}
      - {as: phone, do: disconnect}
      - {as: laptop, advance: $second}
      - {as: laptop, advance: $third}
      - {as: phone, do: connect}
      - {<<: *state, expect: {event_id: $third.event_id, unread: 0}}

  - id: reading-a-reply-moves-only-its-thread
    title: Reading a reply moves the cursor and the receipt of its thread, named by the root, and not the Strand's
    <<: *sdk
    tags: [cursor, receipt, thread]
    covers: [AK-THREAD-01, AK-THREAD-03]
    steps:
      - *stage
      - *reply
      - {control: post, params: {in: $chat, by: bob, replies_to: $reply}, save: deeper}
      - {as: phone, call: read.mark, params: {event_id: $deeper.event_id}}
      - {control: advance_clock, params: {up_to_ms: 10000}}
      - as: laptop
        call: read_cursor.read.list
        expect: {markers: [{read_scope: {$exact: {kind: thread, container_ref: $first.message_id}}}]}
      - as: phone
        frame: {request: signal.command.send}
        expect: {plaintext: {read_scope: {$exact: {kind: thread, object_ref: $first.message_id}}}}
      - {<<: *state, expect: {event_id: null, unread: 3}}

  - id: reading-the-strand-leaves-its-threads
    title: Reading past a reply on the Strand's own timeline leaves the thread unread
    <<: *sdk
    tags: [cursor, receipt, thread]
    covers: [AK-THREAD-02]
    steps:
      - *stage
      - *reply
      - {control: post, params: {in: $chat, by: bob}, save: fourth}
      - {as: phone, call: read.mark, params: {event_id: $fourth.event_id}}
      - {as: phone, call: read.state, params: $reply.cursor, expect: {event_id: null, unread: 1}}
      - {as: other, receipt: $fourth}
      - {as: phone, call: receipts.list, params: $reply.receipt, expect: {readers: []}}

  - id: thread-receipt-moves-only-its-thread
    title: Another actor's receipt for a reply shows in the thread, and not on the Strand
    <<: *sdk
    tags: [receipt, thread]
    covers: [AK-THREAD-01, AK-RECEIPT-14]
    steps:
      - *stage
      - *reply
      - {as: other, receipt: $reply}
      - {as: phone, call: receipts.list, params: $chat.receipt, expect: {readers: []}}
      - {as: phone, call: receipts.list, params: $reply.receipt, expect: {readers: [{event_id: $reply.event_id}]}, warns_if: {readers: []}}

  - id: receipt-with-a-cursors-scope-is-invalid
    title: A receipt whose read scope is of a kind that only cursors have, or says `track`, is not shown
    <<: *sdk
    tags: [receipt]
    table:
      space: {read_scope: {kind: space, object_ref: $chat.id}}
      track: {read_scope: {kind: strand, object_ref: $chat.id, track: discussion}}
    covers: [AK-THREAD-04, AK-CURSOR-08]
    steps:
      - *stage
      - {as: other, receipt: $first, with: {read_scope: $read_scope}}
      - {as: phone, call: receipts.list, params: $chat.receipt, expect: {readers: []}}

  - id: unread-counts-what-would-notify
    title: The unread count is the messages after the cursor, less the user's own and those of blocked senders
    <<: *sdk
    covers: [AK-UNREAD-01]
    steps:
      - *stage
      - {control: rules, params: {user: alice, blocked: [carol]}}
      - {control: post, params: {in: $chat, by: carol}}
      - {control: post, params: {in: $chat, by: alice}}
      - {<<: *state, expect: {unread: 3}}
      - {as: laptop, advance: $first}
      - {<<: *state, expect: {unread: 2}}

  - id: stale-count-is-not-believed
    title: A count from the Station whose checkpoints are behind does not replace the client's own
    <<: *sdk
    covers: [AK-UNREAD-05]
    steps:
      - *stage
      - {as: phone, frame: {event: delta, where: {params: {$mentions: $second.event_id}}}, save: old}
      - {as: laptop, advance: $third}
      - {as: phone, inject: delta, params: {realms: $old.params.realms}}
      - {<<: *state, expect: {unread: 0}}
      - {as: phone, call: notifications.query, expect: {counts: {$optional: {unread: 0}}}}
