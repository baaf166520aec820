# What a client knows and does after it heard nothing for a while.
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
  - &sdk {phase: sdk, tags: [reconnect], devices: {phone: alice, laptop: {user: alice, agent: wire}, owner: {user: bob, agent: wire}, other: {user: carol, agent: wire}}}
  - &interrupted {<<: *sdk, table: arkret-interruptions, requires: $needs}
  - &later {control: advance_clock, params: {ms: 10000}}
  - &sent {control: advance_clock, params: {up_to_ms: 10000}}
  - &state {as: phone, call: read.state, params: $chat.cursor}
  - &carol_at_second {as: phone, call: receipts.list, params: $chat.receipt, expect: {readers: [{actor_id: $carol.actor_id, event_id: $second.event_id}]}}
cases:
  - id: counts-are-whole-after-an-interruption
    title: Posts, redactions, cursors and memberships that changed meanwhile all reach the counts, and later ones too
    <<: *interrupted
    covers: [AK-SYNC-03, AK-UNREAD-01, AK-NOTIF-10, AK-STREAM-01]
    steps:
      - *stage
      - *circle
      - {as: laptop, advance: $first}
      - $leave
      - *club
      - {control: post, params: {in: $lounge, by: bob}}
      - {control: post, params: {in: $chat, by: bob, count: 2}, save: last}
      - {control: redact, params: {post: $third}}
      - {control: remove, params: {in: $inner, user: alice}}
      - {as: laptop, advance: $second}
      - {as: laptop, advance: $joke}
      - $back
      - {<<: *state, expect: {event_id: $second.event_id, target: visible, unread: 2}}
      - {<<: *state, params: $lounge.cursor, expect: {event_id: $joke.event_id, unread: 1}}
      - {<<: *state, params: $plans.cursor, expect: {unread: 0}}
      - {as: phone, call: notifications.query, expect: {notifications: {$length: 6}, counts: {$optional: {unread: 3}}}}
      - {as: laptop, advance: $last}
      - {<<: *state, expect: {unread: 0}}

  - id: settings-are-whole-after-an-interruption
    title: Preferences, dispositions and a policy that changed meanwhile hold, and the next write builds on them
    <<: *interrupted
    covers: [AK-PREF-02, AK-NOTIF-13, AK-POLICY-14, AK-STREAM-01]
    steps:
      - *stage
      - {as: phone, call: notifications.query, save: inbox}
      - {as: phone, call: notifications.dispose, params: {id: $inbox.notifications.0.id, state: archived}}
      - {as: phone, call: preferences.set, params: {send: false}}
      - {as: owner, submit: receipt_policy, in: $team, payload: {disclosure: required}}
      - $leave
      - {as: laptop, store: ak.read_receipt.preferences, revision: 1, value: {default: {send: true}}}
      - {as: laptop, store: ak.read_receipt.preferences, revision: 2, value: {default: {display: false}}}
      - as: laptop
        store: ak.notifications.inbox.$inbox.notifications.1.id
        value: {notification_id: $inbox.notifications.1.id, state: dismissed, updated_hlc: 019b76daa800-0000-00000000, origin_device_id: $laptop.device_id}
      - {as: owner, submit: receipt_policy, in: $team, payload: {disclosure: disabled}}
      - $back
      - {as: phone, call: preferences.get, params: {strand_id: $chat.id}, expect: {display: false}}
      - {as: phone, call: policy.get, params: {strand_id: $chat.id}, expect: {disclosure: disabled}}
      - {as: phone, call: notifications.query, expect: {notifications: {$any_order: [{state: archived}, {state: dismissed}, {state: unread}]}}}
      - {as: phone, call: read.mark, params: {event_id: $third.event_id}}
      - *later
      - {as: phone, no_frame: {request: signal.command.send}}
      - {as: phone, call: preferences.set, params: {realm_id: $team.id, send: false}}
      - {as: phone, call: preferences.get, params: {strand_id: $chat.id}, expect: {send: false, display: false}}

  - id: receipts-go-on-after-an-interruption
    title: Afterwards receipts are sent with a greater sequence and a new nonce, and those of others are shown
    <<: *interrupted
    covers: [AK-RECEIPT-06, AK-RECEIPT-14, AK-SIGNAL-05, AK-STREAM-03, AK-STREAM-01]
    steps:
      - *stage
      - *circle
      - {as: phone, call: read.mark, params: {event_id: $first.event_id}}
      - {as: phone, call: read.mark, params: {event_id: $aside.event_id}}
      - *sent
      - {as: other, receipt: $first}
      - $leave
      - {control: post, params: {in: $plans, by: bob}, save: more}
      - $back
      - {as: other, receipt: $second}
      - {<<: *carol_at_second, level: should}
      - {as: phone, call: read.mark, params: {event_id: $second.event_id}}
      - {as: phone, call: read.mark, params: {event_id: $more.event_id}}
      - *sent
      - {repeat: 4, steps: [{as: phone, frame: {response: signal.command.send}, expect: {result: {accepted: true}}}]}

  - id: stale-receipt-stays-stale-after-a-reconnect
    title: A reconnect does not make an old sequence number new
    <<: *sdk
    covers: [AK-SIGNAL-04, AK-RECEIPT-14]
    steps:
      - *stage
      - {as: other, receipt: $second, with: {payload_sequence: 7}}
      - {<<: *carol_at_second, warns_if: {readers: []}}
      - {as: phone, do: disconnect}
      - {as: phone, do: connect}
      - {as: other, receipt: $third, with: {payload_sequence: 7}}
      - {<<: *carol_at_second, expect: {readers: {$every: {event_id: $second.event_id}}}}
