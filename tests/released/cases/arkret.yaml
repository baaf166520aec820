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
  - id: advances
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
