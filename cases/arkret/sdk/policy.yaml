# What a policy makes a client do, under either revision unless a case requires one. Bob controls the Realm and the Circle.
profile: arkret
anchors:
  - &sdk
    phase: sdk
    tags: [policy]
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
  - &policy {as: owner, submit: receipt_policy, in: $team}
  - &in_force {as: phone, call: policy.get, params: {strand_id: $chat.id}}
  - &in_the_circle {as: phone, call: policy.get, params: {strand_id: $plans.id}}
  - &read_first [{as: phone, call: read.mark, params: {event_id: $first.event_id}}, {control: advance_clock, params: {ms: 10000}}]
  - &nobody {as: phone, call: receipts.list, params: $chat.receipt, expect: {readers: []}}
cases:
  - id: absent-fields-take-the-defaults
    title: Without a policy, or without one of its fields, the defaults hold
    <<: *sdk
    covers: [AK-POLICY-01]
    steps:
      - *stage
      - *circle
      - {<<: *in_force, expect: {disclosure: optional, visibility: members}}
      - {<<: *policy, payload: {disclosure: required, visibility: public}}
      - {<<: *in_force, expect: {disclosure: required, visibility: public}}
      - {<<: *policy, payload: {disclosure: optional}}
      - {<<: *in_force, expect: {disclosure: optional, visibility: members}}
      - {<<: *policy, in: $inner, payload: {visibility: private}}
      - {<<: *in_the_circle, expect: {visibility: private}}

  - id: invalid-policy-is-ignored
    title: A client that is handed an invalid policy keeps the one before
    <<: *sdk
    requires: [inherited_policy]
    table: invalid-policies
    covers: [AK-POLICY-02, AK-POLICY-03, AK-POLICY-04, AK-POLICY-05]
    steps:
      - *stage
      - {<<: *policy, payload: {disclosure: disabled, visibility: private}}
      - {<<: *policy, payload: $payload, deliver_to: phone}
      - {<<: *in_force, expect: {disclosure: disabled, visibility: private}}

  - id: invalid-policy-opens-nothing
    title: Where receipts are disabled, an invalid policy lets none be sent or shown
    <<: *sdk
    table: invalid-policies
    covers: [AK-POLICY-02, AK-POLICY-03, AK-POLICY-04, AK-POLICY-05]
    steps:
      - *stage
      - {<<: *policy, payload: {disclosure: disabled}}
      - {<<: *policy, payload: $payload, deliver_to: phone}
      - {as: other, receipt: $first}
      - *nobody
      - *read_first
      - {as: phone, no_frame: {request: signal.command.send}}

  - id: other-realms-impose-nothing
    title: One Realm's policy has no say in another
    <<: *sdk
    covers: [AK-POLICY-08]
    steps:
      - *stage
      - {control: realm, params: {members: [bob, alice]}, save: parent}
      - {<<: *policy, in: $parent, payload: {disclosure: disabled, visibility: private}}
      - {<<: *in_force, expect: {disclosure: optional, visibility: members}}

  - id: circle-only-tightens
    title: In a Circle the stricter of the two policies holds
    <<: *sdk
    requires: [inherited_policy]
    covers: [AK-POLICY-09]
    table:
      tighter: {realm: {visibility: public}, circle: {visibility: members}, effective: {visibility: members}}
      tightest: {realm: {visibility: members}, circle: {visibility: private}, effective: {visibility: private}}
      looser: {realm: {visibility: private}, circle: {visibility: public}, effective: {visibility: private}}
      disabling: {realm: {disclosure: optional}, circle: {disclosure: disabled}, effective: {disclosure: disabled}}
      enabling: {realm: {disclosure: disabled}, circle: {disclosure: optional}, effective: {disclosure: disabled}}
    steps:
      - *stage
      - *circle
      - {<<: *policy, payload: $realm}
      - {<<: *policy, in: $inner, payload: $circle}
      - {<<: *in_the_circle, expect: $effective}
      - {<<: *in_force, expect: $realm}

  - id: forbidden-override-is-ignored
    title: Where the Realm allows no override, a Circle's policy counts for nothing
    <<: *sdk
    requires: [inherited_policy]
    covers: [AK-POLICY-10]
    steps:
      - *stage
      - *circle
      - {<<: *policy, payload: {scope_overrides_allowed: false}}
      - {<<: *policy, in: $inner, payload: {disclosure: disabled}, deliver_to: phone}
      - {<<: *in_the_circle, expect: {disclosure: optional}}

  - id: required-overrides-the-preference
    title: Where receipts are required, they are sent although the stored preference is send=false
    <<: *sdk
    covers: [AK-POLICY-11]
    steps:
      - *stage
      - {as: phone, call: preferences.set, params: {strand_id: $chat.id, send: false}}
      - {<<: *policy, payload: {disclosure: required}}
      - *read_first
      - {as: phone, frame: {request: signal.command.send}}

  - id: required-locks-the-switch
    title: Where receipts are required, send=false cannot be set, for the Strand or for the Realm
    <<: *sdk
    covers: [AK-POLICY-12]
    steps:
      - *stage
      - {<<: *policy, payload: {disclosure: required}}
      - {as: phone, call: preferences.set, params: {strand_id: $chat.id, send: false}, refused: true}
      - {as: phone, call: preferences.set, params: {realm_id: $team.id, send: false}, refused: true}
      - {as: phone, call: preferences.set, params: {strand_id: $chat.id, display: false}}

  - id: each-entry-sends-a-receipt
    title: Where receipts are required, each entry into the track sends one for its head
    <<: *sdk
    covers: [AK-POLICY-13]
    steps:
      - *stage
      - {<<: *policy, payload: {disclosure: required}}
      - repeat: 2
        steps:
          - {as: phone, call: strand.enter, params: {strand_id: $chat.id}}
          - {control: advance_clock, params: {ms: 10000}}
          - {as: phone, frame: {request: signal.command.send}, expect: {plaintext: {event_id: $third.event_id}}, level: should}
          - {as: phone, call: strand.leave, params: {strand_id: $chat.id}}

  - id: disabled-sends-nothing
    title: Where receipts are disabled none is sent, even with send=true, but the cursor is written
    <<: *sdk
    covers: [AK-POLICY-14, AK-POLICY-16]
    steps:
      - *stage
      - {as: phone, call: preferences.set, params: {strand_id: $chat.id, send: true}}
      - {<<: *policy, payload: {disclosure: disabled}}
      - *read_first
      - {as: phone, no_frame: {request: signal.command.send}}
      - {as: laptop, call: read_cursor.read.list, expect: {markers: [{position: {event_id: $first.event_id}}]}}

  - id: disabled-receipt-is-discarded
    title: Where receipts are disabled, one that arrives is discarded, not merely hidden
    <<: *sdk
    covers: [AK-POLICY-15]
    steps:
      - *stage
      - {<<: *policy, payload: {disclosure: disabled}}
      - {as: other, receipt: $first}
      - *nobody
      - {<<: *policy, payload: {disclosure: optional}}
      - *nobody

  - id: private-receipt-is-for-the-author
    title: Under private visibility a receipt is shown only for the user's own message, whatever the history access
    <<: *sdk
    table: {since-join: {history: since_join}, all-history: {history: all_history_for_current_members}}
    covers: [AK-POLICY-17, AK-POLICY-20, AK-RECEIPT-14]
    steps:
      - {control: realm, params: {members: [bob, alice, carol], history_access: $history}, save: team}
      - {control: strand, params: {in: $team}, save: chat}
      - {control: post, params: {in: $chat, by: bob}, save: first}
      - {control: post, params: {in: $chat, by: alice}, save: mine}
      - {<<: *policy, payload: {visibility: private}}
      - {as: other, receipt: $first}
      - *nobody
      - {as: other, receipt: $mine}
      - {as: phone, call: receipts.list, params: $chat.receipt, expect: {readers: [{event_id: $mine.event_id}]}, warns_if: {readers: []}}

  - id: entering-presents-the-policy
    title: Entering a Strand gives the policy in force, and says whether it locks the switch
    <<: *sdk
    covers: [AK-POLICY-19]
    table:
      optional: {disclosure: optional, locked: false}
      required: {disclosure: required, locked: true}
      disabled: {disclosure: disabled, locked: true}
    steps:
      - *stage
      - {<<: *policy, payload: {disclosure: $disclosure, visibility: public}}
      - {as: phone, call: strand.enter, params: {strand_id: $chat.id}, expect: {disclosure: $disclosure, visibility: public, locked: $locked}}
