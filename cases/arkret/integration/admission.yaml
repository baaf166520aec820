# What the Station admits: each wrong type, near twins, retries, and members who come and go.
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
  - &club
    - {control: realm, params: {members: [bob, alice]}, save: club}
    - {control: strand, params: {in: $club}, save: lounge}
    - {control: post, params: {in: $lounge, by: bob}, save: joke}
  - &cursors {<<: *server, tags: [cursor]}
  - &signals {<<: *server, tags: [receipt]}
  - &violation {refused: {code: schema_violation}}
  - &advance {as: phone, advance: $first, <<: *violation}
  - &receipt {as: phone, receipt: $first, <<: *violation}
  - &store {as: phone, store: ak.read_receipt.preferences, value: {}}
  - &policy {as: owner, submit: receipt_policy, in: $team, payload: {disclosure: disabled}}
  - &list {as: phone, call: read_cursor.read.list}
  - &no_signal {as: owner, no_frame: {event: signal}}
  - &tick {control: advance_clock, params: {ms: 1000}}
cases:
  - id: mistyped-advance-is-refused
    title: An advance with a wrong type in any field is refused
    <<: *cursors
    table: wrong-types
    covers: [AK-CURSOR-03]
    steps:
      - *stage
      - {<<: *advance, with: {schema: $wrong}}
      - {<<: *advance, with: {actor_id: $wrong}}
      - {<<: *advance, with: {device_id: $wrong}}
      - {<<: *advance, with: {realm_id: $wrong}}
      - {<<: *advance, with: {read_scope: $wrong}}
      - {<<: *advance, with: {position: $wrong}}
      - {<<: *advance, with: {position: {event_id: $wrong}}}
      - {<<: *advance, with: {position: {hlc: $wrong}}}
      - {<<: *advance, tamper: {created_at: $wrong}}
      - {<<: *advance, tamper: {producer_proof: $wrong}}
      - {<<: *list, expect: {markers: []}}

  - id: mistyped-signal-is-refused
    title: A Signal with a wrong type in any outer field is refused
    <<: *signals
    table: wrong-types
    covers: [AK-RECEIPT-11]
    steps:
      - *stage
      - {<<: *receipt, reseal: {realm_id: $wrong}}
      - {<<: *receipt, reseal: {scope_ref: $wrong}}
      - {<<: *receipt, reseal: {sender_actor_id: $wrong}}
      - {<<: *receipt, reseal: {authority_commit_id: $wrong}}
      - {<<: *receipt, reseal: {signal_class: $wrong}}
      - {<<: *receipt, reseal: {sent_at: $wrong}}
      - {<<: *receipt, reseal: {expires_at: $wrong}}
      - {<<: *receipt, reseal: {encrypted_payload: {epoch: $wrong}}}
      - {<<: *receipt, reseal: {encrypted_payload: {nonce: $wrong}}}
      - {<<: *receipt, tamper: {proof: $wrong}}
      - *no_signal

  - id: mistyped-write-is-refused
    title: An account data write with a wrong type in any field is refused
    <<: *server
    tags: [preference]
    table: wrong-types
    covers: [AK-DATA-03]
    steps:
      - {<<: [*store, *violation], with: {key: $wrong}}
      - {<<: [*store, *violation], with: {expected_server_revision: $wrong}}
      - {<<: [*store, *violation], with: {encrypted_payload: $wrong}}
      - {<<: [*store, *violation], with: {encrypted_payload: {aad: $wrong}}}
      - {<<: *store, expect: {revision: 1}}

  - id: number-beyond-a-double-is-refused
    title: An unsafe integer, a lone surrogate and a date that does not exist are refused
    <<: *server
    covers: [AK-DATA-06]
    steps:
      - *stage
      - {<<: [*store, *violation], respell: ['"expected_server_revision":0', '"expected_server_revision":9007199254740993']}
      - {<<: [*store, *violation], respell: ['"principal_id":"', '"principal_id":"\ud800']}
      - {<<: *receipt, envelope: {expires_at: "2026-02-30T00:00:00.000Z"}}

  - id: twin-triples-have-their-own-cursors
    title: Two Realms, two tracks and the whole Strand each keep a cursor, whatever the order of keys, and the list filters
    <<: *cursors
    covers: [AK-CURSOR-05]
    steps:
      - *stage
      - *club
      - {as: phone, advance: $third, at: $team.cursor}
      - {as: phone, advance: $joke, at: $club.cursor}
      - {as: phone, advance: $third}
      - {as: phone, advance: $second, with: {read_scope: {kind: strand, container_ref: $chat.id, track_name: notes}}, expect: {position: {event_id: $second.event_id}}}
      - {as: phone, advance: $first, with: {read_scope: {kind: strand, container_ref: $chat.id}}, expect: {position: {event_id: $first.event_id}}}
      - {as: laptop, advance: $first, with: {read_scope: {track_name: discussion, container_ref: $chat.id, kind: strand}}, expect: {position: {event_id: $third.event_id}}}
      - {<<: *list, expect: {markers: {$length: 5}}}
      - {<<: *list, params: {realm_id: $club.id}, expect: {markers: [{position: {event_id: $joke.event_id}}]}}

  - id: station-compares-every-part-of-an-hlc
    title: HLCs that differ only in the counter or the node decide before the device does
    <<: *cursors
    covers: [AK-MERGE-04]
    table:
      counter: {low: 019b76daa800-0009-ffffffff, high: 019b76daa800-000a-00000000}
      node: {low: 019b76daa800-0001-00000001, high: 019b76daa800-0001-00000002}
    steps:
      - *stage
      - {as: laptop, advance: $first, hlc: $low}
      - *tick
      - {as: phone, advance: $first, hlc: $high, expect: &won {device_id: $phone.device_id, updated_at: "2026-01-01T00:00:01.000Z"}}
      - *tick
      - {as: laptop, advance: $first, hlc: $low, expect: *won}
      - {as: phone, advance: $first, hlc: $high, expect: *won}

  - id: retry-is-the-senders-alone
    title: A write or a policy that is sent again changes nothing, and no other device may send an event again
    <<: *server
    covers: [AK-ADMIT-06, AK-DATA-01, AK-POLICY-06]
    steps:
      - *stage
      - {as: phone, advance: $first}
      - {as: phone, frame: {request: read_cursor.command.advance}, save: advance}
      - {as: other, call: read_cursor.command.advance, params: $advance.params, refused: true}
      - {as: laptop, call: read_cursor.command.advance, params: $advance.params, refused: true}
      - {<<: *store, save: entry}
      - {as: phone, frame: {request: account_data.resource.replace}, save: write}
      - *tick
      - {<<: *store, revision: 1, expect: {updated_at: "2026-01-01T00:00:01.000Z"}, save: latest}
      - &again {as: phone, call: account_data.resource.replace, params: {account_data_key: ak.read_receipt.preferences, set_event: $write.params.set_event}}
      - {as: phone, frame: {response: account_data.resource.replace, where: {result: {revision: 1}}}}
      - {as: phone, frame: {response: account_data.resource.replace, where: {result: {revision: 1}}}}
      - {<<: *again, as: other, refused: true}
      - {as: phone, call: account_data.resource.get, params: {account_data_key: ak.read_receipt.preferences}, expect: $latest}
      - {as: other, call: account_data.resource.get, params: {account_data_key: ak.read_receipt.preferences}, refused: {code: not_found}}
      - {<<: *policy, save: accepted}
      - {as: owner, frame: {request: events.command.submit}, save: submission}
      - {<<: *policy, payload: {disclosure: optional}}
      - {control: timeline, params: {in: $team}, save: before}
      - {as: owner, call: events.command.submit, params: $submission.params, expect: {status: duplicate, commit: $accepted.commit}}
      - {control: timeline, params: {in: $team}, expect: $before}

  - id: changed-event-is-refused
    title: An event that was changed after signing, or that names another Realm than its cursor, is refused
    <<: *cursors
    covers: [AK-ADMIT-06]
    steps:
      - *stage
      - *club
      - {as: phone, advance: $first, tamper: {payload: {position: {event_id: $third.event_id}}}, refused: true}
      - {as: phone, advance: $first, tamper: {producer_proof: {created_at: "2026-01-01T00:00:00.001Z"}}, refused: true}
      - {as: phone, advance: $first, at: $club.cursor, with: {realm_id: $team.id}, refused: true}
      - {as: phone, advance: $first, with: {actor_id: {account_id: {station_id: "ak:did_core:web:other.test"}}}, refused: true}
      - {<<: *list, expect: {markers: []}}

  - id: readable-range-follows-the-membership
    title: A cursor is admitted at a redacted message, not after leaving, and after a return only from then on
    <<: *cursors
    covers: [AK-ADMIT-02]
    steps:
      - *stage
      - *circle
      - {control: redact, params: {post: $first}}
      - {as: phone, advance: $first}
      - {control: remove, params: {in: $team, user: alice}}
      - {as: phone, advance: $second, refused: {code: param_invalid}}
      - {as: phone, advance: $aside, refused: {code: param_invalid}}
      - {control: post, params: {in: $chat, by: bob}, save: meanwhile}
      - {control: join, params: {in: $team, user: alice}}
      - {control: post, params: {in: $chat, by: bob}, save: welcome}
      - {as: phone, advance: $meanwhile, refused: {code: param_invalid}}
      - {as: phone, advance: $aside, refused: {code: param_invalid}}
      - {<<: *list, expect: {markers: [{position: {event_id: $first.event_id}}]}}
      - {as: phone, advance: $welcome, expect: {position: {event_id: $welcome.event_id}}}

  - id: revoked-token-is-refused
    title: A device whose token is no longer valid can neither read nor write, and the account's other device can
    <<: *cursors
    covers: [AK-ADMIT-08]
    steps:
      - *stage
      - {as: phone, advance: $first}
      - {control: revoke_token, params: {device: phone}}
      - {<<: *list, refused: {code: unauthenticated}}
      - {as: phone, advance: $second, refused: {code: unauthenticated}}
      - {<<: *list, as: laptop, expect: {markers: [{position: {event_id: $first.event_id}}]}}

  - id: signal-reaches-every-current-device
    title: A Signal reaches each device of each member once and unchanged, also after a reconnect or a late join
    <<: *signals
    covers: [AK-SIGNAL-07, AK-RECEIPT-12]
    steps:
      - *stage
      - *circle
      - {as: laptop, do: disconnect}
      - {as: laptop, do: connect}
      - {control: join, params: {in: $inner, user: carol}}
      - {as: owner, receipt: $aside}
      - {as: owner, frame: {request: signal.command.send}, save: sent}
      - &heard {as: phone, frame: {event: signal}, expect: {params: {envelope: {$exact: $sent.params}, delivery_authority: {recipient_account_id: $alice.actor_id.account_id, key: {actor: $bob.actor_id, verification_method: $sent.params.proof.verification_method}}}}}
      - {<<: *heard, as: laptop}
      - {as: other, frame: {event: signal}, expect: {params: {delivery_authority: {recipient_account_id: $carol.actor_id.account_id}}}}
      - {control: remove, params: {in: $team, user: carol}}
      - {as: phone, receipt: $aside}
      - {as: phone, receipt: $first}
      - {repeat: 2, steps: [{as: laptop, frame: {event: signal}}]}
      - {as: laptop, no_frame: {event: signal}}
      - {as: other, no_frame: {event: signal}}

  - id: closing-one-stream-leaves-the-other
    title: A device with two Signal streams still hears on one when the other has closed
    <<: *signals
    covers: [AK-SIGNAL-07]
    steps:
      - *stage
      - {as: phone, call: signal.stream.subscribe, pending: second}
      - {as: owner, receipt: $first}
      - {await: second}
      - {repeat: 3, steps: [{as: owner, receipt: $first}]}
      - {repeat: 5, steps: [{as: phone, frame: {event: signal}}]}

  - id: signal-needs-a-current-member
    title: A Signal from outside its scope, from a former member, for another device or Realm, or too large is refused
    <<: *signals
    covers: [AK-SIGNAL-06, AK-RECEIPT-13, AK-SIGNAL-03]
    steps:
      - *stage
      - *circle
      - *club
      - {control: timeline, params: {in: $club}, save: elsewhere}
      - {as: other, receipt: $aside, refused: true}
      - {as: phone, receipt: $first, envelope: {realm_id: $club.id}, refused: true}
      - {as: phone, receipt: $aside, envelope: {realm_id: $club.id, parent_realm_authority_commit_id: $elsewhere.checkpoint, scope_ref: {realm_id: $club.id}}, refused: true}
      - {as: phone, receipt: $first, envelope: {authority_commit_id: $elsewhere.checkpoint}, refused: true}
      - {as: phone, receipt: $first, envelope: {sender_device_id: $laptop.device_id}, refused: true}
      - {as: phone, receipt: $first, tamper: {signal_class: setup}, refused: true}
      - {as: phone, receipt: $first, reseal: {encrypted_payload: {ciphertext: {$repeat: [A, 65000]}}}, refused: true}
      - {control: remove, params: {in: $team, user: carol}}
      - {as: other, receipt: $first, refused: true}
      - *no_signal
      - {as: phone, receipt: $first, reseal: {encrypted_payload: {ciphertext: {$repeat: [A, 62824]}}}}

  - id: signal-may-be-late-while-it-lives
    title: A Signal may name an earlier commit and arrive in its last millisecond, but its life counts from its sending
    <<: *signals
    covers: [AK-SIGNAL-01, AK-SIGNAL-03]
    steps:
      - *stage
      - {control: timeline, params: {in: $team}, save: earlier}
      - {control: post, params: {in: $chat, by: bob}}
      - {control: advance_clock, params: {ms: 29999}}
      - &late {as: phone, receipt: $first, envelope: &sent {authority_commit_id: $earlier.checkpoint, sent_at: "2026-01-01T00:00:00.000Z", expires_at: "2026-01-01T00:00:30.000Z"}}
      - {<<: *late, envelope: {<<: *sent, expires_at: "2026-01-01T00:00:40.000Z"}, refused: {code: signal_ttl_out_of_range}}
      - {<<: *late, envelope: {<<: *sent, sent_at: "2026-01-01T00:00:31.000Z"}, refused: true}
      - {control: advance_clock, params: {ms: 1}}
      - {<<: *late, refused: true}

  - id: refused-signals-use-up-no-allowance
    title: A sender gets its whole allowance in each window, whatever was refused, and what is over it is not relayed
    <<: *signals
    covers: [AK-DEBOUNCE-06]
    steps:
      - *stage
      - {control: rate_limit, params: {signals: 3, window_ms: 5000}}
      - repeat: 2
        steps:
          - {as: phone, receipt: $first, envelope: {signal_class: moderation}, refused: true}
          - {repeat: 3, steps: [{as: phone, receipt: $first}, {as: owner, frame: {event: signal}}]}
          - *tick
          - {repeat: 3, steps: [{as: phone, receipt: $first, refused: {code: rate_limited, retry_after_ms: {$gt: 0, $lte: 5000}}, level: should}]}
          - {control: advance_clock, params: {ms: 4000}}
      - *no_signal

  - id: policy-needs-a-current-controller
    title: One who controls another Realm, or has left this one, sets no policy here
    <<: *server
    tags: [policy]
    covers: [AK-POLICY-06]
    steps:
      - *stage
      - {control: realm, params: {members: [alice, bob]}, save: club}
      - {<<: *policy, in: $club, refused: true}
      - {<<: *policy, as: phone, refused: true}
      - {control: remove, params: {in: $team, user: bob}}
      - {<<: *policy, refused: true}

  - id: latest-policy-decides-on-overrides
    title: Overrides are allowed again by the Realm's latest policy, and another Realm's has no say
    <<: *server
    tags: [policy]
    requires: [inherited_policy]
    covers: [AK-POLICY-10]
    steps:
      - *stage
      - *circle
      - *club
      - {<<: *policy, payload: {scope_overrides_allowed: false}}
      - {control: post, params: {in: $chat, by: bob}}
      - {<<: *policy, in: $inner, refused: true}
      - {<<: *policy, payload: {visibility: public}}
      - {<<: *policy, in: $club, payload: {scope_overrides_allowed: false}}
      - {<<: *policy, in: $inner}
