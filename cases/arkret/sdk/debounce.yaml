# When a client sends. The clock stands still until a case moves it.
profile: arkret
anchors:
  - &sdk
    phase: sdk
    tags: [debounce]
    devices: {phone: alice, laptop: {user: alice, agent: wire}, owner: {user: bob, agent: wire}, other: {user: carol, agent: wire}}
  - &stage
    - {control: realm, params: {members: [bob, alice, carol]}, save: team}
    - {control: strand, params: {in: $team}, save: chat}
    - {control: post, params: {in: $chat, by: bob}, save: first}
    - {control: post, params: {in: $chat, by: bob}, save: second}
    - {control: post, params: {in: $chat, by: bob}, save: third}
  - &view_first {as: phone, call: read.view, params: {event_id: $first.event_id}}
  - &view_second {as: phone, call: read.view, params: {event_id: $second.event_id}}
  - &later {control: advance_clock, params: {ms: 10000}}
  - &sent {control: advance_clock, params: {up_to_ms: 10000}}
  - &no_receipt {as: phone, no_frame: {request: signal.command.send}}
  - &no_advance {as: phone, no_frame: {request: read_cursor.command.advance}}
  - &receipt_at_second {as: phone, frame: {request: signal.command.send}, expect: {plaintext: {event_id: $second.event_id}}}
  - &advance_to_second
    as: phone
    frame: {response: read_cursor.command.advance}
    expect: {result: {position: {event_id: $second.event_id}}}
cases:
  - id: one-window-one-receipt
    title: Scrolling within one window yields one receipt, for the newest position
    <<: *sdk
    covers: [AK-DEBOUNCE-02]
    steps:
      - *stage
      - *view_first
      - {control: advance_clock, params: {ms: 400}}
      - *view_second
      - *later
      - {<<: *receipt_at_second, level: should}
      - {<<: *no_receipt, level: should}

  - id: pending-receipts-of-two-keys
    title: Pending receipts for two Strands and a thread do not displace each other
    <<: *sdk
    covers: [AK-DEBOUNCE-01]
    steps:
      - *stage
      - {control: strand, params: {in: $team}, save: news}
      - {control: post, params: {in: $news, by: bob}, save: item}
      - {control: post, params: {in: $chat, by: bob, replies_to: $first}, save: reply}
      - *view_first
      - {as: phone, call: read.view, params: {event_id: $item.event_id}}
      - {as: phone, call: read.view, params: {event_id: $reply.event_id}}
      - *sent
      - {as: phone, frame: {request: signal.command.send, where: {plaintext: {event_id: $first.event_id}}}}
      - {as: phone, frame: {request: signal.command.send, where: {plaintext: {event_id: $item.event_id}}}}
      - {as: phone, frame: {request: signal.command.send, where: {plaintext: {event_id: $reply.event_id}}}}

  - id: cursor-writes-only-advance
    title: The client submits no position at or behind the cursor that it knows
    <<: *sdk
    tags: [debounce, cursor]
    covers: [AK-DEBOUNCE-10]
    steps:
      - *stage
      - {as: laptop, advance: $second}
      - *view_first
      - *view_second
      - *later
      - *no_advance

  - id: cursor-writes-are-coalesced
    title: Pending cursor writes are merged per read scope, and one scope's does not displace another's
    <<: *sdk
    tags: [debounce, cursor]
    covers: [AK-DEBOUNCE-10]
    steps:
      - *stage
      - {control: post, params: {in: $chat, by: bob, replies_to: $first}, save: reply}
      - *view_first
      - *view_second
      - {as: phone, call: read.view, params: {event_id: $reply.event_id}}
      - *later
      - {as: phone, no_frame: {request: read_cursor.command.advance, where: {params: {$mentions: $first.event_id}}}}
      - {as: laptop, call: read_cursor.read.list, expect: {markers: {$length: 2}}}

  - id: cursor-write-waits-a-second
    title: During continuous reading nothing is written for a second, and then only the newest position
    <<: *sdk
    tags: [debounce, cursor]
    covers: [AK-DEBOUNCE-11]
    steps:
      - *stage
      - *view_first
      - {control: advance_clock, params: {ms: 999}}
      - {<<: *no_advance, level: should}
      - *view_second
      - *later
      - {<<: *advance_to_second, level: should}

  - id: unavailable-advance-is-retried-exactly
    title: After temporarily_unavailable the client sends the very same event again
    <<: *sdk
    tags: [cursor]
    covers: [AK-ADMIT-05]
    steps:
      - *stage
      - {control: coordinates, params: {post: $second, known: false}}
      - {as: phone, call: read.mark, params: {event_id: $second.event_id}, either: true}
      - *later
      - {as: phone, frame: {response: read_cursor.command.advance}, expect: {error: {status: 503}}, save: refusal}
      - {control: coordinates, params: {post: $second, known: true}}
      - *later
      - {as: phone, frame: {response: read_cursor.command.advance, where: {result: {}}}, expect: {params: {$exact: $refusal.params}}}
