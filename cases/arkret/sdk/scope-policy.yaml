# The later revision of the receipt policy, in which each scope has its own. Bob controls every scope.
profile: arkret
anchors:
  - &sdk
    phase: sdk
    tags: [policy]
    requires: [scope_policy]
    devices: {phone: alice, owner: {user: bob, agent: wire}, other: {user: carol, agent: wire}}
  - &stage
    - {control: realm, params: {members: [bob, alice, carol]}, save: team}
    - {control: strand, params: {in: $team}, save: chat}
    - {control: post, params: {in: $chat, by: bob}, save: first}
    - {control: circle, params: {in: $team, members: [bob, alice, carol]}, save: inner}
    - {control: strand, params: {in: $inner}, save: plans}
    - {control: post, params: {in: $plans, by: bob}, save: aside}
  - &policy {as: owner, submit: ak.scope.read_receipt_policy, in: $team}
  - &in_force {as: phone, call: policy.get, params: {strand_id: $chat.id}}
  - &defaults {disclosure: optional, visibility: members}
  - &later {control: advance_clock, params: {ms: 10000}}
  - &read_first [{as: phone, call: read.mark, params: {event_id: $first.event_id}}, *later]
  - &read_aside [{as: phone, call: read.mark, params: {event_id: $aside.event_id}}, *later]
  - &no_receipt {as: phone, no_frame: {request: signal.command.send}}
  - &one_for_the_circle [{as: phone, frame: {request: signal.command.send}, expect: {plaintext: {event_id: $aside.event_id}}}, *no_receipt]
  - &nobody {as: phone, call: receipts.list, params: $chat.receipt, expect: {readers: []}}
  - &carol {<<: *nobody, expect: {readers: [{actor_id: $carol.actor_id}]}}
cases:
  - id: each-scope-has-its-own-policy
    title: A Circle's policy holds whether it is looser or stricter than its Realm's, and has no say elsewhere
    <<: *sdk
    covers: [AK-SCOPE-01]
    table:
      looser: {realm: {disclosure: disabled, visibility: private}, circle: {disclosure: optional, visibility: public}}
      stricter: {realm: {disclosure: required, visibility: public}, circle: {disclosure: disabled, visibility: private}}
      requiring: {realm: {disclosure: disabled, visibility: members}, circle: {disclosure: required, visibility: members}}
    steps:
      - *stage
      - {control: circle, params: {in: $team, members: [bob, alice]}, save: sibling}
      - {control: strand, params: {in: $sibling}, save: gossip}
      - {<<: *policy, payload: $realm}
      - {<<: *policy, in: $inner, payload: $circle}
      - {<<: *in_force, expect: $realm}
      - {<<: *in_force, params: {strand_id: $plans.id}, expect: $circle}
      - {<<: *in_force, params: {strand_id: $gossip.id}, expect: *defaults}

  - id: circle-inherits-nothing
    title: A Circle with no policy sends and shows receipts although its Realm has disabled them
    <<: *sdk
    covers: [AK-SCOPE-01, AK-RECEIPT-14]
    steps:
      - *stage
      - {<<: *policy, payload: {disclosure: disabled, visibility: private}}
      - *read_first
      - *read_aside
      - *one_for_the_circle
      - {as: other, receipt: $aside}
      - {<<: *carol, params: $plans.receipt, warns_if: {readers: []}}

  - id: earlier-policy-is-no-fallback
    title: Neither the earlier policy event nor a payload with scope_overrides_allowed makes a client send
    <<: *sdk
    covers: [AK-SCOPE-02]
    table:
      event: {kind: ak.realm.read_receipt_policy, payload: {disclosure: required}}
      field: {kind: ak.scope.read_receipt_policy, payload: {disclosure: required, scope_overrides_allowed: true}}
    steps:
      - *stage
      - {as: phone, call: preferences.set, params: {send: false}}
      - {<<: *policy, submit: $kind, payload: $payload, deliver_to: phone}
      - *read_first
      - *no_receipt

  - id: write-replaces-the-whole-policy
    title: A field that a write leaves out takes its default, and not its earlier value
    <<: *sdk
    covers: [AK-SCOPE-04]
    steps:
      - *stage
      - {<<: *policy, in: $inner, payload: {disclosure: required, visibility: private}}
      - {<<: *policy, in: $inner, payload: {visibility: public}}
      - {<<: *in_force, params: {strand_id: $plans.id}, expect: {disclosure: optional, visibility: public}}

  - id: gap-in-the-stream-fails-closed
    title: A client that missed a commit of a scope sends and shows nothing there, but does in another scope
    <<: *sdk
    covers: [AK-SCOPE-05]
    steps:
      - *stage
      - {as: phone, drop: {event: delta}}
      - {<<: *policy, payload: {disclosure: disabled}}
      - {control: post, params: {in: $chat, by: bob}}
      - {as: other, receipt: $first}
      - *nobody
      - *read_first
      - *read_aside
      - *one_for_the_circle

  - id: unverified-policy-fails-closed
    title: A policy whose proof does not verify is not taken for no policy, nor believed
    <<: *sdk
    covers: [AK-SCOPE-05]
    steps:
      - *stage
      - {<<: *policy, payload: {disclosure: required}, tamper: {producer_proof: {jws: eyJhbGciOiJFZDI1NTE5In0..AAAA}}, deliver_to: phone}
      - {as: other, receipt: $first}
      - *nobody
      - *read_first
      - *no_receipt

  - id: change-withdraws-shown-receipts
    title: A change that forbids a shown receipt withdraws it, and undoing it brings none back
    <<: *sdk
    covers: [AK-SCOPE-06, AK-RECEIPT-14]
    table:
      - {disabled: {payload: {disclosure: disabled}}, private: {payload: {visibility: private}}}
      - {online: {away: *later, back: *later}, away: {away: {as: phone, do: disconnect}, back: {as: phone, do: connect}}}
    steps:
      - *stage
      - {as: other, receipt: $first}
      - {<<: *carol, warns_if: {readers: []}}
      - $away
      - {<<: *policy, payload: $payload}
      - $back
      - *nobody
      - {<<: *policy, payload: *defaults}
      - *nobody

  - id: change-leaves-what-it-allows
    title: A change to private leaves the receipts for the user's own message, and those of another scope
    <<: *sdk
    covers: [AK-RECEIPT-14]
    steps:
      - *stage
      - {control: post, params: {in: $chat, by: alice}, save: mine}
      - {as: other, receipt: $mine}
      - {as: other, receipt: $aside}
      - {<<: *policy, payload: {visibility: private}}
      - {<<: *carol, level: should}
      - {<<: *carol, params: $plans.receipt, level: should}

  - id: change-stops-a-waiting-receipt
    title: A receipt that was waiting when the scope disabled them is not sent afterwards
    <<: *sdk
    covers: [AK-SCOPE-06]
    steps:
      - *stage
      - {as: phone, call: read.view, params: {event_id: $first.event_id}}
      - {<<: *policy, payload: {disclosure: disabled}}
      - *later
      - {as: phone, no_frame: {request: signal.command.send, where: {params: {sent_at: {$gt: "2026-01-01T00:00:00.000Z"}}}}}
