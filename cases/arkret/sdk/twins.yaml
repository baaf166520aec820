# Each key against its near twins, and each list with a second item.
profile: arkret
anchors:
  - &stage
    - {control: realm, params: {members: [bob, alice, carol]}, save: team}
    - {control: strand, params: {in: $team}, save: chat}
    - {control: post, params: {in: $chat, by: bob}, save: first}
    - {control: post, params: {in: $chat, by: bob}, save: second}
    - {control: post, params: {in: $chat, by: bob}, save: third}
  - &circle
    - {control: circle, params: {in: $team, members: [bob, alice, carol]}, save: inner}
    - {control: strand, params: {in: $inner}, save: plans}
    - {control: post, params: {in: $plans, by: bob}, save: aside}
  - &club
    - {control: realm, params: {members: [bob, alice, carol]}, save: club}
    - {control: strand, params: {in: $club}, save: lounge}
    - {control: post, params: {in: $lounge, by: bob}, save: joke}
  - &news
    - {control: strand, params: {in: $team}, save: news}
    - {control: post, params: {in: $news, by: bob}, save: item}
  - &sdk {phase: sdk, tags: [cursor], devices: {phone: alice, laptop: {user: alice, agent: wire}, owner: {user: bob, agent: wire}, other: {user: carol, agent: wire}}}
  - &receipts {<<: *sdk, tags: [receipt]}
  - &later {control: advance_clock, params: {ms: 10000}}
  - &state {as: phone, call: read.state, params: $chat.cursor}
  - &readers {as: phone, call: receipts.list, params: $chat.receipt}
  - &flags {as: phone, call: preferences.get, params: {strand_id: $chat.id}}
  - &no_receipt {as: phone, no_frame: {request: signal.command.send}}
  - &threads
    - {control: post, params: {in: $chat, by: bob, replies_to: $first}, save: reply}
    - {control: post, params: {in: $chat, by: bob, replies_to: $second}, save: retort}
cases:
  - id: twin-read-scopes-have-their-own-cursors
    title: Two tracks, two threads and two Realms each keep their own cursor and count
    <<: *sdk
    covers: [AK-CURSOR-05, AK-THREAD-01]
    steps:
      - *stage
      - *club
      - *threads
      - {as: laptop, advance: $first}
      - {as: laptop, advance: $first, at: $team.cursor}
      - {as: laptop, advance: $joke, at: $club.cursor}
      - {<<: *state, expect: {unread: 2}}
      - {as: laptop, advance: $retort}
      - {as: laptop, advance: $third, with: {read_scope: {kind: strand, container_ref: $chat.id, track_name: notes}}}
      - {<<: *state, expect: {event_id: $first.event_id, unread: 2}}
      - {<<: *state, params: $reply.cursor, expect: {event_id: null, unread: 1}}
      - {<<: *state, params: $retort.cursor, expect: {event_id: $retort.event_id, unread: 0}}
      - {<<: *state, params: $team.cursor, expect: {event_id: $first.event_id}}
      - {<<: *state, params: $club.cursor, expect: {event_id: $joke.event_id}}

  - id: flush-sends-every-scope
    title: Going to the background sends the cursor and the receipt of each Strand, thread, Circle and Realm
    <<: *sdk
    covers: [AK-DEBOUNCE-01, AK-DEBOUNCE-12, AK-SIGNAL-03, AK-DEBOUNCE-10]
    steps:
      - *stage
      - *circle
      - *club
      - *threads
      - {control: post, params: {in: $chat, by: bob, replies_to: $reply}, save: deeper}
      - {control: post, params: {in: $chat, by: bob, replies_to: $deeper}, save: deepest}
      - {as: phone, call: read.view, params: {event_id: $third.event_id}}
      - {as: phone, call: read.view, params: {event_id: $deepest.event_id}}
      - {as: phone, call: read.view, params: {event_id: $retort.event_id}}
      - {as: phone, call: read.view, params: {event_id: $aside.event_id}}
      - {as: phone, call: read.view, params: {event_id: $joke.event_id}}
      - {as: phone, call: app.background}
      - {as: laptop, call: read_cursor.read.list, expect: {markers: {$length: 5}}, level: should}
      - {repeat: 5, steps: [{as: owner, frame: {event: signal}, level: should}]}
      - *later
      - {as: laptop, call: read_cursor.read.list, expect: {markers: {$any_order: [$chat.cursor, $reply.cursor, $retort.cursor, $plans.cursor, $lounge.cursor]}}}

  - id: position-on-another-stream-reads-nothing
    title: A cursor whose position is on another stream does not read a Circle's messages by their numbers
    <<: *sdk
    covers: [AK-MERGE-03]
    steps: [*stage, *circle, {as: laptop, advance: $third, at: $plans.cursor}, {<<: *state, params: $plans.cursor, expect: {event_id: $third.event_id, unread: 1}}]

  - id: every-part-of-an-hlc-counts
    title: HLCs that differ only in the counter or the node, or as hexadecimal, decide between two streams
    <<: *sdk
    covers: [AK-MERGE-03]
    table:
      - counter: {low: 019b76daa800-0009-ffffffff, high: 019b76daa800-000a-00000000}
        node: {low: 019b76daa800-0001-00000001, high: 019b76daa800-0001-00000002}
        time: {low: 7fffffffffff-ffff-ffffffff, high: 800000000000-0000-00000000}
      - rising: {both: [&low {as: laptop, advance: $third, hlc: $low, at: $team.cursor, deliver_to: phone}, &high {<<: *low, advance: $aside, hlc: $high}]}
        falling: {both: [*high, *low]}
    steps: [*stage, *circle, $both, {<<: *state, params: $team.cursor, expect: {event_id: $aside.event_id}}]

  - id: each-reader-has-one-indicator
    title: Two readers each have an indicator, a reader's devices share one, and the user has none
    <<: *receipts
    devices: {phone: alice, laptop: {user: alice, agent: wire}, owner: {user: bob, agent: wire}, other: {user: carol, agent: wire}, spare: {user: carol, agent: wire}}
    covers: [AK-RECEIPT-14, AK-SIGNAL-04, AK-DEBOUNCE-08]
    steps:
      - *stage
      - {as: other, receipt: $first, with: {payload_sequence: 50}}
      - {as: spare, receipt: $third, with: {payload_sequence: 1}}
      - {as: other, receipt: $second, with: {payload_sequence: 51}}
      - {as: owner, receipt: $first, with: {payload_sequence: 1}}
      - {<<: *readers, expect: &two {readers: {$any_order: [{actor_id: $bob.actor_id, event_id: $first.event_id}, {actor_id: $carol.actor_id, event_id: $third.event_id}]}}, warns_if: {readers: []}}
      - {as: laptop, receipt: $third}
      - {<<: *readers, expect: *two, level: should}

  - id: each-scope-has-its-own-sequence
    title: A reader's sequence is per scope, and their indicator per Strand and thread
    <<: *receipts
    covers: [AK-SIGNAL-04, AK-THREAD-01, AK-RECEIPT-14]
    steps:
      - *stage
      - *circle
      - *club
      - *news
      - *threads
      - {as: other, receipt: $item, with: {payload_sequence: 50}}
      - {as: other, receipt: $retort, with: {payload_sequence: 51}}
      - {as: other, receipt: $first, with: {payload_sequence: 52}}
      - {as: other, receipt: $aside, with: {payload_sequence: 2}}
      - {as: other, receipt: $joke, with: {payload_sequence: 0}}
      - {<<: *readers, expect: {readers: [{event_id: $first.event_id}]}, warns_if: {readers: []}}
      - {<<: *readers, params: $news.receipt, expect: {readers: [{event_id: $item.event_id}]}}
      - {<<: *readers, params: $reply.receipt, expect: {readers: []}}
      - {<<: *readers, params: $plans.receipt, expect: {readers: [{event_id: $aside.event_id}]}}
      - {<<: *readers, params: $lounge.receipt, expect: {readers: [{event_id: $joke.event_id}]}}

  - id: receipt-scope-holds-its-message
    title: A receipt for all tracks shows on its message's track, and one under another Strand shows nowhere
    <<: *receipts
    covers: [AK-RECEIPT-14, AK-THREAD-04]
    steps:
      - *stage
      - *news
      - {as: other, receipt: $third, with: {read_scope: $news.receipt.read_scope}}
      - {<<: *readers, expect: {readers: []}}
      - {<<: *readers, params: $news.receipt, expect: {readers: []}, level: should}
      - {as: other, receipt: $second, with: {read_scope: {kind: strand, object_ref: $chat.id, track_scope: all}}}
      - {<<: *readers, expect: {readers: [{event_id: $second.event_id}]}, level: should}

  - id: indicators-outlast-other-changes
    title: Posts, a cursor and a change elsewhere leave an indicator, and losing the Circle takes it away
    <<: *receipts
    covers: [AK-RECEIPT-14, AK-POLICY-18]
    steps:
      - *stage
      - *circle
      - {as: other, receipt: $first}
      - {as: other, receipt: $aside}
      - {control: post, params: {in: $chat, by: bob}}
      - {as: laptop, advance: $third}
      - {control: remove, params: {in: $inner, user: alice}}
      - {<<: *readers, expect: {readers: [{event_id: $first.event_id}]}, level: should}
      - {<<: *readers, params: $plans.receipt, expect: {readers: []}}

  - id: new-epoch-replaces-the-old
    title: After a new epoch the client seals with it, also a waiting receipt, and drops one of the old epoch
    <<: *receipts
    covers: [AK-SIGNAL-05, AK-RECEIPT-09, AK-RECEIPT-14]
    steps:
      - *stage
      - {as: other, receipt: $first}
      - {as: phone, call: read.mark, params: {event_id: $first.event_id}}
      - *later
      - {as: phone, hold: {event: signal}, name: slow}
      - {as: other, receipt: $third}
      - {as: phone, call: read.view, params: {event_id: $second.event_id}}
      - {control: new_epoch, params: {in: $team}}
      - {release: slow}
      - {<<: *readers, expect: {readers: {$every: {event_id: $first.event_id}}}}
      - {as: other, receipt: $second}
      - {<<: *readers, expect: {readers: [{event_id: $second.event_id}]}, warns_if: {readers: []}}
      - *later
      - {as: phone, frame: {request: signal.command.send, where: {plaintext: {event_id: $second.event_id}}}, expect: {params: {encrypted_payload: {epoch: "2"}}}}

  - id: preferences-of-twins-stay-apart
    title: Each Strand and Realm keeps its own flags, a Realm's reach its Circles, and one flag leaves the other
    <<: *sdk
    tags: [preference]
    covers: [AK-PREF-01, AK-PREF-03]
    steps:
      - *stage
      - *circle
      - *club
      - *news
      - {as: phone, call: preferences.set, params: {realm_id: $team.id, send: false}}
      - {as: phone, call: preferences.set, params: {realm_id: $club.id, display: false}}
      - {as: phone, call: preferences.set, params: {strand_id: $chat.id, send: true}}
      - {as: phone, call: preferences.set, params: {strand_id: $chat.id, display: false}}
      - {as: phone, call: preferences.set, params: {strand_id: $news.id, display: true}}
      - {<<: *flags, expect: {send: true, display: false}}
      - {<<: *flags, params: {strand_id: $news.id}, expect: {send: false, display: true}}
      - {<<: *flags, params: {strand_id: $plans.id}, expect: {send: false, display: true}}
      - {<<: *flags, params: {strand_id: $lounge.id}, expect: {send: true, display: false}}
      - {as: phone, call: read.mark, params: {event_id: $item.event_id}}
      - {as: phone, call: read.mark, params: {event_id: $aside.event_id}}
      - {as: phone, call: read.mark, params: {event_id: $first.event_id}}
      - *later
      - {as: phone, frame: {request: signal.command.send}, expect: {plaintext: {event_id: $first.event_id}}}
      - *no_receipt

  - id: hidden-receipts-are-kept
    title: display=false hides one Strand's indicators, which are up to date when it is lifted
    <<: *sdk
    tags: [preference]
    covers: [AK-PREF-06, AK-RECEIPT-14, AK-PREF-02]
    steps:
      - *stage
      - *news
      - {as: other, receipt: $first}
      - {as: phone, call: preferences.set, params: {strand_id: $chat.id, display: false}}
      - {<<: *readers, expect: {readers: []}}
      - {as: other, receipt: $second}
      - {as: other, receipt: $item}
      - &other_strand_shows {<<: *readers, params: $news.receipt, expect: {readers: {$length: 1}}, warns_if: {readers: []}}
      - {as: laptop, store: ak.read_receipt.preferences, revision: 1, value: null}
      - *other_strand_shows
      - {<<: *readers, expect: {readers: [{event_id: $second.event_id}]}}

  - id: private-reading-stays-private
    title: What was read while receipts were off, or in a scope that the user then left, is never announced
    <<: *sdk
    tags: [preference]
    covers: [AK-CURSOR-10]
    table:
      turned-on: {before: [{as: phone, call: preferences.set, params: {send: false}}], after: {as: phone, call: preferences.set, params: {send: true}}}
      removed: {before: [], after: {control: remove, params: {in: $team, user: alice}}}
    steps:
      - *stage
      - $before
      - {as: phone, call: read.view, params: {event_id: $first.event_id}}
      - $after
      - *later
      - {as: phone, no_frame: {request: signal.command.send, where: {params: {sent_at: {$gt: "2026-01-01T00:00:00.000Z"}}}}, level: should}

  - id: entering-covers-its-own-track
    title: Entering sends a receipt only where required, for that Strand's head, and leaves the count
    <<: *sdk
    tags: [policy]
    covers: [AK-POLICY-13, AK-CURSOR-10]
    steps:
      - *stage
      - *club
      - *news
      - *threads
      - {as: owner, submit: receipt_policy, in: $team, payload: {disclosure: required}}
      - {as: phone, call: strand.enter, params: {strand_id: $lounge.id}, expect: {locked: false}}
      - {as: phone, call: preferences.set, params: {realm_id: $club.id, send: false}}
      - {as: phone, call: preferences.set, params: {realm_id: $club.id, send: true}}
      - {as: phone, call: strand.enter, params: {strand_id: $lounge.id}}
      - {as: phone, call: preferences.set, params: {strand_id: $chat.id, send: true}}
      - {as: laptop, advance: $third}
      - {as: phone, call: strand.enter, params: {strand_id: $chat.id}}
      - *later
      - {as: phone, frame: {request: signal.command.send}, expect: {plaintext: {event_id: $third.event_id}}, level: should}
      - {<<: *no_receipt, level: should}
      - {<<: *state, params: $lounge.cursor, expect: {unread: 1}, level: should}

  - id: kind-is-the-users-own
    title: Only the user's own account makes a mention or a reply, wherever it stands, and a mention outranks a reply
    <<: *sdk
    tags: [notification]
    covers: [AK-NOTIF-15, AK-NOTIF-04]
    steps:
      - {control: realm, params: {members: [bob, alice, carol]}, save: team}
      - {control: strand, params: {in: $team}, save: chat}
      - {control: post, params: {in: $chat, by: alice}, save: mine}
      - *later
      - {control: post, params: {in: $chat, by: bob, mentions: [carol], text: "Zoë 👋 「你好」"}, save: hers}
      - {control: post, params: {in: $chat, by: bob, mentions: [carol, alice, bob]}, save: middle}
      - control: post
        params: {in: $chat, by: bob, content: {mentions: [{kind: mention, subject_account_id: {principal_id: $alice.principal_id, station_id: "ak:did_core:web:other.test"}}]}}
        save: namesake
      - {control: post, params: {in: $chat, by: bob, replies_to: $mine, mentions: [alice]}, save: both}
      - {control: post, params: {in: $chat, by: carol, replies_to: $both}, save: onward}
      - *later
      - as: phone
        call: notifications.query
        expect:
          notifications:
            $any_order:
              - source_event_id: $hers.event_id
                notification_kind: message
                created_at: "2026-01-01T00:00:10.000Z"
                strand_id: {$optional: $chat.id}
                preview: {$optional: {$mentions: "Zoë 👋 「你好」"}}
              - {source_event_id: $middle.event_id, notification_kind: mention}
              - {source_event_id: $namesake.event_id, notification_kind: message}
              - {source_event_id: $both.event_id, notification_kind: mention}
              - {source_event_id: $onward.event_id, notification_kind: message}

  - id: each-input-moves-its-checkpoint
    title: A second cursor, either kind of rule and a redaction each move their checkpoint
    <<: *sdk
    tags: [notification]
    covers: [AK-NOTIF-18]
    steps:
      - *stage
      - {as: laptop, advance: $first}
      - &before {as: phone, call: notifications.query, save: before}
      - {as: laptop, advance: $second}
      - {<<: *before, expect: {checkpoints: {read_cursor: {$not: $before.checkpoints.read_cursor}}}}
      - {as: laptop, store: ak.push_rules, value: {rules: []}}
      - &moved {<<: *before, expect: {checkpoints: {notification_rule: {$not: $before.checkpoints.notification_rule}}}}
      - {as: laptop, store: ak.account.blocklist, value: {entries: []}}
      - *moved
      - {control: redact, params: {post: $first}}
      - {<<: *before, expect: {checkpoints: {source_event: {$not: $before.checkpoints.source_event}}}}

  - id: limited-windows-take-nothing-away
    title: A checkpoint, a delta with few sections, a limited list of streams and a limited window each leave the counts
    <<: *sdk
    covers: [AK-STREAM-04]
    steps:
      - *stage
      - *circle
      - {as: phone, inject: delta, params: {kind: checkpoint}}
      - {as: phone, inject: delta, in: $team, params: {committed_events: []}}
      - {as: phone, inject: delta, in: $team, params: {streams: [], streams_limited: true}}
      - {control: timeline, params: {in: $team}, save: head}
      - as: phone
        inject: delta
        in: $team
        params:
          streams_limited: true
          streams: [{stream_ref: $team.scope_ref, head_commit_ref: $head.checkpoint, next_position: $head.next_position, limited: true, window_limit: 100, complete: true}]
      - {<<: *state, expect: {unread: 3}}
      - {<<: *state, params: $plans.cursor, expect: {unread: 1}}
