# The Station's side of cursors. Devices are numbered as written, so the laptop's id is the greater.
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
  - &cursor {<<: *server, tags: [cursor]}
  - &nothing_written {as: phone, call: read_cursor.read.list, expect: {markers: []}}
  - &updates {event: delta, where: {params: {to_device: {deliveries: {$length: {$gt: 0}}}}}}
cases:
  - id: station-merges-in-any-order
    title: On one stream the furthest of three cursors wins in every arrival order, against the HLCs
    <<: *cursor
    table: arrival-orders
    covers: [AK-MERGE-01, AK-MERGE-02]
    steps:
      - *stage
      - {as: phone, advance: $a.post, hlc: $a.hlc}
      - {as: laptop, advance: $b.post, hlc: $b.hlc}
      - {as: phone, advance: $c.post, hlc: $c.hlc, expect: {position: {event_id: $third.event_id}}}

  - id: station-compares-streams-by-hlc
    title: Between two streams the greater HLC wins, in either order, whatever the positions
    <<: *cursor
    table:
      winner-first: {a: {post: $aside, hlc: 9}, b: {post: $third, hlc: 5}}
      winner-last: {a: {post: $third, hlc: 5}, b: {post: $aside, hlc: 9}}
    covers: [AK-MERGE-03]
    steps:
      - *stage
      - *circle
      - {as: phone, advance: $a.post, hlc: $a.hlc, at: $team.cursor}
      - {as: laptop, advance: $b.post, hlc: $b.hlc, at: $team.cursor, expect: {position: {event_id: $aside.event_id}}}

  - id: same-event-goes-by-hlc
    title: Of two cursors on one event the greater HLC wins
    <<: *cursor
    table: {rising: {a: 1, b: 9, winner: $laptop.device_id}, falling: {a: 9, b: 1, winner: $phone.device_id}}
    covers: [AK-MERGE-04]
    steps:
      - *stage
      - {as: phone, advance: $first, hlc: $a}
      - {as: laptop, advance: $first, hlc: $b, expect: {device_id: $winner}}

  - id: tie-goes-to-the-greater-device
    title: With equal HLCs and no dominance, the greater device id wins in either order
    <<: *cursor
    table: {winner-first: {a: laptop, b: phone}, winner-last: {a: phone, b: laptop}}
    covers: [AK-MERGE-05]
    steps:
      - *stage
      - {as: $a, advance: $first, hlc: 5}
      - {as: $b, advance: $first, hlc: 5, expect: {device_id: $laptop.device_id}}

  - id: advance-is-not-history
    title: An advance adds nothing to the Realm's timeline, and is refused as a shared event
    <<: *cursor
    covers: [AK-CURSOR-01, AK-CURSOR-02]
    steps:
      - *stage
      - {control: timeline, params: {in: $team}, save: before}
      - {as: phone, advance: $first}
      - {as: owner, submit: ak.read_cursor.advance, in: $team, payload: {disclosure: optional}, refused: {code: unsupported_event_kind}}
      - {control: timeline, params: {in: $team}, expect: $before}

  - id: cursor-schema-is-closed
    title: A cursor with a field too many or too few, or a read scope that is not a cursor's, is refused
    <<: *cursor
    covers: [AK-CURSOR-03, AK-CURSOR-04, AK-CURSOR-08, AK-THREAD-03, AK-THREAD-04]
    table:
      no-schema: {change: {schema: {$absent: true}}}
      bad-hlc: {change: {position: {hlc: "5"}}}
      id: {change: {id: "ak:read_cursor:1"}}
      updated-at: {change: {updated_at: "2026-01-01T00:00:00.000Z"}}
      track: {change: {read_scope: {kind: strand, container_ref: $chat.id, track: discussion}}}
      object-ref: {change: {read_scope: {kind: thread, object_ref: $first.message_id}}}
      receipts-kind: {change: {read_scope: {kind: message, container_ref: $first.message_id}}}
    steps: [*stage, {as: phone, advance: $first, with: $change, refused: {code: schema_violation}}, *nothing_written]

  - id: one-cursor-per-triple
    title: Devices share the cursor of one actor, Realm and read scope, and other triples have their own
    <<: *cursor
    covers: [AK-CURSOR-05, AK-THREAD-01, AK-THREAD-02]
    steps:
      - *stage
      - {control: post, params: {in: $chat, by: bob, replies_to: $first}, save: reply}
      - {as: phone, advance: $first}
      - {as: phone, advance: $reply}
      - {as: laptop, advance: $second}
      - {as: other, advance: $third}
      - as: phone
        call: read_cursor.read.list
        params: {realm_id: $team.id}
        expect: {markers: {$any_order: [{position: {event_id: $second.event_id}}, {position: {event_id: $reply.event_id}}]}}

  - id: update-needs-no-revision
    title: A second advance needs no revision and no time in its payload
    <<: *cursor
    covers: [AK-CURSOR-06]
    steps:
      - *stage
      - {as: phone, advance: $first}
      - {as: phone, advance: $second, expect: {position: {event_id: $second.event_id}}}

  - id: updated-at-is-the-winners
    title: updated_at is the winning advance's created_at, also in the answer to one that lost
    <<: *cursor
    covers: [AK-CURSOR-07]
    steps:
      - *stage
      - {as: phone, advance: $second, expect: &won {updated_at: "2026-01-01T00:00:00.000Z"}}
      - {as: laptop, frame: *updates, expect: {params: {to_device: {deliveries: [{device_message: {content: *won}}]}}}}
      - {control: advance_clock, params: {ms: 5000}}
      - {as: laptop, advance: $first, expect: *won}

  - id: late-winner-brings-its-own-time
    title: An advance that comes late and wins sets updated_at back to its own created_at
    <<: *cursor
    covers: [AK-CURSOR-07]
    steps:
      - *stage
      - {control: coordinates, params: {post: $second, known: false}}
      - {as: phone, advance: $second, refused: true}
      - {as: phone, frame: {request: read_cursor.command.advance}, save: early}
      - {control: advance_clock, params: {ms: 5000}}
      - {as: laptop, advance: $first}
      - {control: coordinates, params: {post: $second, known: true}}
      - {as: phone, call: read_cursor.command.advance, params: $early.params, expect: *won}

  - id: exact-retry-changes-nothing
    title: The same bytes again get their first outcome and are not fanned out; other bytes under that id conflict
    <<: *cursor
    covers: [AK-ADMIT-06]
    steps:
      - *stage
      - {as: phone, advance: $first, hlc: 1, save: outcome}
      - {as: phone, frame: {request: read_cursor.command.advance}, save: sent}
      - {as: phone, advance: $second, hlc: 2}
      - {repeat: 2, steps: [{as: laptop, frame: *updates}]}
      - {as: phone, call: read_cursor.command.advance, params: $sent.params, expect: {$exact: $outcome}}
      - {as: laptop, no_frame: *updates}
      - {as: phone, advance: $third, tamper: {event_id: $sent.params.advance_event.event.event_id}, refused: {code: duplicate_conflict}}

  - id: only-the-winner-is-stored
    title: The Station keeps the winning cursor, and no history of the others
    <<: *cursor
    covers: [AK-CURSOR-09]
    steps:
      - *stage
      - {as: phone, advance: $first}
      - {as: phone, advance: $second}
      - {control: cursor_storage, expect: [{position: {event_id: $second.event_id}}], level: should}

  - id: position-in-another-realm-is-refused
    title: A position that is committed in another Realm is refused, and nothing is written
    <<: *cursor
    covers: [AK-ADMIT-01]
    steps:
      - *stage
      - {control: realm, params: {members: [alice]}, save: notes}
      - {as: phone, advance: $first, at: $notes.cursor, refused: {code: param_invalid}}
      - *nothing_written

  - id: unreadable-position-is-refused
    title: A position in a Circle that the owner is not in, or from before they joined, is refused
    <<: *cursor
    covers: [AK-ADMIT-02]
    steps:
      - *stage
      - *circle
      - {as: other, advance: $aside, refused: {code: param_invalid}}
      - {control: join, params: {in: $inner, user: carol}}
      - {as: other, advance: $aside, refused: {code: param_invalid}}
      - {<<: *nothing_written, as: other}

  - id: container-plays-no-part
    title: A position outside the container that the read scope names is admitted
    <<: *cursor
    covers: [AK-ADMIT-03]
    steps:
      - *stage
      - {control: strand, params: {in: $team}, save: news}
      - {as: phone, advance: $first, at: $news.cursor, expect: {position: {event_id: $first.event_id}}}

  - id: unknown-coordinates-write-nothing
    title: A position whose coordinates the Station lacks is refused for now, and nothing is stored meanwhile
    <<: *cursor
    covers: [AK-ADMIT-04]
    steps:
      - *stage
      - {control: coordinates, params: {post: $first, known: false}}
      - {as: phone, advance: $first, hlc: 1, refused: {code: temporarily_unavailable}}
      - *nothing_written
      - {control: coordinates, params: {post: $first, known: true}}
      - {as: phone, advance: $first, hlc: 1}

  - id: unsigned-advance-is-refused
    title: An advance with a broken proof, or for another device or actor, is refused
    <<: *cursor
    covers: [AK-ADMIT-06]
    steps:
      - *stage
      - {as: phone, advance: $first, tamper: {producer_proof: {jws: eyJhbGciOiJFZDI1NTE5In0..AAAA}}, refused: true}
      - {as: phone, advance: $first, with: {device_id: $laptop.device_id}, refused: true}
      - {as: other, advance: $first, with: {actor_id: $alice.actor_id}, refused: true}
      - *nothing_written

  - id: station-builds-no-advance
    title: Bare cursor fields, or an event without a proof, are not made into an advance
    <<: *cursor
    covers: [AK-ADMIT-07]
    steps:
      - *stage
      - {as: phone, advance: $first, tamper: {producer_proof: {$absent: true}}, refused: true}
      - {as: phone, frame: {request: read_cursor.command.advance}, save: sent}
      - {as: phone, call: read_cursor.command.advance, params: $sent.params.advance_event.event.payload, refused: true}
      - *nothing_written

  - id: cursor-is-private
    title: Another member is shown nothing of a cursor, by list or by stream
    <<: *cursor
    covers: [AK-SYNC-01, AK-SYNC-05]
    steps:
      - *stage
      - {as: phone, advance: $first}
      - {<<: *nothing_written, as: owner}
      - {as: owner, no_frame: *updates}
      - {as: owner, no_frame: {event: signal}}

  - id: winner-reaches-the-other-device
    title: The winning cursor reaches the actor's other device as a read_cursor_update
    <<: *cursor
    covers: [AK-SYNC-02]
    steps:
      - *stage
      - {as: phone, advance: $first}
      - as: laptop
        frame: *updates
        expect:
          params:
            to_device:
              deliveries:
                - device_message:
                    kind: ak.read_cursor.update
                    recipient_device_id: $laptop.device_id
                    content: {schema: ak.schema.read_cursor_update.v1, position: {event_id: $first.event_id}}

  - id: catch-up-is-coalesced
    title: A device that was away gets the final cursor once, with a sync token
    <<: *cursor
    tags: [cursor, reconnect]
    covers: [AK-SYNC-07]
    steps:
      - *stage
      - {as: laptop, do: disconnect}
      - {as: phone, advance: $first}
      - {as: phone, advance: $second}
      - {as: laptop, do: connect}
      - as: laptop
        frame: *updates
        expect: {params: {cursor: {$type: string}, to_device: {deliveries: [{device_message: {content: {position: {event_id: $second.event_id}}}}]}}}
        level: should
