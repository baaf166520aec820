# Answers that come late or fail, and pushes that overtake them.
profile: arkret
anchors:
  - &stage
    - {control: realm, params: {members: [bob, alice, carol]}, save: team}
    - {control: strand, params: {in: $team}, save: chat}
    - {control: post, params: {in: $chat, by: bob}, save: first}
    - {control: post, params: {in: $chat, by: bob}, save: second}
    - {control: post, params: {in: $chat, by: bob}, save: third}
  - &news
    - {control: strand, params: {in: $team}, save: news}
    - {control: post, params: {in: $news, by: bob}, save: item}
  - &sdk {phase: sdk, tags: [cursor], devices: {phone: alice, laptop: {user: alice, agent: wire}, owner: {user: bob, agent: wire}, other: {user: carol, agent: wire}}}
  - &data {<<: *sdk, tags: [preference]}
  - &later {control: advance_clock, params: {ms: 10000}}
  - &state {as: phone, call: read.state, params: $chat.cursor}
  - &mark_first {as: phone, call: read.mark, params: {event_id: $first.event_id}}
  - &flags {as: phone, call: preferences.get, params: {strand_id: $chat.id}}
  - &store {as: laptop, store: ak.read_receipt.preferences}
  - &deaf {as: phone, hold: {event: delta}, times: all, name: stall}
  - &invalid {error: {type: "https://arkret.org/problems/param_invalid", status: 400}}
cases:
  - id: answer-brings-the-winner
    title: A client whose advance lost takes the winner from the answer
    <<: *sdk
    covers: [AK-SYNC-09]
    steps:
      - *stage
      - *deaf
      - {as: laptop, advance: $third}
      - *mark_first
      - *later
      - {<<: *state, expect: {event_id: $third.event_id, unread: 0}, level: should}

  - id: back-off-holds-every-receipt
    title: A back-off holds the receipts of all Strands but no cursor, and each is sealed afresh when it ends
    <<: *sdk
    tags: [debounce]
    covers: [AK-DEBOUNCE-07, AK-SYNC-09]
    steps:
      - *stage
      - *news
      - {control: rate_limit, params: {signals: 2, window_ms: 60000}}
      - *mark_first
      - {as: phone, call: read.mark, params: {event_id: $second.event_id}}
      - {as: phone, call: read.mark, params: {event_id: $third.event_id}}
      - {as: phone, frame: {response: signal.command.send, where: {error: {status: 429}}}}
      - {as: phone, call: read.mark, params: {event_id: $item.event_id}}
      - {control: advance_clock, params: {ms: 59000}}
      - {as: phone, no_frame: {response: signal.command.send, where: {error: {}}}}
      - {as: laptop, call: read_cursor.read.list, expect: {markers: {$length: 2}}, level: should}
      - {control: advance_clock, params: {ms: 60000}}
      - {repeat: 4, steps: [{as: phone, frame: {response: signal.command.send, where: {result: {}}}}]}

  - id: cursor-may-overtake-its-target
    title: A cursor that comes before its message counts once the message is there
    <<: *sdk
    covers: [AK-SYNC-04]
    steps:
      - *stage
      - {as: laptop, advance: $first}
      - {as: phone, hold: {event: delta}, name: slow}
      - {control: post, params: {in: $chat, by: bob}, save: fourth}
      - {as: laptop, advance: $fourth, hlc: 0}
      - {<<: *state, expect: {event_id: $fourth.event_id, target: target_missing}}
      - {release: slow}
      - {<<: *state, expect: {event_id: $fourth.event_id, target: visible, unread: 0}}

  - id: replayed-deltas-change-nothing
    title: An earlier message, policy, preference and cursor that come again change nothing
    <<: *sdk
    covers: [AK-MERGE-02, AK-DATA-07, AK-NOTIF-10]
    steps:
      - *stage
      - {as: owner, submit: receipt_policy, in: $team, payload: {disclosure: required}}
      - {<<: *store, value: {default: {display: true}}}
      - {as: laptop, advance: $first}
      - {as: phone, frame: {event: delta, where: {params: {$mentions: $third.event_id}}}, save: message}
      - {as: phone, frame: {event: delta, where: {params: {$mentions: read_receipt_policy}}}, save: policy}
      - {as: phone, frame: {event: delta, where: {params: {$mentions: ak.account_data.set}}}, save: data}
      - {as: phone, frame: {event: delta, where: {params: {$mentions: ak.read_cursor.update}}}, save: cursor}
      - {as: owner, submit: receipt_policy, in: $team, payload: {visibility: public}}
      - {<<: *store, revision: 1, value: {default: {display: false}}}
      - {as: laptop, advance: $second}
      - {control: redact, params: {post: $third}}
      - {as: phone, inject: delta, params: $message.params}
      - {as: phone, inject: delta, params: $policy.params}
      - {as: phone, inject: delta, params: $data.params}
      - {as: phone, inject: delta, params: $cursor.params}
      - {<<: *state, expect: {event_id: $second.event_id, unread: 0}}
      - {<<: *flags, expect: {display: false}}
      - {as: phone, call: policy.get, params: {strand_id: $chat.id}, expect: {disclosure: optional, visibility: public}}

  - id: conflicting-preferences-add-up
    title: After a conflict the change is applied to what another device wrote, or deleted
    <<: *data
    covers: [AK-DATA-07]
    table:
      written: {known: true, theirs: {default: {display: false}}, display: false}
      deleted: {known: false, theirs: null, display: true}
    steps:
      - *stage
      - {<<: *store, value: {realms: {}, strands: {}, default: {send: true, display: $known}}}
      - *deaf
      - {<<: *store, revision: 1, value: {default: {send: true}}}
      - {<<: *store, revision: 2, value: $theirs}
      - {as: phone, call: preferences.set, params: {strand_id: $chat.id, send: false}}
      - {<<: *flags, expect: {send: false, display: $display}}
      - {release: stall}
      - {<<: *flags, expect: {send: false, display: $display}}

  - id: second-conflict-is-merged-too
    title: A write that loses twice running keeps what the other device wrote last
    <<: *data
    covers: [AK-DATA-07]
    steps:
      - *stage
      - *deaf
      - {<<: *store, value: {default: {display: true}}}
      - {as: phone, hold: {response: account_data.resource.replace}, name: slow}
      - {as: phone, call: preferences.set, params: {strand_id: $chat.id, send: false}, pending: setting}
      - {as: phone, frame: {response: account_data.resource.replace}}
      - {<<: *store, revision: 1, value: {default: {display: false}}}
      - {release: slow}
      - {await: setting}
      - {<<: *flags, expect: {send: false, display: false}}

  - id: refused-write-changes-nothing
    title: A preference whose write is refused is reported as failed, and does not take effect
    <<: *data
    covers: [AK-DATA-08]
    steps:
      - *stage
      - {as: phone, call: preferences.set, params: {strand_id: $chat.id, display: false}}
      - *deaf
      - {as: phone, rewrite: {response: account_data.resource.replace}, with: *invalid}
      - {as: phone, call: preferences.set, params: {strand_id: $chat.id, send: false}, either: true}
      - {<<: *flags, expect: {send: true, display: false}, level: should}

  - id: later-change-of-one-device-wins
    title: Changes that one device makes within a millisecond keep their order, and carry the time
    <<: *sdk
    covers: [AK-CURSOR-11]
    steps:
      - *stage
      - {control: advance_clock, params: {ms: 4096}}
      - {as: phone, call: notifications.query, save: inbox}
      - repeat: 9
        steps:
          - {as: phone, call: notifications.dispose, params: {id: $inbox.notifications.0.id, state: archived}}
          - {as: phone, call: notifications.query, params: {state: archived}, expect: {notifications: {$length: 1}}, level: should}
          - {as: phone, call: notifications.dispose, params: {id: $inbox.notifications.0.id, state: dismissed}}
          - {as: phone, call: notifications.query, params: {state: dismissed}, expect: {notifications: {$length: 1}}, level: should}
      - *mark_first
      - *later
      - {as: laptop, call: read_cursor.read.list, expect: {markers: [{position: {hlc: {$gte: 019b76dab800, $lt: 019b76db}}}]}, level: should}

  - id: inbox-tie-goes-to-the-greater-device
    title: After a conflict between two entries with one HLC, that of the greater device stands
    <<: *sdk
    tags: [notification]
    covers: [AK-NOTIF-13]
    table:
      theirs: {device: "ak:device:ffffffff-0000-7000-8000-000000000000", stands: dismissed}
      mine: {device: "ak:device:00000000-0000-7000-8000-000000000000", stands: archived}
    steps:
      - *stage
      - {as: phone, call: notifications.query, save: inbox}
      - *deaf
      - {as: phone, hold: {request: account_data.resource.replace}, name: slow}
      - {as: phone, call: notifications.dispose, params: {id: $inbox.notifications.0.id, state: archived}, pending: archiving}
      - {as: phone, frame: {request: account_data.resource.replace}, save: mine}
      - as: laptop
        store: $mine.account_data_key
        value: {notification_id: $inbox.notifications.0.id, state: dismissed, updated_hlc: $mine.plaintext.updated_hlc, origin_device_id: $device}
      - {release: slow}
      - {await: archiving}
      - {as: phone, call: notifications.query, params: {state: $stands}, expect: {notifications: [{id: $inbox.notifications.0.id}]}}
