# What an SDK remembers of one call must not change the next. The model judges each catch-up.
profile: aun
anchors:
  - &sdk {phase: sdk, devices: {phone: alice, laptop: {user: alice, agent: wire}, sender: {user: bob, agent: wire}}}
  - &team {as: sender, group: team, members: [alice]}
  - &ask {as: phone, call: group.read_state}
  - &in_team {group_id: $team.id, topic_key: inbox, last_read_message_id: $hello.id}
  - &in_crew {group_id: $crew.id, topic_key: inbox, last_read_message_id: $other.id}
cases:
  - id: no-query-stands-for-another
    title: Whichever two filters were used, in either order, the catch-up has every position that either admits
    <<: *sdk
    tags: [group, reconnect]
    covers: [AUN-SYNC-03]
    devices: {phone: {user: alice, background_sync: false}, laptop: {user: alice, agent: wire}, sender: {user: bob, agent: wire}}
    table:
      - group: {first: &by_group {<<: *ask, params: {group_id: $team.id}}}
        topic: {first: &by_topic {<<: *ask, params: {topic_key: inbox}}}
        key: {first: &by_key {<<: *ask, params: {group_id: $team.id, topic_key: inbox}}}
      - all: {second: *ask}
        group: {second: *by_group}
        topic: {second: *by_topic}
        key: {second: *by_key}
        others: {second: [{<<: *ask, params: {group_id: $crew.id}}, {<<: *ask, params: {topic_key: work}}]}
    steps:
      - [*team, {<<: *team, group: crew}]
      - {as: phone, call: message.read_state, params: {topic_key: inbox}}
      - $first
      - $second
      - {as: phone, do: disconnect}
      - [{as: sender, send: {group: team}, save: hello}, {as: sender, send: {group: crew}, save: other}]
      - {as: laptop, call: group.read, params: {states: [*in_team, *in_crew, {<<: *in_team, topic_key: work}, {<<: *in_crew, topic_key: work}]}}
      - {as: phone, do: connect}

  - id: refusal-is-not-remembered
    title: A report and a query that were refused with any code go out again, on that connection and on the next
    <<: *sdk
    tags: [$scope]
    covers: [AUN-API-09]
    table: [scopes, {no-method: {code: -32601}, bad-params: {code: -32602}, internal: {code: -32603}, forbidden: {code: -32004}}]
    steps:
      - *team
      - {as: sender, send: $to_alice, save: hello}
      - &report {as: phone, call: $read, params: {group_id: $group_id, topic_key: inbox, last_read_message_id: $hello.id}}
      - &query {as: phone, call: $query, params: {group_id: $group_id}}
      - &spoil {as: phone, rewrite: {response: $read}, times: all, with: {error: {code: $code, message: not now}}, name: reports}
      - {<<: *spoil, rewrite: {response: $query}, name: queries}
      - repeat: 2
        steps: [{<<: *report, refused: true}, {<<: *query, refused: true}]
      - [{release: reports}, {release: queries}]
      - [{as: phone, do: disconnect}, {as: phone, do: connect}]
      - [*report, *query]
