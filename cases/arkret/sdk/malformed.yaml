# Each wrong type in each field of what a client receives, and objects that are another's.
profile: arkret
anchors:
  - &sdk {phase: sdk, devices: {phone: alice, laptop: {user: alice, agent: wire}, owner: {user: bob, agent: wire}, other: {user: carol, agent: wire}}}
  - &stage
    - {control: realm, params: {members: [bob, alice, carol]}, save: team}
    - {control: strand, params: {in: $team}, save: chat}
    - {control: post, params: {in: $chat, by: bob}, save: first}
    - {control: post, params: {in: $chat, by: bob}, save: second}
    - {control: post, params: {in: $chat, by: bob}, save: third}
  - &relayed {as: other, receipt: $third, deliver_to: phone}
  - &readers {as: phone, call: receipts.list, params: $chat.receipt}
  - &only_a_sound_one_shows
    - {<<: *readers, expect: {readers: []}}
    - {as: other, receipt: $first, with: {payload_sequence: 0}}
    - {<<: *readers, expect: {readers: [{event_id: $first.event_id}]}, warns_if: {readers: []}}
  - &told {as: laptop, advance: $third, deliver_to: phone}
  - &only_a_sound_one_counts
    - {as: phone, call: read.state, params: $chat.cursor, expect: {event_id: null, unread: 3}}
    - {as: laptop, advance: $first}
    - {as: phone, call: read.state, params: $chat.cursor, expect: {event_id: $first.event_id, unread: 2}}
  - &bad_jws {jws: eyJhbGciOiJFZDI1NTE5In0..AAAA}
cases:
  - id: mistyped-receipt-is-not-shown
    title: A receipt with a wrong type in any field is not shown, and uses up no sequence number
    <<: *sdk
    tags: [receipt]
    table: wrong-types
    covers: [AK-RECEIPT-04, AK-SIGNAL-04, AK-RECEIPT-14]
    steps:
      - *stage
      - {<<: *relayed, with: {kind: $wrong}}
      - {<<: *relayed, with: {payload_sequence: $wrong}}
      - {<<: *relayed, with: {actor_id: $wrong}}
      - {<<: *relayed, with: {event_id: $wrong}}
      - {<<: *readers, expect: {readers: []}}
      - {as: owner, receipt: $third, deliver_to: phone, with: {read_scope: $wrong}}
      - *only_a_sound_one_shows

  - id: misspelt-receipt-is-not-shown
    title: A receipt whose sequence is no u64 in plain decimal, or whose HLC or event id is malformed, is not shown
    <<: *sdk
    tags: [receipt]
    covers: [AK-RECEIPT-04, AK-RECEIPT-14]
    steps:
      - *stage
      - {<<: *relayed, with: {payload_sequence: "007"}}
      - {<<: *relayed, with: {payload_sequence: "-1"}}
      - {<<: *relayed, with: {payload_sequence: "1e3"}}
      - {<<: *relayed, with: {payload_sequence: " 7"}}
      - {<<: *relayed, with: {payload_sequence: "18446744073709551616"}}
      - {<<: *relayed, with: {hlc: "5"}}
      - {<<: *relayed, with: {hlc: 5}}
      - {<<: *relayed, with: {hlc: null}}
      - {<<: *relayed, with: {event_id: $third.message_id}}
      - *only_a_sound_one_shows

  - id: mistyped-envelope-is-not-shown
    title: A Signal with a wrong type in any outer field is not shown, and the stream goes on
    <<: *sdk
    tags: [receipt]
    table: wrong-types
    covers: [AK-RECEIPT-09, AK-RECEIPT-10, AK-RECEIPT-14]
    steps:
      - *stage
      - {<<: *relayed, envelope: {expires_at: $wrong}}
      - {<<: *relayed, envelope: {authority_commit_id: $wrong}}
      - {<<: *relayed, envelope: {encrypted_payload: {epoch: $wrong}}}
      - {<<: *relayed, reseal: {encrypted_payload: {nonce: $wrong}}}
      - {<<: *relayed, reseal: {encrypted_payload: {ciphertext: $wrong}}}
      - {<<: *relayed, reseal: {scope_ref: $wrong}}
      - {<<: *relayed, tamper: {sender_actor_id: $wrong}}
      - {<<: *relayed, tamper: {proof: {jws: $wrong}}}
      - {<<: *relayed, tamper: {proof: {verification_method: $wrong}}}
      - *only_a_sound_one_shows

  - id: unsound-signal-uses-up-no-sequence
    title: A Signal that fails a check, however near it comes, is not shown and does not silence its sender
    <<: *sdk
    tags: [receipt]
    covers: [AK-SIGNAL-04, AK-RECEIPT-08, AK-RECEIPT-09, AK-RECEIPT-10, AK-RECEIPT-14]
    steps:
      - *stage
      - {control: strand, params: {in: $team}, save: news}
      - {control: post, params: {in: $news, by: bob}, save: item}
      - {as: owner, receipt: $item}
      - {<<: *readers, params: $news.receipt, expect: {readers: {$length: 1}}, warns_if: {readers: []}}
      - {control: realm, params: {members: [bob, alice]}, save: club}
      - {control: timeline, params: {in: $club}, save: elsewhere}
      - {control: advance_clock, params: {ms: 30000}}
      - {<<: *relayed, tamper: {proof: *bad_jws}}
      - {<<: *relayed, envelope: {sent_at: "2026-01-01T00:00:00.000Z", expires_at: "2026-01-01T00:00:29.999Z"}}
      - {<<: *relayed, envelope: {authority_commit_id: $elsewhere.checkpoint}}
      - {<<: *relayed, envelope: {sender_device_id: $owner.device_id}}
      - {<<: *relayed, envelope: {encrypted_payload: {key_ref: {group_state_ref: $first.event_id}}}}
      - {<<: *relayed, with: {actor_id: {account_id: {station_id: "ak:did_core:web:other.test"}}}}
      - {<<: *readers, expect: {readers: []}}
      - {as: other, receipt: $first, with: {payload_sequence: 0}}
      - {<<: *readers, expect: {readers: [{event_id: $first.event_id}]}}

  - id: late-receipt-is-shown-while-it-lives
    title: A receipt is shown in its last millisecond, although the commit that it names is no longer the head
    <<: *sdk
    tags: [receipt]
    covers: [AK-RECEIPT-14]
    steps:
      - *stage
      - {as: phone, hold: {event: signal}, name: delay}
      - {as: other, receipt: $second}
      - {control: post, params: {in: $chat, by: bob}}
      - {control: advance_clock, params: {ms: 29999}}
      - {release: delay}
      - {<<: *readers, expect: {readers: [{event_id: $second.event_id}]}, level: should}

  - id: mistyped-cursor-is-not-merged
    title: A cursor update with a wrong type in any field is passed over, and the stream goes on
    <<: *sdk
    tags: [cursor]
    table: wrong-types
    covers: [AK-SYNC-08]
    steps:
      - *stage
      - {<<: *told, with: {actor_id: $wrong}}
      - {<<: *told, with: {device_id: $wrong}}
      - {<<: *told, with: {realm_id: $wrong}}
      - {<<: *told, with: {read_scope: $wrong}}
      - {<<: *told, with: {position: {event_id: $wrong}}}
      - {<<: *told, with: {position: {hlc: $wrong}}}
      - *only_a_sound_one_counts

  - id: foreign-cursor-is-not-merged
    title: Another actor's cursor, and a message of another kind that looks like one, are passed over
    <<: *sdk
    tags: [cursor]
    covers: [AK-SYNC-08]
    steps:
      - *stage
      - {<<: *told, as: other}
      - as: phone
        inject: delta
        params:
          to_device:
            acknowledgement_token: token
            deliveries:
              - {delivery_kind: mls_welcome, mls_welcome: {}}
              - delivery_kind: device_message
                device_message:
                  kind: ak.account_data.update
                  content: {actor_id: $alice.actor_id, device_id: $laptop.device_id, realm_id: $team.id, read_scope: $chat.cursor.read_scope, position: {event_id: $third.event_id, hlc: 019b76daa800-0000-00000000}}
      - *only_a_sound_one_counts

  - id: foreign-account-data-is-not-taken
    title: Account data that another account signed, or whose proof is broken, changes nothing and blocks nothing
    <<: *sdk
    tags: [preference]
    covers: [AK-DATA-07]
    table:
      anothers: {by: other, spoil: {}}
      forged: {by: laptop, spoil: {producer_proof: *bad_jws}}
      changed: {by: laptop, spoil: {payload: {expected_server_revision: 9}}}
    steps:
      - *stage
      - &store {as: laptop, store: ak.read_receipt.preferences, value: {default: {send: false}}}
      - {<<: *store, as: $by, revision: 7, value: {default: {send: true}}, tamper: $spoil, deliver_to: phone}
      - &flags {as: phone, call: preferences.get, params: {strand_id: $chat.id}, expect: {send: false}}
      - {<<: *store, revision: 1, value: {default: {display: false}}}
      - {<<: *flags, expect: {display: false}}

  - id: mistyped-inbox-entry-changes-nothing
    title: An inbox entry with a wrong type in any field changes no notification, and can be written over
    <<: *sdk
    tags: [notification]
    table: wrong-types
    covers: [AK-DATA-04]
    steps:
      - *stage
      - {as: phone, call: notifications.query, save: inbox}
      - &entry
        as: laptop
        store: ak.notifications.inbox.$inbox.notifications.0.id
        value: {<<: &sound {notification_id: $inbox.notifications.0.id, state: dismissed, updated_hlc: ffffffffffff-0000-00000000, origin_device_id: $laptop.device_id}, state: $wrong}
      - &unchanged {as: phone, call: notifications.query, params: {state: unread}, expect: {notifications: {$length: 3}}}
      - {<<: *entry, revision: 1, value: {<<: *sound, updated_hlc: $wrong}}
      - *unchanged
      - {<<: *entry, revision: 2, value: {<<: *sound, notification_id: $wrong}}
      - *unchanged
      - {<<: *entry, revision: 3, value: {<<: *sound, origin_device_id: $wrong}}
      - *unchanged
      - {as: phone, call: notifications.dispose, params: {id: $inbox.notifications.0.id, state: archived}}
      - {<<: *unchanged, params: {state: archived}, expect: {notifications: {$length: 1}}}
