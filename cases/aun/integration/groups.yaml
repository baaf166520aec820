# Membership, and the names of groups.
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
  - &group {<<: *server, table: scopes.group}
  - &item {group_id: $team.id, topic_key: inbox, last_read_message_id: m-1}
  - &kick {as: sender, call: group.kick, params: {group_id: $team.id, aid: $alice.aid}}
cases:
  - id: group-report-needs-a-group
    title: A group item whose group id is missing, empty or not text is refused
    <<: *group
    covers: [AUN-GROUP-01, AUN-WRITE-07]
    steps:
      - *team
      - {as: phone, call: $read, params: {<<: *item, group_id: {$absent: true}}, refused: true}
      - {as: phone, call: $read, params: {states: [*item, {<<: *item, group_id: ""}]}, refused: true}
      - {as: phone, call: $read, params: {<<: *item, group_id: [$team.id]}, refused: true}

  - id: outsider-cannot-report
    title: Someone who is not a member cannot report
    <<: *group
    covers: [AUN-GROUP-02]
    steps:
      - {as: sender, group: team}
      - {as: phone, call: $read, params: *item, refused: true}

  - id: outsider-cannot-query
    title: Someone who is not a member cannot query the group
    <<: *group
    covers: [AUN-GROUP-03]
    steps:
      - {as: sender, group: team}
      - {as: phone, call: $query, params: {group_id: $team.id}, refused: true}

  - id: missing-group-is-refused
    title: Both methods are refused for a group that does not exist
    <<: *group
    covers: [AUN-GROUP-04]
    steps:
      - {as: phone, call: $read, params: {<<: *item, group_id: missing-$alice.aid}, refused: true, level: should}
      - {as: phone, call: $query, params: {group_id: missing-$alice.aid}, refused: true, level: should}

  - id: removed-member-is-shut-out
    title: A removed member's reports are refused, and the group drops out of its queries
    <<: *group
    covers: [AUN-GROUP-05]
    steps:
      - *team
      - {as: phone, call: $read, params: *item}
      - *kick
      - {as: phone, call: $read, params: *item, refused: true}
      - {as: phone, call: $query, expect: {states: []}}

  - id: rejoining-member-finds-its-place
    title: A member who rejoins gets the earlier position back
    <<: *group
    covers: [AUN-GROUP-06]
    steps:
      - *team
      - *first
      - {as: phone, call: $read, params: *at_first}
      - *kick
      - {<<: *kick, call: group.add_member}
      - {as: phone, call: $query, expect: {states: [*at_first]}}

  - id: banned-member-cannot-report
    title: A banned member cannot report
    <<: *group
    covers: [AUN-GROUP-08]
    steps:
      - *team
      - {<<: *kick, call: group.ban}
      - {as: phone, call: $read, params: *item, refused: true, level: should}

  - id: aliases-name-one-group
    title: Each alias addresses the same states, and every answer has the canonical id
    <<: *group
    table:
      - scopes.group
      - bare: {alias: $team.name}
        legacy: {alias: "group.${team.domain}/${team.name}"}
        at-sign: {alias: "${team.name}@${team.domain}"}
        padded-capitals: {alias: " ${team.id_in_capitals} "}
    covers: [AUN-GROUP-09]
    steps:
      - *team
      - *first
      - {as: phone, call: $read, params: {<<: *at_first, group_id: $alias}, expect: {states: [*at_first]}}
      - {as: laptop, event: $changed, expect: *at_first}
      - {as: phone, call: $read, params: *at_first, expect: {states: [{changed: false}]}}
      - {as: laptop, call: $query, params: {group_id: $alias}, expect: {states: [*at_first]}}

  - id: query-spans-many-groups
    title: A query without a group id covers more groups than one page of a list holds
    <<: *group
    devices: {phone: alice}
    covers: [AUN-GROUP-11]
    steps:
      - repeat: 210
        steps:
          - {as: phone, group: team}
          - {as: phone, call: $read, params: *item}
      - {as: phone, call: $query, expect: {states: {$length: 210}}}

  - id: group-events-are-not-messages
    title: Group events, and acknowledging them, create no read state
    <<: *group
    covers: [AUN-GROUP-12]
    steps:
      - *team
      - {as: phone, call: group.pull_events, params: &cursor {group_id: $team.id, device_id: $phone.device_id}, save: page}
      - {as: phone, call: group.ack_events, params: {<<: *cursor, event_seq: $page.latest_event_seq}}
      - {as: phone, call: $query, expect: {states: []}}
