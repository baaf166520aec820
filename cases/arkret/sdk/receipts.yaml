# Which receipts a client shows. With `deliver_to` they bypass the Station, as through a careless relay.
profile: arkret
anchors:
  - &sdk
    phase: sdk
    tags: [receipt]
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
  - &nobody {as: phone, call: receipts.list, params: $chat.receipt, expect: {readers: []}}
  - &carol_at_second {as: phone, call: receipts.list, params: $chat.receipt, expect: {readers: [{actor_id: $carol.actor_id, event_id: $second.event_id}]}}
  - &relayed {as: other, receipt: $second, deliver_to: phone}
  - &still_listening [*relayed, {<<: *carol_at_second, warns_if: {readers: []}}]
cases:
  - id: receipt-moves-the-indicator
    title: Another actor's receipt moves that actor's indicator
    <<: *sdk
    covers: [AK-RECEIPT-14]
    steps:
      - *stage
      - {as: other, receipt: $first}
      - {as: other, receipt: $second, with: {hlc: 019b76daa800-0000-00000000}}
      - {<<: *carol_at_second, level: should}

  - id: receipt-for-a-whole-realm-is-shown
    title: A receipt whose read scope is a Realm is shown for that Realm, and not for another
    <<: *sdk
    covers: [AK-RECEIPT-14]
    steps:
      - *stage
      - {control: realm, params: {members: [bob, alice, carol]}, save: club}
      - {as: other, receipt: $second, with: {read_scope: {kind: realm}}}
      - {<<: *carol_at_second, params: $team.receipt, level: should}
      - {<<: *nobody, params: $club.receipt}

  - id: circle-receipt-needs-its-realms-commit
    title: A Circle's receipt that names no commit of its Realm is not shown
    <<: *sdk
    covers: [AK-SIGNAL-03, AK-RECEIPT-14]
    table: {absent: {parent: {$absent: true}}, circles-own: {parent: $head.checkpoint}}
    steps:
      - *stage
      - *circle
      - {control: timeline, params: {in: $inner}, save: head}
      - {as: owner, receipt: $aside, deliver_to: phone, envelope: {parent_realm_authority_commit_id: $parent}}
      - {<<: *nobody, params: $plans.receipt}
      - {as: owner, receipt: $aside}
      - {as: phone, call: receipts.list, params: $plans.receipt, expect: {readers: [{actor_id: $bob.actor_id}]}, warns_if: {readers: []}}

  - id: open-plaintext-is-not-shown
    title: A receipt with a field too many or too few is not shown
    <<: *sdk
    covers: [AK-RECEIPT-04, AK-RECEIPT-05, AK-RECEIPT-14]
    table:
      extra: {change: {colour: blue}}
      no-sequence: {change: {payload_sequence: {$absent: true}}}
      other-kind: {change: {kind: ak.typing}}
      realm-id: {change: {realm_id: $team.id}}
      created-at: {change: {created_at: "2026-01-01T00:00:00.000Z"}}
    steps: [*stage, {<<: *relayed, with: $change}, *nobody, *still_listening]

  - id: receipt-for-another-actor-is-not-shown
    title: A receipt whose actor is not the envelope's sender is not shown
    <<: *sdk
    covers: [AK-RECEIPT-07, AK-RECEIPT-14]
    steps: [*stage, {<<: *relayed, with: {actor_id: $bob.actor_id}}, *nobody, *still_listening]

  - id: unproved-receipt-is-not-shown
    title: A receipt without its sender's own proof is not shown, whatever the relay attests
    <<: *sdk
    covers: [AK-RECEIPT-08, AK-RECEIPT-13, AK-RECEIPT-14]
    table:
      bad-signature: {name: $carol.actor_id, spoil: {proof: {jws: eyJhbGciOiJFZDI1NTE5In0..AAAA}}}
      anothers-device: {name: $bob.actor_id, spoil: {}}
    steps:
      - *stage
      - {<<: *relayed, with: {actor_id: $name}, envelope: {sender_actor_id: $name}, tamper: $spoil}
      - *nobody
      - *still_listening

  - id: receipt-without-basis-is-not-shown
    title: A receipt with an unknown commit, another epoch, a changed header or a broken ciphertext is not shown
    <<: *sdk
    covers: [AK-RECEIPT-09, AK-RECEIPT-14]
    table:
      commit: {before: {authority_commit_id: "ak:realm_commit:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"}, after: {}}
      epoch: {before: {encrypted_payload: {epoch: 7}}, after: {}}
      aad: {before: {}, after: {signal_class: setup}}
      ciphertext: {before: {}, after: {encrypted_payload: {ciphertext: AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA}}}
    steps: [*stage, {<<: *relayed, envelope: $before, reseal: $after}, *nobody, *still_listening]

  - id: expired-receipt-is-not-shown
    title: A receipt that was delayed beyond its TTL is not shown
    <<: *sdk
    covers: [AK-RECEIPT-10, AK-RECEIPT-14]
    steps:
      - *stage
      - {as: phone, hold: {event: signal}, name: delay}
      - {as: other, receipt: $third}
      - {control: advance_clock, params: {ms: 600000}}
      - {release: delay}
      - *nobody
      - *still_listening

  - id: envelope-with-a-clear-target-is-not-shown
    title: A client refuses an envelope that names its target or its kind in the clear
    <<: *sdk
    covers: [AK-RECEIPT-11, AK-RECEIPT-14]
    table: {target: {clear: {event_id: $second.event_id}}, kind: {clear: {kind: ak.receipt.read}}}
    steps: [*stage, {<<: *relayed, envelope: $clear}, *nobody, *still_listening]

  - id: indicator-never-moves-back
    title: Neither a later receipt for an earlier message nor a replay moves an indicator back
    <<: *sdk
    covers: [AK-DEBOUNCE-08, AK-RECEIPT-14]
    steps:
      - *stage
      - {as: other, receipt: $first, with: {payload_sequence: 1}}
      - {as: other, receipt: $second, with: {payload_sequence: 2}}
      - {as: other, receipt: $first, with: {payload_sequence: 1}}
      - {<<: *carol_at_second, warns_if: {readers: []}}
      - {as: other, receipt: $first, with: {payload_sequence: 3}}
      - *carol_at_second

  - id: circle-receipt-stays-in-the-circle
    title: A receipt for a Circle's Strand goes out under the Circle's scope, and only such a one is shown
    <<: *sdk
    covers: [AK-POLICY-18, AK-RECEIPT-14]
    steps:
      - *stage
      - *circle
      - {as: phone, call: read.mark, params: {event_id: $aside.event_id}}
      - {as: phone, frame: {request: signal.command.send}, expect: {params: {scope_ref: $inner.scope_ref}}}
      - {as: other, receipt: $aside, envelope: {scope_ref: $team.scope_ref}}
      - {as: owner, receipt: $aside}
      - {as: phone, call: receipts.list, params: $plans.receipt, expect: {readers: [{actor_id: $bob.actor_id}]}, warns_if: {readers: []}}

  - id: receipts-and-counts-are-separate
    title: Receipts change no unread count, and a moving count shows no indicator
    <<: *sdk
    covers: [AK-UNREAD-02]
    steps:
      - *stage
      - {as: laptop, advance: $first}
      - *nobody
      - {as: other, receipt: $third}
      - {as: laptop, receipt: $third}
      - {as: phone, call: read.state, params: $chat.cursor, expect: {unread: 2}}
