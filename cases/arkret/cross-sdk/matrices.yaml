# Each SDK against each other, on one account and between two.
profile: arkret
anchors:
  - &matrix {phase: cross-sdk, tags: [matrix], matrix: [writer, reader], users: {bob: {}, carol: {}}, devices: {writer: alice, reader: alice}}
  - &stage
    - {control: realm, params: {members: [bob, alice, carol]}, save: team}
    - {control: strand, params: {in: $team}, save: chat}
    - {control: post, params: {in: $chat, by: bob}, save: first}
    - {control: post, params: {in: $chat, by: bob}, save: second}
    - {control: post, params: {in: $chat, by: bob}, save: third}
  - &read_second [{as: writer, call: read.mark, params: {event_id: $second.event_id}}, {control: advance_clock, params: {ms: 10000}}]
cases:
  - id: cursor-crosses-sdks
    title: A cursor that one SDK writes clears the count in the other
    <<: *matrix
    covers: [AK-SYNC-03]
    steps:
      - *stage
      - *read_second
      - {as: reader, call: read.state, params: $chat.cursor, expect: {event_id: $second.event_id, unread: 1}}

  - id: receipt-crosses-sdks
    title: A receipt that one SDK seals and signs is shown by the other
    <<: *matrix
    devices: {writer: alice, reader: bob}
    covers: [AK-RECEIPT-14]
    steps:
      - *stage
      - *read_second
      - {as: reader, call: receipts.list, params: $chat.receipt, expect: {readers: [{actor_id: $alice.actor_id, event_id: $second.event_id}]}, level: should}

  - id: preferences-cross-sdks
    title: Preferences that two SDKs set on one account add up
    <<: *matrix
    covers: [AK-PREF-02]
    steps:
      - *stage
      - {as: writer, call: preferences.set, params: {strand_id: $chat.id, send: false}}
      - {as: reader, call: preferences.set, params: {realm_id: $team.id, display: false}}
      - {as: writer, call: preferences.get, params: {strand_id: $chat.id}, expect: {send: false, display: false}}

  - id: inbox-crosses-sdks
    title: Two SDKs give a notification one id, and what one archives is archived in the other
    <<: *matrix
    covers: [AK-NOTIF-03, AK-NOTIF-13]
    steps:
      - *stage
      - {as: writer, call: notifications.query, save: inbox}
      - {as: writer, call: notifications.dispose, params: {id: $inbox.notifications.0.id, state: archived}}
      - {as: reader, call: notifications.query, params: {state: archived}, expect: {notifications: [{id: $inbox.notifications.0.id}]}}
