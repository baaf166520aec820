# Every kind of message under each filter, and unusual text in a stream. The model judges each count and each row.
profile: arkret
anchors:
  - &sdk {phase: sdk, tags: [notification], users: {bob: {}, carol: {}}, devices: {phone: alice}}
  - &stage
    - {control: realm, params: {members: [bob, alice, carol]}, save: team}
    - {control: strand, params: {in: $team}, save: chat}
    - {control: post, params: {in: $chat, by: alice}, save: own}
  - &ask
    - {as: phone, call: read.state, params: $chat.cursor}
    - {as: phone, call: read.state, params: $reply.cursor}
    - {as: phone, call: notifications.query}
    - {as: phone, call: notifications.query, params: {state: unread}}
  - &every_kind
    - {control: post, params: &plain {in: $chat, by: $author}, save: plain}
    - {control: post, params: {<<: *plain, mentions: [alice]}, save: mention}
    - {control: post, params: {<<: *plain, mentions: [carol]}}
    - {control: post, params: {<<: *plain, replies_to: $own}, save: reply}
    - {control: post, params: {<<: *plain, replies_to: $own, mentions: [alice]}, save: both}
    - {control: edit, params: {post: $plain, text: new}}
  - &away {as: phone, do: disconnect}
  - &back {as: phone, do: connect}
  # Line breaks that are not JSON's, control characters, noncharacters, and text that looks like a frame.
  - &unusual
    - {control: post, params: {in: $chat, by: bob, text: "a\u2028b\u2029c\u0085d"}}
    - {control: post, params: {in: $chat, by: bob, text: "a\nb\r\nc\rd\v\f\x1c\x1e\0\x7f"}}
    - {control: post, params: {in: $chat, by: bob, text: "\ufffd\uffff\u202e\u00e9\U0001f600\U0010ffff"}}
    - {control: post, params: {in: $chat, by: bob, text: "\"}\n\ndata: {\"kind\":\"heartbeat\"}\\u0000\\"}}
    - {control: post, params: {in: $chat, by: bob, replies_to: $own}, save: reply}
cases:
  - id: each-filter-meets-each-kind-of-message
    title: Plain messages, mentions and replies are filtered alike, whenever they came, and return when a rule is lifted
    <<: *sdk
    covers: [AK-NOTIF-16, AK-NOTIF-03]
    table:
      blocked: {author: bob, filter: {control: rules, params: {user: alice, blocked: [bob]}}}
      muted: {author: bob, filter: {control: rules, params: {user: alice, muted: [$chat]}}}
      own: {author: alice, filter: []}
      redacted: {author: bob, filter: [{control: redact, params: {post: $mention}}, {control: redact, params: {post: $both}}]}
    steps: [*stage, *every_kind, *ask, $filter, *ask, *every_kind, *ask, *away, *back, *ask, {control: rules, params: {user: alice}}, *ask]

  - id: unusual-text-loses-no-message
    title: Messages with any text are counted, live and in a catch-up
    <<: *sdk
    covers: [AK-UNREAD-01]
    steps: [*stage, *unusual, *ask, *away, *unusual, *back, *ask]
