# The rules with many items: past a page, a queue's capacity or a cache's size.
profile: aun
anchors:
  - &sdk
    phase: sdk
    table: scopes
    tags: [$scope, volume]
    devices: {phone: alice, laptop: {user: alice, agent: wire}, sender: {user: bob, agent: wire}}
  - &team {as: sender, group: team, members: [alice]}
  - &hello {as: sender, send: $to_alice, save: hello}
  - &numbered {group_id: $any_group, topic_key: topic-$n, last_read_message_id: m-5, last_read_order: 5}
cases:
  - id: burst-waits-behind-a-busy-handler
    title: 1,100 changes that wait behind a busy handler all arrive, and none is forgotten by the cache
    <<: *sdk
    table: scopes.p2p
    covers: [AUN-CACHE-01, AUN-CACHE-04]
    steps:
      - {as: phone, subscribe: $changed, name: busy, behaviour: block}
      - repeat: 1100
        steps: [{as: phone, inject: $changed, params: *numbered}]
      - {as: phone, event: $changed, handler: busy}
      - {as: phone, no_frame: {request: $read}}
      - {release: busy}
      - {as: phone, inject: $changed, params: {<<: *numbered, topic_key: topic-1}}
      - {as: phone, inject: $changed, params: {<<: *numbered, topic_key: last}}
      - {as: phone, event: $changed, where: {topic_key: last}}

  - id: one-topic-moves-in-a-burst
    title: Each of 40 advances of one topic reaches both handlers, although one is busy
    <<: *sdk
    requires: [ordered_events]
    covers: [AUN-CACHE-01]
    steps:
      - {as: phone, subscribe: $changed, name: busy, behaviour: block}
      - repeat: 40
        steps: [{as: phone, inject: $changed, params: {<<: *numbered, topic_key: inbox, last_read_message_id: m-$n, last_read_order: $n}}]
      - {as: phone, event: $changed, handler: busy, expect: {last_read_order: 1}}
      - {as: phone, no_frame: {request: $read}}
      - {release: busy}
      - repeat: 40
        steps: [{as: phone, event: $changed, expect: {last_read_order: $n}}]

  - id: many-keys-are-caught-up-on
    title: A batch of 130 keys goes out whole, and each is caught up on
    <<: *sdk
    covers: [AUN-SYNC-04, AUN-API-02]
    steps:
      - *team
      - *hello
      - {as: phone, drop: {event: $changed}, times: all}
      - as: phone
        call: $read
        params: {states: {$each: {count: 130, item: {group_id: $group_id, topic_key: topic-$n, last_read_message_id: $hello.id}}}}
        expect: {updated: 130, states: {$length: 130}}
      - {as: phone, do: disconnect}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: {$length: 130}, errors: []}}

  - id: large-answer-is-taken-whole
    title: An answer of 300 states reaches the caller, the cache and the catch-up whole
    <<: *sdk
    covers: [AUN-CACHE-01, AUN-SYNC-09]
    steps:
      - as: phone
        rewrite: {response: $query}
        times: all
        with:
          result:
            states: {$each: {count: 300, item: {<<: *numbered, scope: $scope, current_device_seq: $n, mapping_status: resolved, updated_at: 1700000000000}}}
      - {as: phone, call: $query, expect: {states: {$length: 300}}}
      - {as: phone, inject: $changed, params: {<<: *numbered, topic_key: topic-1}}
      - {as: phone, inject: $changed, params: {<<: *numbered, topic_key: topic-300}}
      - {as: phone, no_event: $changed}
      - {as: phone, do: disconnect}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: {$length: 300}}}

  - id: backlog-of-several-pages
    title: 410 messages that were sent while the device was away all arrive, and so does the next
    <<: *sdk
    tags: [$scope, volume, messaging]
    covers: [AUN-RECV-07, AUN-RECV-08, AUN-RECV-09, AUN-XSDK-04]
    steps:
      - *team
      - {as: phone, do: disconnect}
      - {as: laptop, do: disconnect}
      - repeat: 410
        steps: [{as: sender, send: $to_alice, text: message $n}]
      - {as: phone, do: connect}
      - {as: phone, event: $received, where: {payload: {text: message 410}}, level: $backlog_level}
      - *hello
      - repeat: 409
        steps: [{as: phone, event: $received, where: {payload: {text: message $n}}}]
      - {as: phone, event: $received, where: {message_id: $hello.id}}

  - id: messages-wait-behind-a-busy-handler
    title: 70 messages that come while a handler is busy all reach both handlers
    <<: *sdk
    tags: [$scope, volume, messaging]
    covers: [AUN-RECV-07, AUN-RECV-08]
    steps:
      - *team
      - {as: phone, subscribe: $received, name: busy, behaviour: block}
      - *hello
      - {as: phone, event: $received, handler: busy}
      - repeat: 70
        steps: [{as: sender, send: $to_alice, text: message $n}]
      - {as: phone, no_frame: {request: $read}}
      - {release: busy}
      - repeat: 70
        steps:
          - {as: phone, event: $received, where: {payload: {text: message $n}}}
          - {as: phone, event: $received, handler: busy, where: {payload: {text: message $n}}}

  - id: many-reconnects-change-nothing
    title: After each of twelve connects there is one catch-up, and a change is announced once
    <<: *sdk
    table: scopes.p2p
    tags: [p2p, volume, reconnect]
    covers: [AUN-SYNC-02, AUN-SYNC-14, AUN-CACHE-04]
    steps:
      - {as: phone, call: message.read_state}
      - repeat: 12
        steps:
          - {as: phone, do: disconnect}
          - {as: phone, do: connect}
          - {as: phone, event: read_state_sync, expect: {errors: []}}
      - *hello
      - {as: laptop, call: message.read, params: {topic_key: inbox, last_read_message_id: $hello.id}}
      - {as: phone, event: message.read_changed}
      - {as: phone, no_event: message.read_changed}

  - id: frame-of-over-a-megabyte
    title: An answer of 1.2 MB reaches the caller, and costs no connection
    <<: *sdk
    table: scopes.p2p
    covers: [AUN-CONN-09]
    steps:
      - {as: phone, rewrite: {response: $query}, with: {result.padding: {$repeat: [x, 1200000]}}}
      - {as: phone, call: $query, expect: {states: []}, level: should}

  - id: sixty-groups-are-fetched
    title: More groups than one page of the list holds are all fetched after a time away
    <<: *sdk
    table: scopes.group
    tags: [group, volume, messaging]
    covers: [AUN-XSDK-04]
    devices: {phone: alice, sender: {user: bob, agent: wire}}
    steps:
      - {as: phone, do: disconnect}
      - {repeat: 60, steps: [*team, {as: sender, send: {group: team}, text: message $n}]}
      - {as: phone, do: connect}
      - {repeat: 60, steps: [{as: phone, event: $received, where: {payload: {text: message $n}}, level: should}]}

  - id: backlog-of-large-messages
    title: Three messages of 400 kB that wait together all arrive
    <<: *sdk
    tags: [$scope, volume, messaging]
    covers: [AUN-RECV-07]
    steps:
      - *team
      - {as: phone, no_frame: {request: $read}}
      - {as: phone, drop: {event: $notice}, times: 3}
      - repeat: 3
        steps:
          - as: sender
            call: "${service}.send"
            params: {group_id: $group_id, to: $recipient, payload: {type: text, text: message $n, padding: {$repeat: [x, 400000]}}}
      - *hello
      - repeat: 3
        steps: [{as: phone, event: $received, where: {payload: {text: message $n}}}]
