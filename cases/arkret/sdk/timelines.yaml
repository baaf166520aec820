# Each rule on each kind of timeline: a Strand's track and its threads, in a Realm and in a Circle.
profile: arkret
anchors:
  - &sdk
    phase: sdk
    table: arkret-timelines
    devices: {phone: alice, laptop: {user: alice, agent: wire}, owner: {user: bob, agent: wire}, other: {user: carol, agent: wire}}
  # Alice wrote the messages that threads hang from, so they are not unread.
  - &stage
    - {control: realm, params: {members: [bob, alice, carol]}, save: team}
    - {control: circle, params: {in: $team, members: [bob, alice, carol]}, save: inner}
    - {control: strand, params: {in: $team}, save: chat}
    - {control: strand, params: {in: $inner}, save: plans}
    - {control: post, params: {in: $chat, by: alice}, save: root}
    - {control: post, params: {in: $chat, by: alice, replies_to: $root}, save: branch}
    - {control: post, params: {in: $plans, by: alice}, save: aside}
    - {control: post, params: &here {in: $strand, replies_to: $parent, by: bob}, save: first}
    - {control: post, params: *here, save: second}
    - {control: post, params: *here, save: third}
  - &state {as: phone, call: read.state, params: $first.cursor}
  - &inbox {as: phone, call: notifications.query, params: {state: unread}}
  - &later {control: advance_clock, params: {ms: 10000}}
  - &sent {control: advance_clock, params: {up_to_ms: 10000}}
  - &readers {as: phone, call: receipts.list, params: $first.receipt}
  - &nobody {<<: *readers, expect: {readers: []}}
  - &no_receipt {as: phone, no_frame: {request: signal.command.send}}
  - &read_first [{as: phone, call: read.mark, params: {event_id: $first.event_id}}, *later]
  - &second_is_announced
    - {as: phone, call: read.mark, params: {event_id: $second.event_id}}
    - *later
    - {as: phone, frame: {request: signal.command.send}, expect: {params: {scope_ref: $scope_ref}, plaintext: {event_id: $second.event_id, read_scope: $first.receipt.read_scope}}}
  - &policy {as: owner, submit: receipt_policy, in: $scope}
cases:
  - id: every-count-follows-its-posts
    title: On each timeline the count and the inbox are right after a post is added, edited, redacted or read
    <<: *sdk
    tags: [cursor, notification]
    covers: [AK-UNREAD-01, AK-NOTIF-10, AK-NOTIF-17, AK-SYNC-04, AK-THREAD-01]
    table: [arkret-timelines, {online: {leave: [], back: []}, away: {leave: [{as: phone, do: disconnect}], back: [{as: phone, do: connect}]}}]
    steps:
      - *stage
      - $leave
      - {control: post, params: {<<: *here, by: alice}}
      - {control: post, params: {<<: *here, mentions: [alice]}, save: mention}
      - {control: post, params: {<<: *here, forged: true}}
      - {control: edit, params: {post: $second, text: new}}
      - $back
      - {<<: *state, expect: {event_id: null, unread: 4}}
      - {<<: *inbox, expect: {notifications: {$length: 4}}}
      - $leave
      - {control: redact, params: {post: $second}}
      - {control: redact, params: {post: $mention}}
      - $back
      - {<<: *state, expect: {unread: 2}}
      - {<<: *inbox, expect: {notifications: {$length: 2}}}
      - $leave
      - {as: laptop, advance: $first}
      - {control: edit, params: {post: $first, text: new}}
      - $back
      - {<<: *state, expect: {event_id: $first.event_id, target: visible, unread: 1}}
      - {<<: *inbox, expect: {notifications: [{source_event_id: $third.event_id}]}, level: should}
      - $leave
      - {control: redact, params: {post: $first}}
      - $back
      - {<<: *state, expect: {event_id: $first.event_id, target: redacted, unread: 1}}
      - $leave
      - {control: redact, params: {post: $root}}
      - {control: redact, params: {post: $branch}}
      - {control: redact, params: {post: $aside}}
      - $back
      - {<<: *state, expect: {event_id: $first.event_id, unread: 1}, level: should}

  - id: redacted-target-covers-what-came-before
    title: On each timeline the posts before a cursor stay read when its target is redacted
    <<: *sdk
    tags: [cursor]
    covers: [AK-SYNC-04, AK-UNREAD-01]
    steps:
      - *stage
      - {as: laptop, advance: $second}
      - {control: redact, params: {post: $second}}
      - {<<: *state, expect: {event_id: $second.event_id, target: redacted, unread: 1}}

  - id: every-count-follows-the-rules
    title: On each timeline the count and the inbox are right after a block, a mute and a removal
    <<: *sdk
    tags: [cursor, notification]
    covers: [AK-UNREAD-01, AK-NOTIF-10, AK-NOTIF-16]
    steps:
      - *stage
      - {control: post, params: {<<: *here, by: carol}}
      - {control: rules, params: {user: alice, blocked: [bob]}}
      - {<<: *state, expect: {unread: 1}}
      - {<<: *inbox, expect: {notifications: {$length: 1}}}
      - {control: rules, params: {user: alice, muted: [$strand]}}
      - &none [{<<: *state, expect: {unread: 0}}, {<<: *inbox, expect: {notifications: []}}]
      - {control: rules, params: {user: alice}}
      - {control: remove, params: {in: $scope, user: carol}}
      - {<<: *state, expect: {unread: 4}}
      - {<<: *inbox, expect: {notifications: {$length: 4}}}
      - {control: remove, params: {in: $scope, user: alice}}
      - *none

  - id: every-timeline-only-moves-on
    title: On each timeline a window yields the newest position, and no cursor or indicator goes back
    <<: *sdk
    tags: [cursor, receipt]
    covers: [AK-MERGE-02, AK-DEBOUNCE-01, AK-RECEIPT-14]
    steps:
      - *stage
      - {as: phone, call: read.view, params: {event_id: $first.event_id}}
      - {as: phone, call: read.view, params: {event_id: $second.event_id}}
      - *sent
      - {as: phone, frame: {request: signal.command.send, where: {plaintext: {event_id: $second.event_id}}}, level: should}
      - {as: laptop, call: read_cursor.read.list, expect: {markers: [{read_scope: $first.cursor.read_scope, position: {event_id: $second.event_id}}]}}
      - {as: laptop, advance: $first, hlc: ffffffffffff-0000-00000000, deliver_to: phone}
      - {<<: *state, expect: {event_id: $second.event_id, unread: 1}}
      - {as: other, receipt: $third}
      - {as: other, receipt: $first}
      - {<<: *readers, expect: {readers: [{event_id: $third.event_id}]}, level: should}
      - {<<: *state, expect: {unread: 1}}

  - id: ending-flushes-every-timeline
    title: On each timeline, leaving the Strand and going to the background send the waiting cursor and receipt at once
    <<: *sdk
    tags: [debounce]
    requires: [virtual_clock]
    covers: [AK-DEBOUNCE-03, AK-DEBOUNCE-12]
    table:
      - arkret-timelines
      - leave: {ending: strand.leave, params: {strand_id: $strand_id}}
        background: {ending: app.background, params: {}}
    steps:
      - *stage
      - {as: phone, call: read.view, params: {event_id: $second.event_id}}
      - {as: phone, call: $ending, params: $params}
      - {as: phone, frame: {request: signal.command.send}, expect: {plaintext: {event_id: $second.event_id}}, level: should}
      - {as: phone, frame: {response: read_cursor.command.advance}, expect: {result: {position: {event_id: $second.event_id}}}, level: should}

  - id: preferences-hold-on-every-timeline
    title: The default's, the Realm's and the Strand's flags each stop and hide receipts on each timeline
    <<: *sdk
    tags: [preference]
    covers: [AK-PREF-01, AK-PREF-03, AK-PREF-04, AK-PREF-06, AK-RECEIPT-14]
    table:
      - arkret-timelines
      - default: {stop: {send: false, display: false}}
        realm: {stop: {realm_id: $team.id, send: false, display: false}}
        strand: {stop: {strand_id: $strand_id, send: false, display: false}}
    steps:
      - *stage
      - {as: phone, call: preferences.set, params: $stop}
      - {as: other, receipt: $first}
      - *nobody
      - *read_first
      - *no_receipt
      - {as: laptop, call: read_cursor.read.list, expect: {markers: [{position: {event_id: $first.event_id}}]}}
      - {as: phone, call: preferences.set, params: {strand_id: $strand_id, send: true, display: true}}
      - {as: other, receipt: $second}
      - {<<: *readers, expect: {readers: [{event_id: $second.event_id}]}, level: should}
      - *second_is_announced

  - id: policy-holds-on-every-timeline
    title: On each timeline a disabled, a private and a required policy decide what is sent and shown
    <<: *sdk
    tags: [policy]
    covers: [AK-POLICY-11, AK-POLICY-14, AK-POLICY-15, AK-POLICY-17, AK-RECEIPT-14]
    steps:
      - *stage
      - {control: post, params: {<<: *here, by: alice}, save: mine}
      - {<<: *policy, payload: {disclosure: disabled}}
      - {as: other, receipt: $first}
      - *nobody
      - *read_first
      - *no_receipt
      - {<<: *policy, payload: {visibility: private}}
      - {as: other, receipt: $second}
      - *nobody
      - {as: other, receipt: $mine}
      - {<<: *readers, expect: {readers: [{event_id: $mine.event_id}]}, warns_if: {readers: []}}
      - {as: phone, call: preferences.set, params: {send: false}}
      # The earlier revision does not say whether a Circle alone can require receipts.
      - {<<: *policy, in: $team, payload: {disclosure: required}}
      - {<<: *policy, in: $inner, payload: {disclosure: required}}
      - *second_is_announced

  - id: change-withdraws-on-every-timeline
    title: On each timeline a change of policy withdraws a shown receipt, and stops a waiting one
    <<: *sdk
    tags: [policy]
    requires: [scope_policy]
    covers: [AK-SCOPE-06, AK-RECEIPT-14]
    steps:
      - *stage
      - {as: other, receipt: $first}
      - {<<: *readers, expect: {readers: [{event_id: $first.event_id}]}, warns_if: {readers: []}}
      - {as: phone, call: read.view, params: {event_id: $first.event_id}}
      - {<<: *policy, payload: {disclosure: disabled}}
      - *nobody
      - *later
      - {as: phone, no_frame: {request: signal.command.send, where: {params: {sent_at: {$gt: "2026-01-01T00:00:00.000Z"}}}}}
