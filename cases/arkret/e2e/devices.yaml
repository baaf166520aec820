# One SDK on every device.
profile: arkret
anchors:
  - &e2e {phase: e2e, users: {carol: {}}, devices: {phone: alice, laptop: alice, desk: bob}}
  - &stage
    - {control: realm, params: {members: [bob, alice, carol]}, save: team}
    - {control: strand, params: {in: $team}, save: chat}
    - {control: post, params: {in: $chat, by: bob}, save: first}
    - {control: post, params: {in: $chat, by: bob}, save: second}
    - {control: post, params: {in: $chat, by: bob}, save: third}
cases:
  - id: reading-clears-the-other-device
    title: Reading on the phone clears the count and the notifications on the laptop
    <<: *e2e
    tags: [cursor, notification]
    covers: [AK-SYNC-03]
    steps:
      - *stage
      - {as: laptop, call: read.state, params: $chat.cursor, expect: {unread: 3}}
      - {as: phone, call: read.mark, params: {event_id: $third.event_id}}
      - {control: advance_clock, params: {up_to_ms: 10000}}
      - {as: laptop, call: read.state, params: $chat.cursor, expect: {event_id: $third.event_id, unread: 0}}
      - {as: laptop, call: notifications.query, params: {state: unread}, expect: {notifications: []}}

  - id: private-reading-discloses-nothing
    title: With receipts off, reading syncs to the user's other device and shows nothing to the author
    <<: *e2e
    tags: [cursor, preference]
    covers: [AK-SYNC-05, AK-PREF-04]
    steps:
      - *stage
      - {as: laptop, call: preferences.set, params: {send: false}}
      - {as: phone, call: read.mark, params: {event_id: $second.event_id}}
      - {control: advance_clock, params: {ms: 10000}}
      - {as: laptop, call: read.state, params: $chat.cursor, expect: {unread: 1}}
      - {as: desk, call: receipts.list, params: $chat.receipt, expect: {readers: []}}

  - id: late-write-does-not-bring-counts-back
    title: A device's write that arrives after a further one moves nothing back, on either device
    <<: *e2e
    tags: [cursor]
    covers: [AK-MERGE-02]
    steps:
      - *stage
      - {as: laptop, drop: {event: delta}, times: all, name: outage}
      - {as: phone, call: read.mark, params: {event_id: $third.event_id}}
      - {control: advance_clock, params: {ms: 10000}}
      - {as: laptop, call: read.mark, params: {event_id: $first.event_id}}
      - {control: advance_clock, params: {ms: 10000}}
      - {release: outage}
      - {as: laptop, do: disconnect}
      - {as: laptop, do: connect}
      - {as: laptop, call: read.state, params: $chat.cursor, expect: {unread: 0}}
      - {as: phone, call: read.state, params: $chat.cursor, expect: {unread: 0}}
