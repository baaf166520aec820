# What the four facade methods put on the wire, and what they give back.
profile: aun
anchors:
  - &facade {phase: contract, table: scopes, tags: [$scope], devices: {phone: alice}}
  - &team {as: phone, group: team}
  - &item {group_id: $group_id, topic_key: inbox, last_read_message_id: m-1}
cases:
  - id: report-goes-out-as-given
    title: A report goes out under its wire name, with its fields unchanged
    <<: *facade
    covers: [AUN-API-01, AUN-API-02]
    steps:
      - *team
      - {as: phone, call: $read, params: &report {<<: *item, scope: $scope, last_read_message_id: Mixed-Case-1}}
      - {as: phone, frame: {request: $read}, expect: {params: *report}}

  - id: batch-goes-out-as-given
    title: A batch goes out whole and in order, in one request
    <<: *facade
    covers: [AUN-API-02]
    steps:
      - *team
      - as: phone
        call: $read
        params: &batch
          states:
            - {<<: *item, topic_key: work}
            - {<<: *item, topic_key: family, last_read_message_id: m-2, scope: $scope}
            - {<<: *item, topic_key: work, last_read_message_id: m-3}
      - {as: phone, frame: {request: $read}, expect: {params: *batch}}

  - id: filters-go-out-as-given
    title: A query goes out under its wire name, with every filter unchanged
    <<: *facade
    covers: [AUN-API-01, AUN-API-02]
    steps:
      - *team
      - as: phone
        call: $query
        params: &filters {scope: $scope, group_id: $group_id, topic_key: Inbox, aid: $alice.aid}
      - {as: phone, frame: {request: $query}, expect: {params: *filters}}

  - id: null-filter-goes-out-as-null
    title: A null filter is sent as null, so the query is refused instead of widened
    <<: *facade
    covers: [AUN-API-03]
    steps:
      - {as: phone, call: $query, params: {topic_key: null}, refused: true}
      - {as: phone, frame: {request: $query}, expect: {params: {topic_key: null}}}

  - id: null-in-a-report-goes-out-as-null
    title: A null in a report is sent as null, at the top level and inside a batch
    <<: *facade
    covers: [AUN-API-03]
    steps:
      - *team
      - {as: phone, call: $read, params: {<<: *item, states: null}, refused: true}
      - {as: phone, frame: {request: $read}, expect: {params: {states: null}}}
      - {as: phone, call: $read, params: {states: [*item, {<<: *item, scope: null}]}, refused: true}
      - {as: phone, frame: {request: $read}, expect: {params: {states: [{}, {scope: null}]}}}

  - id: wrong-type-is-not-coerced
    title: A number given for a topic is refused, by the SDK or the server, and never turned into text
    <<: *facade
    covers: [AUN-API-02]
    steps:
      - *team
      - {as: phone, call: $read, params: {<<: *item, topic_key: 7}, refused: true}
      - {as: phone, call: $query, params: {topic_key: 7}, refused: true}

  - id: refusal-reaches-the-caller
    title: A refused report and a refused query are errors to the caller, who can go on
    <<: *facade
    covers: [AUN-API-05]
    steps:
      - *team
      - {control: fail_writes}
      - {as: phone, call: $read, params: *item, refused: true}
      - {as: phone, call: $query, params: {aid: someone-else.one.test}, refused: true}
      # The items of a failed write may show already, so this asks for another topic.
      - {as: phone, call: $query, params: {topic_key: work}, expect: {states: []}}

  - id: old-server-gets-no-fallback
    title: Against a server without the feature, the SDK fails and neither acknowledges nor pulls instead
    <<: *facade
    covers: [AUN-API-05]
    devices: {phone: {user: alice, background_sync: false}}
    steps:
      - {control: disable_read_state}
      - {as: phone, call: $read, params: {<<: *item, group_id: $any_group}, refused: true}
      - {as: phone, call: $query, params: {group_id: $any_group}, refused: true}
      - {as: phone, no_frame: {request: $ack}}
      - {as: phone, no_frame: {request: $pull}}
      - {as: phone, no_frame: {request: message.ack}}
      - {as: phone, no_frame: {request: group.ack_messages}}
      - {as: phone, no_frame: {request: "${service}.pull"}}

  - id: null-seq-stays-null
    title: A null device seq reaches the application as null, beside its mapping status
    <<: *facade
    table: [scopes, {not-received: {status: not_received}, unresolved: {status: unresolved}}]
    covers: [AUN-API-04]
    steps:
      - as: phone
        rewrite: {response: $query}
        with:
          result:
            scope: $scope
            states:
              - &state
                <<: *item
                scope: $scope
                group_id: $any_group
                last_read_order: 5
                current_device_seq: null
                mapping_status: $status
                updated_at: 1700000000000
      - {as: phone, call: $query, expect: {states: [*state]}}
