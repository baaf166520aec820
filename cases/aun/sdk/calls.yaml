# Each call has its own request and its own answer, however calls overlap. An SDK may queue its calls,
# so none is awaited while an answer is held.
profile: aun
anchors:
  - &sdk
    phase: sdk
    table: scopes
    tags: [$scope, connection]
    devices: {phone: alice, laptop: {user: alice, agent: wire}, sender: {user: bob, agent: wire}}
  - &team {as: sender, group: team, members: [alice]}
  - &hello {as: sender, send: $to_alice, save: hello}
  - &inbox {group_id: $group_id, topic_key: inbox, last_read_message_id: $hello.id}
  - &work {<<: *inbox, topic_key: work}
  - &ask {as: phone, call: $query, params: {group_id: $group_id, topic_key: inbox}}
cases:
  - id: answers-find-their-callers
    title: Results and refusals that come out of order each reach the call that they answer
    <<: *sdk
    covers: [AUN-API-09]
    # No fetch is in flight beside the case's own calls.
    devices: &quiet {phone: {user: alice, background_sync: false}, laptop: {user: alice, agent: wire}, sender: {user: bob, agent: wire}}
    steps:
      - *team
      - *hello
      - {as: laptop, call: $read, params: {states: [*inbox, *work]}}
      - {as: phone, rewrite: {response: $query, where: {params: {topic_key: broken}}}, with: {error: {code: -32602, message: not this one}}}
      - {as: phone, hold: {response: $query, where: {params: {topic_key: {$one_of: [inbox, work]}}}}, times: 2, name: slow}
      - {<<: *ask, pending: first}
      - {<<: *ask, params: {group_id: $group_id, topic_key: work}, pending: second}
      - {<<: *ask, params: {group_id: $group_id, topic_key: broken}, pending: third}
      - {<<: *ask, params: {group_id: $group_id, topic_key: news}, pending: fourth}
      - {release: slow, reversed: true}
      - {await: first, expect: {states: [*inbox]}}
      - {await: second, expect: {states: [*work]}}
      - {await: third, refused: true}
      - {await: fourth, expect: {states: []}}

  - id: many-calls-overlap
    title: Twenty reports in flight at once all go out, and each gets its own receipt
    <<: *sdk
    covers: [AUN-API-09]
    steps:
      - *team
      - *hello
      - {as: phone, hold: {response: $read}, times: all, name: slow}
      - {as: phone, call: $read, params: *inbox, pending: first}
      - repeat: 19
        steps: [{as: phone, call: $read, params: {<<: *inbox, topic_key: topic-$n}, pending: last, deliberate: true}]
      - {release: slow, reversed: true}
      - {await: first, expect: {states: [*inbox]}}
      - {await: last, expect: {states: [{topic_key: topic-19}]}}
      - {as: laptop, call: $query, expect: {states: {$length: 20}}}

  - id: same-query-twice-is-asked-twice
    title: A query does not take the answer of an equal one that began before the position moved
    <<: *sdk
    covers: [AUN-API-09]
    steps:
      - *team
      - *hello
      - {as: phone, drop: {event: $changed}}
      - {as: phone, hold: {response: $query}, name: slow}
      - {<<: *ask, pending: before}
      - {as: phone, frame: {response: $query}}
      - {as: laptop, call: $read, params: *inbox}
      - {<<: *ask, pending: after}
      - {release: slow}
      - {await: before, either: true}
      - {await: after, expect: {states: [*inbox]}}

  - id: every-report-goes-out
    title: A report reaches the server although it repeats the last, follows a failure or is at the shared position
    <<: *sdk
    covers: [AUN-API-09]
    steps:
      - *team
      - *hello
      - {as: laptop, call: $read, params: *inbox}
      - {as: phone, event: $changed}
      - {as: phone, call: $read, params: *inbox, expect: {updated: 1}}
      - {as: phone, call: $read, params: *inbox, expect: {updated: 0, ignored: 1}}
      - {as: phone, rewrite: {request: $read}, times: all, with: {params: {states: []}}, name: spoilt}
      - {as: phone, call: $read, params: *work, refused: true}
      - {release: spoilt}
      - {as: phone, call: $read, params: *work, expect: {updated: 1}}

  - id: call-without-a-connection
    title: A report that is made offline does not return as if the server had it
    <<: *sdk
    covers: [AUN-API-09, AUN-CONN-15]
    steps:
      - *team
      - *hello
      - {<<: *ask, expect: {states: []}}
      - {as: phone, do: disconnect}
      - {as: phone, call: $read, params: *inbox, pending: report}
      - {<<: *ask, pending: query}
      - {as: phone, do: connect}
      - {await: report, either: true, level: should}
      - {await: query, either: true, level: should}

  - id: calls-end-in-any-order
    title: A call that begins after an earlier one has ended does not take the answer of one still in flight
    <<: *sdk
    devices: *quiet
    table: scopes.p2p
    covers: [AUN-API-09]
    steps:
      - *hello
      - {as: laptop, call: $read, params: {states: [*inbox, *work]}}
      - {as: phone, hold: {response: $query, where: {params: {topic_key: inbox}}}, name: early}
      - {as: phone, hold: {response: $query, where: {params: {topic_key: work}}}, name: late}
      - {<<: *ask, pending: first}
      - {<<: *ask, params: {topic_key: work}, pending: second}
      - {release: early}
      - {await: first, expect: {states: [*inbox]}}
      - repeat: 300
        steps: [{<<: *ask, params: {topic_key: news}, pending: last, deliberate: true}]
      - {release: late}
      - {await: second, expect: {states: [*work]}}
      - {await: last, expect: {states: []}}

  - id: refusals-use-nothing-up
    title: After forty refused calls the connection still stands, and serves the next
    <<: *sdk
    table: scopes.p2p
    covers: [AUN-API-05, AUN-API-09]
    steps:
      - *hello
      - {as: phone, rewrite: {response: $query}, times: 40, with: {error: {code: -32602, message: not this one}}}
      - {repeat: 40, steps: [{<<: *ask, refused: true}]}
      - {as: phone, call: $read, params: *inbox, expect: {updated: 1}}
      - {<<: *ask, expect: {states: [*inbox]}}

  - id: batch-keeps-its-repeats
    title: A batch that names a key twice goes out whole and in order, with a receipt for each item
    <<: *sdk
    covers: [AUN-API-02]
    steps:
      - *team
      - {<<: *hello, save: older}
      - *hello
      - {as: phone, call: $read, params: {states: [*work, *inbox, {<<: *work, last_read_message_id: $older.id}, *inbox]}, expect: {states: [*work, *inbox, {topic_key: work}, *inbox]}}
      - {as: laptop, call: $query, expect: {states: {$any_order: [*inbox, *work]}}}

  - id: overlapping-reports-keep-the-furthest
    title: Of three overlapping reports for one key, the furthest counts although it was made second
    <<: *sdk
    covers: [AUN-API-09]
    steps:
      - *team
      - {<<: *hello, save: older}
      - *hello
      - {as: phone, hold: {response: $read}, name: slow}
      - {as: phone, call: $read, params: &older {<<: *inbox, last_read_message_id: $older.id}, pending: first}
      - {as: phone, call: $read, params: *inbox, pending: second}
      - {as: phone, call: $read, params: *older, pending: third}
      - {release: slow}
      - {await: first, expect: {states: [*older]}}
      - {await: second, expect: {states: [*inbox]}}
      - {await: third, expect: {states: [{<<: *older, last_read_message_id: {$one_of: [$older.id, $hello.id]}}]}}
      - {as: laptop, call: $query, expect: {states: [*inbox]}}
