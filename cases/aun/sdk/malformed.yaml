# Frames of the wrong shape. Each case tries many on one connection, and then shows that none left a trace.
profile: aun
anchors:
  - &sdk {phase: sdk, table: scopes, tags: [$scope], devices: {phone: alice}}
  - &at_5 {group_id: $any_group, topic_key: inbox, last_read_message_id: m-5, last_read_order: 5}
  - &at_6 {<<: *at_5, last_read_message_id: m-6, last_read_order: 6}
  - &at_9 {<<: *at_5, last_read_message_id: m-9, last_read_order: 9}
  - &inject {as: phone, inject: $changed, params: *at_5}
  - &heard {as: phone, event: $changed, expect: *at_5}
cases:
  - id: owner-or-scope-of-a-wrong-type
    title: An event whose owner or scope is not the right text is dropped, and leaves no trace
    <<: *sdk
    covers: [AUN-CACHE-10, AUN-CACHE-11]
    steps:
      - {<<: *inject, params: {<<: *at_9, owner_aid: null}}
      - {<<: *inject, params: {<<: *at_9, owner_aid: true}}
      - {<<: *inject, params: {<<: *at_9, owner_aid: 0}}
      - {<<: *inject, params: {<<: *at_9, owner_aid: [$alice.aid]}}
      - {<<: *inject, params: {<<: *at_9, owner_aid: {aid: $alice.aid}}}
      - {<<: *inject, params: {<<: *at_9, owner_aid: "x${alice.aid}"}}
      - {<<: *inject, params: {<<: *at_9, owner_aid: "${alice.aid}.test"}}
      - {<<: *inject, params: {<<: *at_9, scope: {$absent: true}}}
      - {<<: *inject, params: {<<: *at_9, scope: null}}
      - {<<: *inject, params: {<<: *at_9, scope: ""}}
      - {<<: *inject, params: {<<: *at_9, scope: true}}
      - {<<: *inject, params: {<<: *at_9, scope: [$scope]}}
      - {<<: *inject, params: {<<: *at_9, scope: "${scope}s"}}
      - {as: phone, no_event: $changed}
      - *inject
      - *heard

  - id: field-of-a-wrong-type
    title: An event with one field of a wrong type is dropped, and holds back no later one
    <<: *sdk
    table: [scopes, wrong-types]
    covers: [AUN-CONN-16]
    steps:
      - *inject
      - *heard
      - {<<: *inject, params: {<<: *at_9, topic_key: $wrong}}
      - {<<: *inject, params: {<<: *at_9, last_read_message_id: $wrong}}
      - {<<: *inject, params: {<<: *at_9, last_read_order: $wrong}}
      - {as: phone, inject: group.read_changed, params: {<<: *at_9, group_id: $wrong}}
      - {as: phone, inject: $notice, params: {seq: $wrong, from_aid: $wrong, group_id: $wrong, message_id: $wrong}}
      - {<<: *inject, params: *at_6}
      - {as: phone, event: $changed, expect: *at_6, level: should}
      - {as: phone, no_event: group.read_changed, level: should}
      - {as: phone, do: disconnect}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {errors: {$length: {$lte: 1}}}, level: should}

  - id: field-of-a-wrong-value
    title: An event with an empty name, or an order that is negative or a word, is dropped
    <<: *sdk
    covers: [AUN-CONN-16]
    steps:
      - *inject
      - *heard
      - {<<: *inject, params: {<<: *at_9, topic_key: ""}}
      - {<<: *inject, params: {<<: *at_9, topic_key: 9}}
      - {<<: *inject, params: {<<: *at_9, last_read_message_id: ""}}
      - {<<: *inject, params: {<<: *at_9, last_read_message_id: 9}}
      - {<<: *inject, params: {<<: *at_9, last_read_order: -9}}
      - {<<: *inject, params: {<<: *at_9, last_read_order: nine}}
      - {as: phone, inject: group.read_changed, params: {<<: *at_9, group_id: ""}}
      - {<<: *inject, params: *at_6}
      - {as: phone, event: $changed, expect: *at_6, level: should}
      - {as: phone, no_event: group.read_changed, level: should}

  - id: frame-of-a-wrong-shape
    title: An event without an object for its params, or a response that nobody waits for, disturbs nothing
    <<: *sdk
    table:
      - scopes.p2p
      - no-params: {shape: {params: {$absent: true}}}
        null-params: {shape: {params: null}}
        list-params: {shape: {params: [9]}}
        stray-result: {shape: {method: {$absent: true}, params: {$absent: true}, id: 987654, result: {states: [*at_9]}}}
        stray-error: {shape: {method: {$absent: true}, params: {$absent: true}, id: stray, error: {code: -32603, message: no such call}}}
    covers: [AUN-CONN-16, AUN-API-09]
    devices: {phone: alice, laptop: {user: alice, agent: wire}, sender: {user: bob, agent: wire}}
    steps:
      - {as: phone, rewrite: {event: $changed}, with: $shape}
      - {as: phone, rewrite: {event: $notice}, with: $shape}
      - {as: phone, hold: {response: $query}, name: answer}
      - {as: phone, call: $query, params: {topic_key: news}, pending: question}
      - {as: sender, send: $to_alice, save: hello}
      - {as: laptop, call: $read, params: {topic_key: work, last_read_message_id: $hello.id}}
      - {as: phone, frame: {event: $changed}}
      - {release: answer}
      - {await: question, expect: {states: []}, level: should}
      - *inject
      - {<<: *heard, level: should}

  - id: bad-answer-fails-one-query-of-the-catch-up
    title: A catch-up ends, with the other queries' states, although one answer has the wrong shape
    <<: *sdk
    table:
      - scopes.p2p
      - {no-states: {answer: {}}, null-states: {answer: {states: null}}, bad-states: {answer: {states: [null, 9, {}, {topic_key: 9}]}}}
    covers: [AUN-CONN-16]
    devices: {phone: alice, sender: {user: bob, agent: wire}}
    steps:
      - {as: phone, call: group.read_state}
      - {as: sender, send: $to_alice, save: hello}
      - {as: phone, call: $read, params: &read {topic_key: inbox, last_read_message_id: $hello.id}}
      - {as: phone, do: disconnect}
      - {as: phone, rewrite: {response: group.read_state}, with: {result: $answer}}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: [*read]}, level: should}

  - id: unknown-event-looks-like-a-change
    title: An unknown event with the fields of a change moves no remembered position
    <<: *sdk
    covers: [AUN-CONN-09]
    steps:
      - {as: phone, inject: "${service}.draft_changed", params: &lookalike {<<: *at_9, owner_aid: $alice.aid, scope: $scope}}
      - {as: phone, inject: "${service}.read_proposed", params: *lookalike}
      - *inject
      - {<<: *heard, level: should}
