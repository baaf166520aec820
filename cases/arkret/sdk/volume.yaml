# Backlogs of several pages, many items, and numbers past a digit, a block or a double.
profile: arkret
anchors:
  - &sdk {phase: sdk, devices: {phone: alice, laptop: {user: alice, agent: wire}, owner: {user: bob, agent: wire}, other: {user: carol, agent: wire}}}
  - &stage
    - {control: realm, params: {members: [bob, alice, carol]}, save: team}
    - {control: strand, params: {in: $team}, save: chat}
    - {control: post, params: {in: $chat, by: bob}, save: first}
    - {control: post, params: {in: $chat, by: bob}, save: second}
    - {control: post, params: {in: $chat, by: bob}, save: third}
  - &later {control: advance_clock, params: {ms: 10000}}
  - &sent {control: advance_clock, params: {up_to_ms: 10000}}
  - &state {as: phone, call: read.state, params: $chat.cursor}
  - &readers {as: phone, call: receipts.list, params: $chat.receipt}
  - &alone {<<: *sdk, users: {bob: {}, carol: {}}, devices: {phone: alice, laptop: {user: alice, agent: wire}}}
cases:
  - id: backlog-of-several-pages-is-counted
    title: A backlog of 260 posts is counted whole, from a cursor on a later page, and in order past 99
    <<: *alone
    tags: [cursor, reconnect]
    covers: [AK-UNREAD-01, AK-MERGE-01]
    table: {burst: {leave: [], back: []}, away: {leave: [{as: phone, do: disconnect}], back: [{as: phone, do: connect}]}}
    steps:
      - *stage
      - {as: laptop, advance: $third}
      - $leave
      - {control: post, params: {in: $chat, by: bob, count: 97}, save: hundredth}
      - {control: post, params: {in: $chat, by: bob, count: 163}, save: last}
      - {as: laptop, advance: $hundredth, hlc: 0}
      - $back
      - {<<: *state, expect: {event_id: $hundredth.event_id, target: visible, unread: 163}}
      - {as: phone, call: notifications.query, params: {limit: 1}, expect: {counts: {$optional: {unread: 163}}}}
      - {as: phone, call: read.mark, params: {event_id: $last.event_id}}
      - *sent
      - {<<: *state, expect: {unread: 0}}
      - {as: phone, frame: {response: signal.command.send}, expect: {result: {accepted: true}}}

  - id: baseline-outlasts-its-round
    title: A Realm that comes after catchup_complete is counted, and its policy is known
    <<: *alone
    tags: [cursor, reconnect]
    covers: [AK-UNREAD-01]
    devices: {phone: {user: alice, connected: false}, laptop: {user: alice, agent: wire}}
    steps:
      - {repeat: 16, steps: [{control: realm, params: {members: [alice]}}]}
      - *stage
      - {as: laptop, advance: $first}
      - {as: phone, do: connect}
      - {<<: *state, expect: {target: visible, unread: 2}}
      - {as: phone, call: policy.get, params: {strand_id: $chat.id}, expect: {disclosure: optional}}

  - id: later-page-does-not-undo-own-reading
    title: A catch-up whose cursor names a message on a later page does not replace a further one of the device
    <<: *alone
    tags: [cursor, reconnect]
    covers: [AK-MERGE-02, AK-SYNC-09]
    steps:
      - *stage
      - {control: post, params: {in: $chat, by: bob, count: 110}, save: middle}
      - {control: post, params: {in: $chat, by: bob}, save: last}
      - {as: phone, call: read.view, params: {event_id: $last.event_id}}
      - {as: phone, do: disconnect}
      - {as: laptop, advance: $middle, hlc: 9000000}
      - {as: phone, do: connect}
      - {<<: *state, expect: {event_id: $last.event_id, unread: 0}, level: should}
      - {as: laptop, advance: $last}
      - {<<: *state, expect: {unread: 0}}

  - id: filtered-pages-add-up
    title: The pages of 115 unread notifications among 118 follow on, and the last has no successor
    <<: *alone
    tags: [notification]
    covers: [AK-QUERY-03, AK-QUERY-04]
    steps:
      - *stage
      - {as: laptop, advance: $third}
      - {control: post, params: {in: $chat, by: bob, count: 115}}
      - {as: phone, call: notifications.query, params: {state: unread, limit: 10}, expect: &full {notifications: {$length: 10, $every: {state: unread}}}, save: page}
      - {repeat: 10, steps: [&next {as: phone, call: notifications.query, params: {state: unread, limit: 10, cursor: $page.next_cursor}, expect: *full, save: page}]}
      - {<<: *next, expect: {notifications: {$length: 5}, next_cursor: {$optional: null}}}

  - id: many-scopes-wait-together
    title: Positions in 40 threads that wait together are all written, and are all there after a restart
    <<: *alone
    tags: [cursor, debounce, reconnect]
    covers: [AK-DEBOUNCE-01, AK-SYNC-03, AK-DEBOUNCE-10]
    steps:
      - *stage
      - repeat: 40
        steps:
          - {control: post, params: {in: $chat, by: alice}, save: root}
          - {control: post, params: {in: $chat, by: bob, replies_to: $root}, save: reply}
          - {as: phone, call: read.view, params: {event_id: $reply.event_id}}
      - *sent
      - {as: laptop, call: read_cursor.read.list, expect: {markers: {$length: 40}}}
      - {repeat: 40, steps: [{as: phone, frame: {request: signal.command.send}, level: should}]}
      - {as: phone, do: restart}
      - {as: phone, call: notifications.query, params: {state: unread}, expect: {notifications: {$length: 3}}}

  - id: sequence-outlasts-many-receipts-and-restarts
    title: The sequence rises, and no nonce repeats, through 300 receipts and two restarts
    <<: *sdk
    tags: [receipt, reconnect]
    covers: [AK-RECEIPT-06, AK-SIGNAL-05]
    steps:
      - *stage
      - {control: rate_limit, params: {signals: 1000, window_ms: 1}}
      - {as: owner, submit: receipt_policy, in: $team, payload: {disclosure: required}}
      - {as: owner, do: disconnect}
      - {as: other, do: disconnect}
      - {as: laptop, do: disconnect}
      - {repeat: 300, steps: &visit [{as: phone, call: strand.enter, params: {strand_id: $chat.id}}, {as: phone, call: strand.leave, params: {strand_id: $chat.id}}]}
      - repeat: 2
        steps:
          - {as: phone, do: restart}
          - {control: post, params: {in: $chat, by: bob}, save: fresh}
          - {as: phone, call: read.mark, params: {event_id: $fresh.event_id}}
          - *later
          - {as: phone, frame: {request: signal.command.send, where: {plaintext: {event_id: $fresh.event_id}}}}

  - id: sequences-compare-as-whole-numbers
    title: A greater sequence is taken after any gap, and an equal or a lower one is dropped
    <<: *sdk
    tags: [receipt]
    covers: [AK-SIGNAL-04, AK-RECEIPT-14]
    table:
      digits: {low: "9", high: "10"}
      past-32-bits: {low: "7", high: "4294967296"}
      past-doubles: {low: "9007199254740992", high: "9007199254740993"}
      largest: {low: "9223372036854775807", high: "18446744073709551615"}
    steps:
      - *stage
      - {as: other, receipt: $first, with: {payload_sequence: $low}}
      - {as: other, receipt: $second, with: {payload_sequence: $high}}
      - &at_second {<<: *readers, expect: {readers: [{event_id: $second.event_id}]}, warns_if: {readers: []}}
      - {as: other, receipt: $third, with: {payload_sequence: $low}}
      - {as: other, receipt: $third, with: {payload_sequence: $high}}
      - *at_second

  - id: revisions-compare-as-numbers
    title: The twelfth revision of the preferences replaces the ninth
    <<: *alone
    tags: [preference]
    covers: [AK-DATA-07]
    steps:
      - *stage
      - {as: laptop, store: ak.read_receipt.preferences, value: {}}
      - {repeat: 10, steps: [{as: laptop, store: ak.read_receipt.preferences, revision: $n, value: {default: {send: false}}}]}
      - {as: laptop, store: ak.read_receipt.preferences, revision: 11, value: {default: {display: false}}}
      - {as: phone, call: preferences.get, params: {strand_id: $chat.id}, expect: {send: true, display: false}}
