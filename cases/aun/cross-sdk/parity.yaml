# The same calls through every SDK, compared field by field with the contract, and so with each other.
# Ids, envelope extras and `group_aid` are the declared differences; large integers are compared in sdk/integers.yaml.
# A server may add fields, so what the SDK gets is first cut down to the documented ones.
profile: aun
anchors:
  - &parity
    phase: cross-sdk
    table: scopes
    tags: [$scope, parity]
    covers: [AUN-XSDK-01]
    devices: {phone: alice, laptop: {user: alice, agent: wire}, sender: {user: bob, agent: wire}}
  - &team {as: sender, group: team, members: [alice]}
  - &hello {as: sender, send: $to_alice, save: hello}
  - &item {group_id: $group_id, topic_key: inbox, last_read_message_id: $hello.id}
  - &named {<<: *item, scope: $scope}
  - &alias {group_aid: {$optional: $group_id}}
  - &position {<<: *named, last_read_order: $shared.states.0.last_read_order, updated_at: $shared.states.0.updated_at}
  - &unknown {<<: *item, topic_key: work, last_read_message_id: m-unknown}
  - &unresolved {<<: [*unknown, *position], last_read_order: 0, current_device_seq: null, mapping_status: unresolved}
cases:
  - id: report-parity
    title: Every SDK sends a report with the same fields, and returns the same receipts
    <<: *parity
    steps:
      - *team
      - *hello
      - {as: phone, call: $read, params: *item, pending: single}
      - {as: phone, frame: {request: $read}, expect: {params: {$exact: *item}}, parity: true}
      - {await: single}
      - as: phone
        rewrite: {response: $read}
        with:
          result:
            updated: 1
            ignored: 1
            states: [&old {<<: *named, changed: false}, &new {<<: *named, topic_key: news, changed: true}]
      - as: phone
        call: $read
        params: &batch {states: [*item, {<<: *item, topic_key: news}]}
        expect: {$exact: {updated: 1, ignored: 1, states: [{<<: [*old, *alias]}, {<<: [*new, *alias]}]}}
        parity: true
      - {as: phone, frame: {request: $read}, expect: {params: {$exact: *batch}}, parity: true}

  - id: query-parity
    title: Every SDK sends a query with the same fields, and returns the same result, nulls included
    <<: *parity
    steps:
      - *team
      - *hello
      - {as: laptop, call: $read, params: *unknown}
      - {as: phone, call: $query, params: &filters {group_id: $group_id, topic_key: work}, pending: filtered}
      - {as: phone, frame: {request: $query}, expect: {params: {$exact: *filters}}, parity: true}
      - {await: filtered}
      - {as: laptop, call: $query, save: shared}
      - {as: phone, rewrite: {response: $query}, with: {result.states: [*unresolved]}}
      # A server may repeat a lone state at the top level, and an SDK need not pass that copy on.
      - {as: phone, call: $query, expect: {states: [{$exact: {<<: [*unresolved, *alias]}}]}, parity: true}
      - {as: phone, frame: {request: $query}, expect: {params: {$exact: {}}}, parity: true}

  - id: event-parity
    title: Every SDK gives the application the same change event and the same catch-up
    <<: *parity
    steps:
      - *team
      - *hello
      - {as: phone, event: $received, save: copy}
      - {as: phone, drop: {event: $changed}}
      - {as: laptop, call: $read, params: *item}
      - {as: laptop, call: $query, save: shared}
      - {as: phone, inject: $changed, params: *position}
      - {as: phone, event: $changed, expect: {$exact: {<<: [*position, *alias], owner_aid: $alice.aid}}, parity: true}
      - {as: phone, do: disconnect}
      - as: phone
        rewrite: {response: $query}
        times: all
        with: {result.states: [&resolved {<<: *position, current_device_seq: $copy.seq, mapping_status: resolved}]}
      - {as: phone, do: connect}
      - as: phone
        event: read_state_sync
        expect:
          $exact:
            owner_aid: $alice.aid
            # An entry may still have the owner of the event that it began as.
            states: [{<<: [*resolved, *alias], owner_aid: {$optional: $alice.aid}}]
            errors: []
        parity: true

  - id: error-parity
    title: Every SDK passes on the server's error code
    <<: *parity
    devices: {phone: alice}
    steps:
      - {as: phone, rewrite: {response: $query}, with: {error: {code: -32004, message: permission denied}}}
      - {as: phone, call: $query, params: {aid: someone-else.one.test}, refused: {code: -32004}, parity: true}
      - {as: phone, rewrite: {response: $query}, with: {error: {code: -32601, message: Method not found}}}
      - {as: phone, call: $query, refused: {code: -32601}, parity: true}
