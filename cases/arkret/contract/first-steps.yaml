# What a client puts on the wire, smallest steps first. Bob controls the Realm.
profile: arkret
anchors:
  - &sdk
    phase: contract
    tags: [cursor, receipt]
    devices: {phone: alice, laptop: {user: alice, agent: wire}, owner: {user: bob, agent: wire}, other: {user: carol, agent: wire}}
  - &stage
    - {control: realm, params: {members: [bob, alice, carol]}, save: team}
    - {control: strand, params: {in: $team}, save: chat}
    - {control: post, params: {in: $chat, by: bob}, save: first}
    - {control: post, params: {in: $chat, by: bob}, save: second}
    - {control: post, params: {in: $chat, by: bob}, save: third}
  - &mark_first {as: phone, call: read.mark, params: {event_id: $first.event_id}}
  - &example
    recipient_account_id: {principal_id: "ak:did_core:web:alice.example", station_id: "ak:did_core:web:ps.example"}
    realm_id: ak:realm:Ac1aCK8aQdnkYImvdH3DFjq4jDCP198pXYWCGzGuVyj5
    source_event_id: ak:event:AU_oCPn_WTIYBhptsMI1qfZ28EaYvJo6qGTYZmYG4u7J
    notification_kind: mention
  - &example_id ak:notification_projection:AcDdfcnJk6U1tjvzQvBEKrNJ6zDKlNhVFeh22cy8n_2V
cases:
  - id: example-notification-id
    title: The chapter's example notification id follows from its fields
    <<: *sdk
    tags: [notification]
    covers: [AK-NOTIF-01]
    steps:
      - {as: phone, call: notifications.id, params: *example, expect: *example_id}

  - id: every-field-is-in-the-id
    title: Changing any field of the preimage gives another id
    <<: *sdk
    tags: [notification]
    covers: [AK-NOTIF-02]
    table:
      station: {changed: {<<: *example, recipient_account_id: {principal_id: "ak:did_core:web:alice.example", station_id: "ak:did_core:web:other.example"}}}
      realm: {changed: {<<: *example, realm_id: "ak:realm:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"}}
      source: {changed: {<<: *example, source_event_id: "ak:event:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"}}
      kind: {changed: {<<: *example, notification_kind: reply}}
    steps:
      - {as: phone, call: notifications.id, params: *example, save: original}
      - {as: phone, call: notifications.id, params: $changed, expect: {$not: $original}}

  - id: advance-is-a-signed-closed-cursor
    title: An advance is a whole signed event, whose payload is a cursor and nothing more
    <<: *sdk
    tags: [cursor]
    covers: [AK-CURSOR-03, AK-CURSOR-04, AK-CURSOR-08, AK-ADMIT-06]
    steps:
      - *stage
      - *mark_first
      - as: phone
        frame: {response: read_cursor.command.advance}
        expect:
          result: {position: {event_id: $first.event_id}}
          params:
            advance_event:
              event:
                payload:
                  $exact:
                    schema: ak.schema.read_cursor.v1
                    actor_id: $alice.actor_id
                    device_id: $phone.device_id
                    realm_id: $team.id
                    read_scope: {kind: strand, container_ref: $chat.id, track_name: discussion}
                    position: {event_id: $first.event_id, hlc: {$type: string}}

  - id: receipt-is-a-sealed-session-signal
    title: A receipt is a closed object inside a session Signal, whose outside gives nothing away
    <<: *sdk
    tags: [receipt]
    covers: [AK-RECEIPT-02, AK-RECEIPT-03, AK-RECEIPT-04, AK-RECEIPT-05, AK-RECEIPT-07, AK-RECEIPT-13]
    steps:
      - *stage
      - *mark_first
      - as: phone
        frame: {request: signal.command.send}
        save: signal
        expect:
          params: {signal_class: session, sender_actor_id: $alice.actor_id, scope_ref: $team.scope_ref}
          plaintext:
            $exact:
              kind: ak.receipt.read
              payload_sequence: {$type: string}
              actor_id: $alice.actor_id
              read_scope: {kind: strand, object_ref: $chat.id, track_name: discussion}
              event_id: $first.event_id
              hlc: {$optional: {$type: string}}
      - {as: phone, check: $signal.params, expect: {$not: {$one_of: [{$mentions: $chat.id}, {$mentions: $first.event_id}, {$mentions: ak.receipt}]}}}
      - {as: phone, frame: {response: signal.command.send}, expect: {result: {accepted: true}}}

  - id: receipt-is-canonical
    title: A receipt's plaintext is canonical JSON
    <<: *sdk
    tags: [receipt]
    covers: [AK-RECEIPT-15]
    steps: [*stage, *mark_first, {as: phone, frame: {request: signal.command.send}, expect: {is_canonical: true}}]

  - id: reading-leaves-no-shared-trace
    title: Neither a cursor nor a receipt is submitted to the Realm's history
    <<: *sdk
    covers: [AK-RECEIPT-01, AK-CURSOR-01, AK-SYNC-05]
    steps:
      - *stage
      - {control: timeline, params: {in: $team}, save: before}
      - *mark_first
      - {as: phone, no_frame: {request: events.command.submit}}
      - {control: timeline, params: {in: $team}, expect: $before}

  - id: sequence-rises
    title: Each receipt has a greater payload_sequence than the last, across a reconnect too
    <<: *sdk
    tags: [receipt, reconnect]
    covers: [AK-RECEIPT-06]
    steps:
      - *stage
      - *mark_first
      - {as: phone, frame: {request: signal.command.send}, save: last}
      - {as: phone, call: read.mark, params: {event_id: $second.event_id}}
      - &next {as: phone, frame: {request: signal.command.send}, expect: {sequence: {$gt: $last.sequence}}, save: last}
      - {as: phone, do: disconnect}
      - {as: phone, do: connect}
      - {as: phone, call: read.mark, params: {event_id: $third.event_id}}
      - *next
