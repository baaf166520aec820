# Read state and delivery do not touch each other.
profile: aun
anchors:
  - &e2e
    phase: e2e
    table: scopes
    tags: [$scope]
    devices: {phone: alice, laptop: alice, sender: {user: bob, agent: wire}}
  - &team {as: sender, group: team, members: [alice]}
  - &first {as: sender, send: $to_alice, save: first}
  - &second {as: sender, send: $to_alice, save: second}
  - &at_first {group_id: $group_id, topic_key: inbox, last_read_message_id: $first.id}
  - &at_second {<<: *at_first, last_read_message_id: $second.id}
  - &one_sdk {<<: *e2e, devices: {phone: alice, sender: {user: bob, agent: wire}}}
  - &not_pulling {phone: {user: alice, background_sync: false}, sender: {user: bob, agent: wire}}
cases:
  - id: read-state-acknowledges-nothing
    title: Reports and queries, successful or refused, leave the server's delivery cursors alone
    <<: *e2e
    devices: *not_pulling
    covers: [AUN-ISO-01, AUN-ISO-02]
    steps:
      - *team
      - {as: phone, drop: {event: $notice}, times: all}
      - *first
      - {as: phone, raw: $pull, params: {group_id: $group_id}}
      - {control: cursors, params: &in_the_team {device: phone, group: $team.id}, save: before}
      - {as: phone, call: $read, params: *at_first}
      - {as: phone, call: $read, params: {<<: *at_first, topic_key: ""}, refused: true}
      - {as: phone, call: $query, expect: {states: [{mapping_status: resolved}]}}
      - {as: phone, no_frame: {request: $ack}}
      - {control: cursors, params: {device: phone}, expect: {acks: []}}
      - {control: cursors, params: *in_the_team, expect: $before}

  - id: read-state-skips-no-message
    title: A message that was reported and queried before it was pulled is still delivered
    <<: *one_sdk
    covers: [AUN-ISO-01, AUN-ISO-02]
    steps:
      - *team
      - {as: phone, drop: {event: $notice}}
      - {as: sender, send: $to_alice, save: first}
      - {as: phone, raw: $pull, params: {group_id: $group_id}}
      - {as: phone, call: $read, params: *at_first}
      - {as: phone, call: $query, expect: {states: [{mapping_status: resolved}]}}
      - {as: sender, send: $to_alice, save: second}
      - {as: phone, event: $received, where: {message_id: $second.id}}
      - {as: phone, event: $received, where: {message_id: $first.id}}

  - id: history-is-the-same-after-a-report
    title: History and pull give the same messages after a report as before it
    <<: *one_sdk
    covers: [AUN-ISO-03]
    steps:
      - *team
      - {as: sender, send: $to_alice, text: one, save: first}
      - {as: phone, event: $received, save: one}
      - {as: sender, send: $to_alice, text: two, save: second}
      # The manuals let an SDK deliver a message twice.
      - {as: phone, event: $received, where: {message_id: $second.id}, save: two}
      - {as: phone, raw: $pull, params: {group_id: $group_id}, save: before}
      - {as: phone, call: $read, params: *at_first}
      - as: phone
        call: $history
        params: {group_id: $group_id, sender_aid: $sender_aid, before_seq: 9007199254740991}
        expect:
          messages:
            $any_order:
              - {message_id: $first.id, seq: $one.seq, payload: {text: one}}
              - {message_id: $second.id, seq: $two.seq, payload: {text: two}}
      - {as: phone, raw: $pull, params: {group_id: $group_id}, expect: {messages: $before.messages}}

  - id: receiving-is-not-reading
    title: Receiving, pulling and acknowledging a message leave it unread
    <<: *one_sdk
    covers: [AUN-ISO-04]
    steps:
      - *team
      - {as: sender, send: $to_alice}
      - {as: phone, event: $received, save: copy}
      - {as: phone, raw: $ack, params: {group_id: $group_id, up_to_seq: $copy.seq}}
      - {as: phone, no_frame: {request: $read}}
      - {as: phone, call: $query, expect: {states: []}}
