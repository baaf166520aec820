# Storage, restarts, logs and counters. The reference's store is in memory, so there these check a model of durability.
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
  - &work {<<: *at_first, topic_key: work}
cases:
  - id: success-waits-for-storage
    title: A report is not answered before it is stored
    <<: *server
    covers: [AUN-DUR-01]
    steps:
      - *team
      - *first
      - {control: hold_writes}
      - {<<: *report, pending: slow}
      - {as: phone, no_frame: {response: $read}}
      - {control: release_writes}
      - {await: slow}

  - id: confirmed-report-survives-a-crash
    title: A confirmed report is still there after a crash
    <<: *server
    covers: [AUN-DUR-01]
    steps:
      - *team
      - *first
      - *report
      - {as: phone, call: $query, save: before}
      - {control: restart}
      - {as: laptop, do: connect}
      - {as: laptop, call: $query, expect: {states: [{<<: *at_first, last_read_order: $before.states.0.last_read_order}]}}

  - id: failed-write-can-be-repeated
    title: A report fails if storage does, and takes effect when it is repeated later
    <<: *server
    covers: [AUN-DUR-02]
    steps:
      - *team
      - *first
      - {control: fail_writes}
      - {<<: *report, refused: true}
      - {control: recover_writes}
      - *report
      - {as: laptop, call: $query, expect: {states: [*at_first]}}

  - id: report-waits-only-for-itself
    title: A stuck write neither holds up another report of the same device nor passes on its failure
    <<: *server
    covers: [AUN-DUR-03]
    steps:
      - *team
      - *first
      - {control: hold_writes, params: {topic_key: work}}
      - {control: fail_writes, params: {topic_key: work}}
      - {as: phone, call: $read, params: *work, pending: stuck}
      - *report
      - {control: release_writes}
      - {await: stuck, refused: true}
      - {as: phone, call: $read, params: {<<: *work, topic_key: news}}

  - id: orderly-shutdown-stores-everything
    title: An orderly shutdown first stores the reports that it accepted
    <<: *server
    covers: [AUN-DUR-04]
    steps:
      - *team
      - *first
      - {control: hold_writes}
      - {<<: *report, pending: accepted}
      - {control: restart, params: {orderly: true}, expect: {clean: true}}
      - {as: laptop, do: connect}
      - {as: laptop, call: $query, expect: {states: [*at_first]}}

  - id: shutdown-admits-what-it-lost
    title: A shutdown that cannot store an accepted report says so
    <<: *server
    covers: [AUN-DUR-04]
    steps:
      - *team
      - *first
      - {control: hold_writes}
      - {<<: *report, pending: accepted}
      - {control: fail_writes}
      - {control: restart, params: {orderly: true}, expect: {clean: false}}

  - id: logs-hold-no-topics
    title: No topic or payload is logged, on success, a failed write or a failed event
    <<: *server
    covers: [AUN-LOG-01]
    steps:
      - *team
      - {<<: *first, text: secret words}
      - {as: phone, call: $read, params: {<<: *work, topic_key: secret-1}}
      - {control: fail_events}
      - {as: phone, call: $read, params: {<<: *work, topic_key: secret-2}}
      - {control: fail_writes}
      - {as: phone, call: $read, params: {<<: *work, topic_key: secret-3}, refused: true}
      - {control: logs, expect: {$length: {$gte: 1}, $not: {$mentions: secret}}}

  - id: counters-count-without-topics
    title: The service counts calls, items, advances, writes and mappings
    <<: *server
    covers: [AUN-LOG-02]
    steps:
      - *team
      - *first
      - {as: phone, call: $pull, params: {group_id: $group_id}}
      - *report
      - {as: phone, call: $read, params: {states: [*at_first, {<<: *work, last_read_message_id: m-unknown}]}}
      - {control: fail_writes}
      - {<<: *report, refused: true}
      - {as: phone, call: $query}
      - {control: counters, save: all, expect: {$not: {$mentions: inbox}}, level: should}
      - as: phone
        check: "$all.${scope}"
        expect: {calls: 4, items: 4, changed: &either {$one_of: [1, 2]}, ignored: *either, shared_advances: 1, writes_ok: 2, writes_failed: 1, resolved: 1, not_received: 0, unresolved: 1}
        level: should
