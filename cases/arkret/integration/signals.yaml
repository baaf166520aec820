# The Station's side of receipts and their policy. It sees only the outside of a Signal.
profile: arkret
anchors:
  - &server {phase: integration, agent: wire, devices: {phone: alice, laptop: alice, owner: bob, other: carol}}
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
  - &signal {<<: *server, tags: [receipt]}
  - &policy_case {<<: *server, tags: [policy]}
  - &policy {as: owner, submit: receipt_policy, in: $team}
cases:
  - id: signal-is-not-kept
    title: A Signal enters no history, and a device that connects later gets none
    <<: *signal
    covers: [AK-RECEIPT-01, AK-POLICY-20]
    steps:
      - {control: realm, params: {members: [bob, alice], history_access: all_history_for_current_members}, save: team}
      - {control: strand, params: {in: $team}, save: chat}
      - {control: post, params: {in: $chat, by: bob}, save: first}
      - {control: timeline, params: {in: $team}, save: before}
      - {as: owner, do: disconnect}
      - {as: phone, receipt: $first}
      - {as: owner, do: connect}
      - {as: owner, no_frame: {event: signal}}
      - {as: other, no_frame: {event: signal}}
      - {control: timeline, params: {in: $team}, expect: $before}

  - id: clear-target-is-refused
    title: An envelope that names its target or its kind in the clear is refused
    <<: *signal
    table: {target: {clear: {event_id: $first.event_id}}, kind: {clear: {kind: ak.receipt.read}}}
    covers: [AK-RECEIPT-11, AK-RECEIPT-03]
    steps:
      - *stage
      - {as: phone, receipt: $first, envelope: $clear, refused: {code: schema_violation}}
      - {as: owner, no_frame: {event: signal}}

  - id: signal-stays-in-its-scope
    title: A Circle's Signal reaches its members, and not the rest of the Realm
    <<: *signal
    covers: [AK-RECEIPT-12]
    steps:
      - *stage
      - *circle
      - {as: phone, receipt: $aside}
      - {as: owner, frame: {event: signal}}
      - {as: other, no_frame: {event: signal}}

  - id: station-forwards-nothing-unproved
    title: A Signal in another's name, with a broken proof, or already expired is refused and not forwarded
    <<: *signal
    covers: [AK-RECEIPT-13]
    steps:
      - *stage
      - {as: phone, receipt: $first, envelope: {sender_actor_id: $carol.actor_id}, refused: true}
      - {as: phone, receipt: $first, tamper: {proof: {jws: eyJhbGciOiJFZDI1NTE5In0..AAAA}}, refused: true}
      - {as: phone, receipt: $first, envelope: {expires_at: "2025-12-31T23:59:59.000Z"}, refused: {code: param_invalid}}
      - {as: owner, no_frame: {event: signal}}

  - id: station-drops-no-superseded-signal
    title: Two receipts in quick succession are both relayed
    <<: *signal
    covers: [AK-DEBOUNCE-04]
    steps:
      - *stage
      - {as: phone, receipt: $first}
      - {as: phone, receipt: $second}
      - {control: advance_clock, params: {ms: 5000}}
      - {repeat: 2, steps: [{as: owner, frame: {event: signal}}]}

  - id: rate-limit-is-per-device-and-scope
    title: Two Strands of a scope share one rate limit; another device and another scope have their own
    <<: *signal
    covers: [AK-DEBOUNCE-05]
    steps:
      - *stage
      - *circle
      - {control: strand, params: {in: $team}, save: news}
      - {control: post, params: {in: $news, by: bob}, save: item}
      - {control: rate_limit, params: {signals: 1, window_ms: 5000}}
      - {as: phone, receipt: $first}
      - {as: phone, receipt: $item, refused: true}
      - {as: phone, receipt: $aside}
      - {as: laptop, receipt: $first}

  - id: rate-limit-says-how-long
    title: A sender over the limit is told how long to wait, and may send again after that
    <<: *signal
    covers: [AK-DEBOUNCE-06]
    steps:
      - *stage
      - {control: rate_limit, params: {signals: 1, window_ms: 5000}}
      - {as: phone, receipt: $first}
      - {control: advance_clock, params: {ms: 2000}}
      - {as: phone, receipt: $second, refused: {code: rate_limited, retry_after_ms: {$gt: 0}}, level: should, save: refusal}
      - {control: advance_clock, params: {ms: $refusal.retry_after_ms}}
      - {as: phone, receipt: $second, level: should}

  - id: each-class-has-its-longest-life
    title: A Signal may live exactly as long as its class allows, and not a millisecond more
    <<: *signal
    covers: [AK-SIGNAL-01]
    table:
      session: {class: session, longest: "2026-01-01T00:00:30.000Z", longer: "2026-01-01T00:00:30.001Z"}
      moderation: {class: moderation, longest: "2026-01-01T00:01:00.000Z", longer: "2026-01-01T00:01:00.001Z"}
      setup: {class: setup, longest: "2026-01-01T00:02:00.000Z", longer: "2026-01-01T00:02:00.001Z"}
    steps:
      - *stage
      - {as: owner, receipt: $first, envelope: {signal_class: $class, expires_at: $longer}, refused: {code: signal_ttl_out_of_range}}
      - {as: phone, no_frame: {event: signal}}
      - {as: owner, receipt: $first, envelope: {signal_class: $class, expires_at: $longest}}

  - id: moderation-signal-needs-a-moderator
    title: An ordinary member's Signal of the class moderation is refused
    <<: *signal
    covers: [AK-SIGNAL-02]
    steps:
      - *stage
      - {as: phone, receipt: $first, envelope: {signal_class: moderation}, refused: {code: signal_class_denied}}
      - {as: owner, no_frame: {event: signal}}

  - id: signal-names-commits-of-its-own-streams
    title: A Circle's Signal is refused unless it names a commit of the Circle and one of its Realm
    <<: *signal
    covers: [AK-SIGNAL-03]
    table:
      realms-commit: {change: {authority_commit_id: $realm_head.checkpoint}}
      circles-commit: {change: {parent_realm_authority_commit_id: $circle_head.checkpoint}}
      no-parent: {change: {parent_realm_authority_commit_id: {$absent: true}}}
    steps:
      - *stage
      - *circle
      - {control: timeline, params: {in: $team}, save: realm_head}
      - {control: timeline, params: {in: $inner}, save: circle_head}
      - {as: phone, receipt: $aside, envelope: $change, refused: true}
      - {as: owner, no_frame: {event: signal}}

  - id: station-refuses-an-invalid-policy
    title: A policy that is empty, or has a bad value or an unknown field, is refused
    <<: *policy_case
    table: invalid-policies
    covers: [AK-POLICY-02, AK-POLICY-03, AK-POLICY-04, AK-POLICY-05]
    steps: [*stage, {<<: *policy, payload: $payload, refused: {code: schema_violation}}]

  - id: policy-passes-ordinary-admission
    title: A policy is set only by its own signed event, from the Realm's controller
    <<: *policy_case
    covers: [AK-POLICY-06]
    steps:
      - *stage
      - {<<: *policy, as: phone, payload: &disabled {disclosure: disabled}, refused: true}
      - {<<: *policy, payload: *disabled, tamper: {producer_proof: {jws: eyJhbGciOiJFZDI1NTE5In0..AAAA}}, refused: true}
      - {<<: *policy, submit: ak.realm.policy_bundle, payload: {read_receipt_policy: *disabled}, refused: true}
      - {<<: *policy, payload: *disabled, save: accepted}
      - {as: phone, frame: {event: delta, where: {params: {$mentions: $accepted.commit.event_ref}}}}

  - id: forbidden-override-is-refused
    title: Where the Realm allows no override a Circle's policy is refused, and no track can have one
    <<: *policy_case
    requires: [inherited_policy]
    covers: [AK-POLICY-10]
    steps:
      - *stage
      - *circle
      - {<<: *policy, payload: {track_name: discussion, disclosure: disabled}, refused: true}
      - {<<: *policy, payload: {scope_overrides_allowed: false}}
      - {<<: *policy, in: $inner, payload: {visibility: private}, refused: true}

  - id: station-takes-only-the-scope-policy
    title: The earlier policy event, scope_overrides_allowed and an explicit null are each refused
    <<: *policy_case
    requires: [scope_policy]
    covers: [AK-SCOPE-02]
    steps:
      - *stage
      - {<<: *policy, submit: ak.realm.read_receipt_policy, payload: {disclosure: disabled}, refused: true}
      - {<<: *policy, payload: {disclosure: disabled, scope_overrides_allowed: true}, refused: {code: schema_violation}}
      - {<<: *policy, payload: {disclosure: null, visibility: private}, refused: {code: schema_violation}}
      - {<<: *policy, submit: ak.scope.read_receipt_policy, payload: {disclosure: disabled}}

  - id: scope-policy-stays-in-its-stream
    title: A Circle's policy is committed to the Circle alone, and only by one who manages that Circle
    <<: *policy_case
    requires: [scope_policy]
    covers: [AK-SCOPE-03]
    steps:
      - *stage
      - {control: circle, params: {in: $team, members: [alice, bob]}, save: inner}
      - {<<: *policy, in: $inner, payload: {disclosure: disabled}, refused: true}
      - {<<: *policy, as: phone, payload: {disclosure: disabled}, refused: true}
      - {<<: *policy, as: phone, in: $inner, payload: {disclosure: disabled}, expect: {commit: {stream_ref: $inner.scope_ref}}, save: accepted}
      - {as: other, no_frame: {event: delta, where: {params: {$mentions: $accepted.commit.event_ref}}}}
