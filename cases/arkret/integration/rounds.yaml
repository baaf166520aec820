# What upstream's SDK asks of a Station: its description, and account subscribe in rounds that resume.
profile: arkret
anchors:
  - &server {phase: integration, agent: wire, tags: [reconnect], devices: {phone: alice, laptop: {user: alice, connected: false}, owner: bob}}
  - &stage
    - {control: realm, params: {members: [bob, alice]}, save: team}
    - {control: strand, params: {in: $team}, save: chat}
    - {control: post, params: {in: $chat, by: bob, text: Zoë}, save: first}
  - &poll {as: laptop, call: account.stream.subscribe}
  - &baseline {<<: *poll, params: {catchup: true}, save: round}
  - &next {<<: *poll, params: {after: $round.cursor}, save: round}
  - &told {control: received, params: {device: laptop, in: $team}}
  - &policy {as: owner, submit: ak.scope.read_receipt_policy, in: $team}
  - &completed {completed_channels: {$contains: [account_data_events, notifications]}}
cases:
  - id: station-describes-itself
    title: The description names this Station, its URL and an account authority
    <<: *server
    covers: [AK-STREAM-09]
    steps:
      - as: laptop
        call: server.read.describe
        params: {service_kind: station}
        expect:
          service_id: $alice.station_id
          service_kind: station
          protocol_version: "1.0"
          supported_operation_bundles: {$contains: [ak.operation_bundle.station.describe.v1]}
          transport_bindings: [{kind: http_json, base_url: {$type: string}}]
          authentication_metadata: {account_authority: {origin: {$type: string}}}

  - id: poll-brings-only-what-is-new
    title: A poll brings what lies behind its cursor and repeats nothing, and an earlier cursor still works
    <<: *server
    covers: [AK-STREAM-07]
    steps:
      - *stage
      - {<<: *baseline, save: start}
      - {control: post, params: {in: $chat, by: bob}, save: second}
      - &from_the_start
        <<: *next
        params: {after: $start.cursor}
        expect: {frames: [{realms: {$values: [{committed_events: [{event: {event_id: $second.event_id}}]}]}}]}
      - {as: phone, advance: $second}
      - {<<: *next, expect: {frames: [{realms: {$values: [{committed_events: []}]}, to_device: {deliveries: {$length: 1}}}]}}
      - {<<: *poll, params: {after: $round.cursor, catchup: true}, expect: {frames: [{realms: {$exact: {}}}, {kind: catchup_complete}]}}
      - *from_the_start

  - id: poll-brings-each-return-to-an-earlier-value
    title: Account data and a policy go back and forth, and each poll brings the change
    <<: *server
    covers: [AK-STREAM-07, AK-POLICY-06]
    steps:
      - *stage
      - *baseline
      - {as: phone, store: ak.client.one, value: {}}
      - &strict {<<: *policy, submit: receipt_policy, payload: {disclosure: required}, expect: {status: {$not: duplicate}}}
      - *next
      - {as: phone, store: ak.client.one, value: null, revision: 1}
      - {<<: *strict, payload: {disclosure: optional}}
      - *next
      - {<<: *told, expect: {account_data: [{tombstone: true}]}}
      - {as: phone, store: ak.client.one, value: {}, revision: 2}
      - *strict
      - *next
      - {<<: *told, expect: {account_data: [{expected_server_revision: 2}]}}

  - id: poll-resumes-between-two-pages
    title: A client that closes at each first delta gets every page of a backlog once
    <<: *server
    covers: [AK-STREAM-07]
    steps:
      - *stage
      - *baseline
      - {control: post, params: {in: $chat, by: bob, count: 103}, save: last}
      - {<<: *next, expect: {frames: [{realms: {$values: [{committed_events: {$length: 100}}]}}]}}
      - {control: redact, params: {post: $first}}
      - {<<: *next, expect: {frames: [{realms: {$values: [{committed_events: {$length: 3}}]}}]}}
      - {<<: *next, expect: {frames: [{notifications: {items: [{action: remove}]}}]}}
      - {<<: *told, expect: {messages: {$length: 104}, rows: {$length: 103}}}

  - id: cursor-is-its-devices-own
    title: A cursor that is made up, another device's, or from an earlier membership is refused
    <<: *server
    covers: [AK-STREAM-07]
    steps:
      - *stage
      - *baseline
      - {<<: *poll, as: owner, params: {after: $round.cursor, catchup: true}, refused: &invalid {code: cursor_integrity_invalid}}
      - {<<: *poll, params: {after: "ak:cursor:unknown", catchup: true}, refused: *invalid}
      - {control: remove, params: {in: $team, user: alice}}
      - {control: join, params: {in: $team, user: alice}}
      - {<<: *poll, params: {after: $round.cursor}, refused: *invalid}

  - id: round-begins-with-a-delta
    title: An empty account gets a complete baseline, and catchup_complete only if it asks for a catch-up
    <<: *server
    covers: [AK-STREAM-08]
    steps:
      - {<<: *poll, params: {catchup: false}, expect: {frames: [{kind: delta, baseline: *completed}]}}
      - {as: laptop, no_frame: {event: catchup_complete}}
      - {<<: *baseline, expect: {frames: [{kind: delta, baseline: *completed}, {kind: catchup_complete}]}}

  - id: round-ends-at-sixteen-frames
    title: A baseline of sixteen deltas is completed by the poll after its catch-up
    <<: *server
    covers: [AK-STREAM-08]
    steps:
      - {repeat: 16, steps: [{control: realm, params: {members: [alice]}}]}
      - {<<: *baseline, expect: {frames: {$length: 16, $not: {$contains: [{baseline: *completed}]}}}}
      - {<<: *next, expect: {frames: [{baseline: *completed}]}}

  - id: frames-are-canonical
    title: A delta is canonical JSON, whatever its text and its keys
    <<: *server
    covers: [AK-STREAM-08]
    steps:
      - *stage
      - {control: post, params: {in: $chat, by: bob, text: "\x7f\u2028", content: {"\uFF21": 1, "\U0001F600": 2}}, save: odd}
      - {<<: *baseline, expect: {frames: {$mentions: $odd.event_id}}}

  - id: current-rows-hold-each-scopes-policy
    title: A complete baseline covers each scope that the user is in, and its row is the latest policy
    <<: *server
    tags: [policy]
    requires: [scope_policy]
    covers: [AK-SCOPE-07]
    table:
      live: {begin: [{as: laptop, do: connect}], end: []}
      catch-up: {begin: [], end: [*baseline]}
      resumed: {begin: [*baseline], end: [*next]}
      long-ago: {begin: [], end: [{control: post, params: {in: $chat, by: bob, count: 110}}, {as: laptop, do: connect}]}
    steps:
      - *stage
      - $begin
      - {<<: *policy, payload: {disclosure: required}}
      - {<<: *policy, payload: {visibility: private}, save: latest}
      - {control: circle, params: {in: $team, members: [bob]}, save: inner}
      - {<<: *policy, in: $inner, payload: {disclosure: disabled}}
      - {control: join, params: {in: $inner, user: alice}}
      - {control: circle, params: {in: $team, members: [bob, alice]}, save: plain}
      - {control: circle, params: {in: $team, members: [bob]}, save: closed}
      - {<<: *policy, in: $closed, payload: {disclosure: disabled}}
      - $end
      - <<: *told
        expect:
          policies:
            $any_order:
              - {source_stream_ref: $team.scope_ref, revision: {commit_id: $latest.commit.commit_id}, value: {$exact: {visibility: private}}}
              - {source_stream_ref: $inner.scope_ref, value: {disclosure: disabled}}
              - {$exact: {scope_ref: $plain.scope_ref}}
