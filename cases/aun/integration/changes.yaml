# The same call again, after something has changed. An answer must not come from before the change.
profile: aun
anchors:
  - &server
    phase: integration
    agent: wire
    table: scopes
    tags: [$scope]
    devices: {phone: alice, laptop: alice, sender: bob}
  - &team {as: sender, group: team, members: [alice]}
  - &first {as: sender, send: $to_alice, save: first}
  - &second {as: sender, send: $to_alice, save: second}
  - &at_first {group_id: $group_id, topic_key: inbox, last_read_message_id: $first.id}
  - &at_second {<<: *at_first, last_read_message_id: $second.id}
  - &report {as: phone, call: $read, params: *at_first}
  - &fetch {call: $pull, params: {group_id: $group_id}}
  - &her {group_id: $team.id, aid: $alice.aid}
  - &filters {broad: {filter: {}}, topic: {filter: {topic_key: inbox}}, key: {filter: {group_id: $group_id, topic_key: inbox}}}
  - &ask {as: laptop, call: $query, params: $filter}
  - &at_late {topic_key: inbox, last_read_message_id: late-$bob.aid}
cases:
  - id: answer-follows-each-advance
    title: The same query, and the events, follow a position from nothing through an unknown id and twelve messages
    <<: *server
    table: [scopes, *filters]
    covers: [AUN-ORDER-01, AUN-EVENT-01, AUN-MAP-01]
    steps:
      - *team
      - {<<: *ask, expect: {states: []}}
      - {<<: *report, params: {<<: *at_first, last_read_message_id: z-unknown}}
      - {<<: *ask, expect: {states: [{last_read_order: 0}]}}
      - repeat: 12
        steps:
          - *first
          - {<<: *report, expect: {states: [{changed: true}]}}
          - {as: laptop, event: $changed, expect: *at_first, save: change}
          - {<<: *ask, expect: {states: [{<<: *at_first, last_read_order: $change.last_read_order}]}}
      - {as: laptop, <<: *fetch, save: page}
      - {<<: *ask, expect: {states: [{mapping_status: resolved, current_device_seq: $page.messages.11.seq}]}}

  - id: mapping-outlasts-an-ack-and-a-reconnect
    title: A device keeps its record and its seq after it has acknowledged the message and reconnected
    <<: *server
    covers: [AUN-MAP-01, AUN-WRITE-14]
    steps:
      - *team
      - *first
      - {as: phone, <<: *fetch, save: page}
      - *report
      - {as: phone, call: $ack, params: {group_id: $group_id, up_to_seq: $page.messages.0.seq}}
      - {as: phone, do: disconnect}
      - {as: laptop, do: disconnect}
      - {as: phone, do: connect}
      - {as: phone, call: $query, expect: {states: [{<<: *at_first, current_device_seq: $page.messages.0.seq}]}}
      - {<<: *report, expect: {states: [{changed: false}]}}

  - id: old-message-still-ranks-and-maps
    title: A message keeps its order and its seq when 260 later ones have come
    <<: *server
    tags: [$scope, volume]
    devices: {phone: alice, sender: bob}
    covers: [AUN-MAP-01, AUN-ORDER-01]
    steps:
      - *team
      - *first
      - {as: phone, <<: *fetch, save: page}
      - {as: phone, do: disconnect}
      - {repeat: 260, steps: [*second]}
      - {as: phone, do: connect}
      - *report
      - {as: phone, call: $query, expect: {states: [{last_read_order: {$gt: 0}, current_device_seq: $page.messages.0.seq}]}}
      - {as: phone, call: $read, params: *at_second, expect: {states: [{changed: true}]}}

  - id: late-message-orders-every-record
    title: A late message gives its order to each record that names it, for a report and a narrow query too
    <<: *server
    table: scopes.p2p
    covers: [AUN-ORDER-08]
    steps:
      - *first
      - {as: laptop, call: $read, params: {topic_key: work, last_read_message_id: m-never}}
      - {as: phone, call: $read, params: {states: [*at_late, &work {<<: *at_late, topic_key: work}, &news {<<: *at_late, topic_key: news}]}}
      - {as: laptop, call: $read, params: *at_late}
      - {as: laptop, call: $query, expect: {states: {$length: 3, $every: {last_read_order: 0}}}}
      - {as: sender, send: $to_alice, id: late-$bob.aid}
      - {as: laptop, call: $query, params: {topic_key: news}, expect: {states: [{<<: *news, last_read_order: {$gt: 0}}]}}
      - {as: laptop, call: $read, params: *at_first, expect: {states: [{changed: false}]}}
      - {as: laptop, call: $query, expect: {states: {$any_order: [*at_late, *work, *news], $every: {last_read_order: {$gt: 0}}}}}

  - id: access-follows-membership
    title: Each call sees at once that the caller has gone from one group of two, and has come back
    <<: *server
    table:
      - scopes.group
      - kicked: {going: {as: sender, call: group.kick, params: *her}}
        left: {going: {as: phone, call: group.leave, params: {group_id: $team.id}}}
    covers: [AUN-GROUP-02, AUN-GROUP-03, AUN-GROUP-05, AUN-GROUP-06, AUN-MAP-05]
    steps:
      - {as: sender, group: team}
      - {as: sender, group: club, members: [alice]}
      - {as: phone, call: $read, params: &club {group_id: $club.id, topic_key: inbox, last_read_message_id: m-1}}
      - {as: phone, call: $query, params: {group_id: $team.id}, refused: true}
      - &joining {as: sender, call: group.add_member, params: *her}
      - *first
      - *report
      - &all_there
        - {as: laptop, call: $query, expect: &both {states: {$any_order: [*at_first, *club]}}}
        - {as: laptop, call: $query, params: {topic_key: inbox}, expect: *both}
        - {as: laptop, call: $query, params: &key {group_id: $team.id, topic_key: inbox}, expect: {states: [*at_first]}}
      - $going
      - {as: laptop, call: $query, expect: {states: [*club]}}
      - {as: laptop, call: $query, params: {topic_key: inbox}, expect: {states: [*club]}}
      - {as: laptop, call: $query, params: *key, refused: true}
      - {<<: *report, refused: true}
      - {as: phone, call: $read, params: {states: [*club, *at_first]}, refused: true}
      - *joining
      - *all_there
      - *second
      - {as: phone, call: $read, params: *at_second, expect: {states: [{changed: true}]}}
      - {as: laptop, event: $changed, where: *at_second}

  - id: ban-is-for-one-member-and-ends
    title: A ban stops the reports of that member alone, and only until it is lifted
    <<: *server
    table: scopes.group
    covers: [AUN-GROUP-08]
    steps:
      - *team
      - *first
      - *second
      - *report
      - {as: sender, call: group.ban, params: &subject {<<: *her, subject: $alice.aid}}
      - {as: phone, call: $read, params: *at_second, refused: true, level: should}
      - {<<: *report, as: sender, level: should}
      - {as: sender, call: group.unban, params: *subject}
      - {as: sender, call: group.add_member, params: *her, either: true}  # A ban may remove the member.
      - {as: phone, call: $read, params: *at_second, level: should}

  - id: retry-after-a-failed-write-is-announced
    title: A position whose write failed is announced when the retry stores it
    <<: *server
    covers: [AUN-EVENT-01, AUN-DUR-02, AUN-EVENT-16]
    steps:
      - *team
      - *first
      - {control: fail_writes}
      - {<<: *report, refused: true}
      - {control: recover_writes}
      - *report
      - {as: laptop, event: $changed, expect: *at_first, level: should}
      - *second
      - {as: phone, call: $read, params: *at_second}
      - {as: laptop, event: $changed, where: *at_second}

  - id: restart-changes-no-rule
    title: After a restart, records and seqs hold, old positions are not announced, and new messages rank later
    <<: *server
    covers: [AUN-DUR-01, AUN-EVENT-05]
    steps:
      - *team
      - *first
      - *second
      - {as: laptop, <<: *fetch, save: page}
      - {as: phone, call: $read, params: *at_second}
      - {as: laptop, event: $changed}
      - {control: restart}
      - {as: phone, do: connect}
      - {as: laptop, do: connect}
      - {as: sender, do: connect}
      - {<<: *report, as: laptop, expect: {states: [{changed: true}]}}
      - {as: phone, call: $read, params: *at_second, expect: {states: [{changed: false}]}}
      - {as: laptop, call: $read, params: *at_second}
      - {as: laptop, call: $query, expect: {states: [{<<: *at_second, current_device_seq: $page.messages.1.seq}]}}
      - *first
      - {<<: *report, expect: {states: [{changed: true}]}}
      - {as: laptop, event: $changed, expect: *at_first}
