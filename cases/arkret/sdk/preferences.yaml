# The user's own choice.
profile: arkret
anchors:
  - &sdk
    phase: sdk
    tags: [preference]
    devices: {phone: alice, laptop: {user: alice, agent: wire}, owner: {user: bob, agent: wire}, other: {user: carol, agent: wire}}
  - &stage
    - {control: realm, params: {members: [bob, alice, carol]}, save: team}
    - {control: strand, params: {in: $team}, save: chat}
    - {control: post, params: {in: $chat, by: bob}, save: first}
    - {control: post, params: {in: $chat, by: bob}, save: second}
    - {control: post, params: {in: $chat, by: bob}, save: third}
  - &do_not_send {as: phone, call: preferences.set, params: {send: false}}
  - &read_first [{as: phone, call: read.mark, params: {event_id: $first.event_id}}, {control: advance_clock, params: {ms: 10000}}]
  - &carol_is_shown {as: phone, call: receipts.list, params: $chat.receipt, expect: {readers: [{actor_id: $carol.actor_id}]}}
cases:
  - id: strand-then-realm-then-default
    title: Each flag is the Strand's if it has one, else the Realm's, else the default
    <<: *sdk
    covers: [AK-PREF-01]
    steps:
      - *stage
      - {control: strand, params: {in: $team}, save: news}
      - {as: phone, call: preferences.set, params: {send: false, display: false}}
      - {as: phone, call: preferences.get, params: {strand_id: $chat.id}, expect: {send: false, display: false}}
      - {as: phone, call: preferences.set, params: {strand_id: $chat.id, send: false}}
      - {as: phone, call: preferences.get, params: {strand_id: $chat.id}, expect: {send: false, display: false}}
      - {as: phone, call: preferences.set, params: {realm_id: $team.id, send: true, display: true}}
      - {as: phone, call: preferences.get, params: {strand_id: $chat.id}, expect: {send: false, display: true}}
      - {as: phone, call: preferences.get, params: {strand_id: $news.id}, expect: {send: true}}

  - id: preferences-travel-encrypted
    title: Preferences go out as encrypted account data, reach no other actor, and come in the same way
    <<: *sdk
    covers: [AK-PREF-02, AK-DATA-03]
    steps:
      - *stage
      - *do_not_send
      - as: phone
        frame: {request: account_data.resource.replace}
        expect: {account_data_key: ak.read_receipt.preferences, plaintext: {default: {send: false}}}
      - {as: owner, no_frame: {event: delta, where: {params: {$mentions: ak.read_receipt.preferences}}}}
      - {as: laptop, store: ak.read_receipt.preferences, revision: 1, value: {default: {display: false}}}
      - {as: phone, call: preferences.get, params: {strand_id: $chat.id}, expect: {send: true, display: false}}

  - id: preference-decides-where-optional
    title: With send=false no receipt goes out, until the user changes their mind
    <<: *sdk
    covers: [AK-PREF-03]
    steps:
      - *stage
      - *do_not_send
      - *read_first
      - {as: phone, no_frame: {request: signal.command.send}}
      - {as: phone, call: preferences.set, params: {send: true}}
      - {as: phone, call: read.mark, params: {event_id: $second.event_id}}
      - {control: advance_clock, params: {ms: 10000}}
      - {as: phone, frame: {request: signal.command.send}, expect: {plaintext: {event_id: $second.event_id}}}

  - id: another-device-turns-receipts-on
    title: Receipts that were off go out again once another device has turned them on
    <<: *sdk
    covers: [AK-PREF-03]
    steps:
      - *stage
      - *do_not_send
      - *read_first
      - {as: laptop, store: ak.read_receipt.preferences, value: {default: {send: true}}, revision: 1}
      - {as: phone, call: read.mark, params: {event_id: $second.event_id}}
      - {control: advance_clock, params: {ms: 10000}}
      - {as: phone, frame: {request: signal.command.send}, expect: {plaintext: {event_id: $second.event_id}}}

  - id: pending-receipt-obeys-a-new-preference
    title: A receipt that was waiting when the user turned sending off is not sent afterwards
    <<: *sdk
    covers: [AK-PREF-03]
    steps:
      - *stage
      - {as: phone, call: read.view, params: {event_id: $first.event_id}}
      - *do_not_send
      - {control: advance_clock, params: {ms: 10000}}
      - {as: phone, no_frame: {request: signal.command.send, where: {params: {sent_at: {$gt: "2026-01-01T00:00:00.000Z"}}}}}

  - id: silent-reader-keeps-its-cursor
    title: With send=false the private cursor is still written
    <<: *sdk
    covers: [AK-PREF-04]
    steps:
      - *stage
      - *do_not_send
      - *read_first
      - {as: laptop, call: read_cursor.read.list, expect: {markers: [{position: {event_id: $first.event_id}}]}}

  - id: silent-reader-sees-others
    title: With send=false the receipts of others are still shown
    <<: *sdk
    covers: [AK-PREF-05, AK-RECEIPT-14]
    steps:
      - *stage
      - {as: other, receipt: $first}
      - {<<: *carol_is_shown, warns_if: {readers: []}}
      - *do_not_send
      - {as: other, receipt: $second}
      - {<<: *carol_is_shown, expect: {readers: [{actor_id: $carol.actor_id, event_id: $second.event_id}]}}

  - id: display-only-hides
    title: With display=false indicators are hidden, but receipts still come in and go out
    <<: *sdk
    covers: [AK-PREF-06]
    steps:
      - *stage
      - {as: phone, call: preferences.set, params: {display: false}}
      - {as: other, receipt: $first}
      - {as: phone, frame: {event: signal}}
      - {as: phone, call: receipts.list, params: $chat.receipt, expect: {readers: []}}
      - *read_first
      - {as: phone, frame: {request: signal.command.send}}
