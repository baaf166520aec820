# The queries that the SDK reruns after each connect. An SDK may reorder, merge or overlap them, so these
# cases judge what read_state_sync holds and never count calls.
profile: aun
anchors:
  - &sdk
    phase: sdk
    table: scopes
    tags: [$scope, reconnect]
    devices: {phone: alice, laptop: {user: alice, agent: wire}, sender: {user: bob, agent: wire}}
  - &team {as: sender, group: team, members: [alice]}
  - &hello {as: sender, send: $to_alice, save: hello}
  - &inbox {group_id: $group_id, topic_key: inbox, last_read_message_id: $hello.id}
  - &work {<<: *inbox, topic_key: work}
  - &news {<<: *inbox, topic_key: news}
  # A server need not tell the reporter, so this may have nothing to drop.
  - &hears_nothing {as: phone, drop: {event: $changed}, times: all, deliberate: true}
cases:
  - id: first-connect-syncs-nothing
    title: With nothing registered, read_state_sync still comes, with both lists empty
    phase: sdk
    covers: [AUN-SYNC-07, AUN-SYNC-08]
    devices: {phone: alice}
    steps:
      - {as: phone, event: read_state_sync, expect: {owner_aid: $alice.aid, states: [], errors: []}}
      - {as: phone, no_frame: {request: read_state_sync}}

  - id: every-connect-reruns-the-queries
    title: Registered queries are rerun after the second reconnect as after the first
    <<: *sdk
    covers: [AUN-SYNC-02, AUN-SYNC-07]
    steps:
      - *team
      - {as: phone, call: $query, params: {group_id: $group_id, topic_key: inbox}}
      - repeat: 3
        steps:
          - {as: phone, do: disconnect}
          - *hello
          - {as: laptop, call: $read, params: *inbox}
          - {as: phone, do: connect}
          - {as: phone, event: read_state_sync, expect: {owner_aid: $alice.aid, states: [*inbox], errors: []}}

  - id: automatic-reconnect-reruns-the-queries
    title: The queries are also rerun when the SDK reconnects by itself
    <<: *sdk
    covers: [AUN-SYNC-02]
    steps:
      - *team
      - {as: phone, call: $query}
      - {as: phone, do: drop}
      - *hello
      - {as: laptop, call: $read, params: *inbox}
      - {as: phone, do: reconnect}
      - {as: phone, event: read_state_sync, expect: {states: [*inbox]}}

  - id: broad-query-finds-new-topics
    title: An unfiltered query stays unfiltered, and finds topics made while the device was away
    <<: *sdk
    covers: [AUN-SYNC-03]
    steps:
      - *team
      - *hello
      - {as: laptop, call: $read, params: *inbox}
      - {as: phone, call: $query, expect: {states: [*inbox]}}
      - {as: phone, do: disconnect}
      - {as: laptop, call: $read, params: *work}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: {$any_order: [*inbox, *work]}}}

  - id: empty-query-keeps-its-filters
    title: A query that found nothing is rerun, with the filters that it had
    <<: *sdk
    covers: [AUN-SYNC-03]
    steps:
      - *team
      - {as: phone, call: $query, params: {topic_key: inbox}, expect: {states: []}}
      - {as: phone, do: disconnect}
      - *hello
      - {as: laptop, call: $read, params: {states: [*inbox, *work]}}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: [*inbox]}}

  - id: per-group-query-keeps-its-breadth
    title: A query for one group finds that group's new topics, and no other group's
    <<: *sdk
    table: scopes.group
    tags: [group, reconnect]
    covers: [AUN-SYNC-03]
    steps:
      - *team
      - {as: sender, group: club, members: [alice]}
      - {as: sender, send: {group: team}, save: hello}
      - {as: sender, send: {group: club}, save: other}
      - {as: laptop, call: group.read, params: *inbox}
      - {as: phone, call: group.read_state, params: {group_id: $team.id}}
      - {as: phone, do: disconnect}
      - {as: laptop, call: group.read, params: {states: [*work, {<<: *work, group_id: $club.id, last_read_message_id: $other.id}]}}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: {$any_order: [*inbox, *work]}}}

  - id: report-registers-its-key
    title: A key that the device reported is caught up on, though no event ever came for it
    <<: *sdk
    covers: [AUN-SYNC-04]
    steps:
      - *team
      - *hello
      - *hears_nothing
      - {as: phone, call: $read, params: *inbox}
      - {as: phone, do: disconnect}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: [*inbox]}}

  - id: batch-registers-every-key
    title: Each key of a batch is caught up on, the later and the ignored ones too
    <<: *sdk
    covers: [AUN-SYNC-04]
    steps:
      - *team
      - *hello
      - *hears_nothing
      - {as: phone, raw: $read, params: *news}
      - {as: phone, call: $read, params: {states: [*inbox, *work, *news]}, expect: {states: [{changed: true}, {changed: true}, {changed: false}]}}
      - {as: phone, do: disconnect}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: {$any_order: [*inbox, *work, *news]}}}

  - id: event-registers-its-key
    title: A key that the device only heard of is caught up on
    <<: *sdk
    covers: [AUN-SYNC-05]
    steps:
      - *team
      - *hello
      - {as: laptop, call: $read, params: *inbox}
      - {as: phone, event: $changed}
      - {as: phone, do: disconnect}
      - *hello
      - {as: laptop, call: $read, params: *inbox}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: [*inbox]}}

  - id: failures-register-nothing
    title: A failed query, a failed report and an invalid event leave nothing to catch up on
    <<: *sdk
    covers: [AUN-SYNC-06]
    steps:
      - *team
      # An SDK may retry after an internal error, so this refusal is a final one.
      - {as: phone, rewrite: {response: $query}, with: {error: {code: -32602, message: invalid params}}}
      - {as: phone, call: $query, params: {group_id: $group_id, topic_key: inbox}, refused: true}
      - *hello
      - {control: fail_writes}
      - {as: phone, call: $read, params: *work, refused: true}
      - {control: recover_writes}
      - {as: phone, inject: $changed, params: {<<: *news, last_read_order: 1, owner_aid: $bob.aid}}
      - {as: phone, do: disconnect}
      - {as: laptop, call: $read, params: {states: [*inbox, *work, *news]}}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: [], errors: []}, level: should}

  - id: sync-lists-each-key-once
    title: A key that several queries return appears once
    <<: *sdk
    covers: [AUN-SYNC-09]
    steps:
      - *team
      - *hello
      - {as: phone, call: $read, params: *inbox}
      - {as: phone, call: $query}
      - {as: phone, call: $query, params: {topic_key: inbox}}
      - {as: phone, do: disconnect}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: [*inbox]}}

  - id: sync-leaves-out-old-keys
    title: A remembered key that this round did not return is left out
    <<: *sdk
    covers: [AUN-SYNC-09]
    steps:
      - *team
      - *hello
      - {as: phone, inject: $changed, params: {<<: *work, last_read_order: 1}}
      - {as: phone, event: $changed}
      - {as: phone, call: $read, params: *inbox}
      - {as: phone, do: disconnect}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: [*inbox]}}

  - id: event-overtakes-the-answer
    title: An event that overtakes the query's answer decides what the catch-up shows
    <<: *sdk
    covers: [AUN-SYNC-10]
    steps:
      - *team
      - *hello
      - {as: phone, call: $read, params: *inbox}
      - {as: phone, do: disconnect}
      # No number is ahead of every server's orders, so this finds out that of a later message.
      - &look_ahead
        - {<<: *hello, save: later}
        - {as: laptop, call: $read, params: {<<: *news, last_read_message_id: $later.id}}
        - {as: laptop, call: $query, params: {topic_key: news}, save: ahead}
      - {as: phone, hold: {response: $query}, times: all, name: answers}
      - {as: phone, do: connect}
      - {as: phone, frame: {response: $query}}
      - {as: phone, inject: $changed, params: &further {<<: *inbox, last_read_message_id: $later.id, last_read_order: $ahead.states.0.last_read_order}}
      - {as: phone, event: $changed, where: *further}
      - {release: answers}
      - {as: phone, event: read_state_sync, expect: {states: [*further]}}

  - id: failed-query-is-listed
    title: A query that fails is listed with its method, params and error, and the others still run
    <<: *sdk
    table: [scopes, {first: {before: $query, after: $other_query}, last: {before: $other_query, after: $query}}]
    covers: [AUN-SYNC-11]
    steps:
      - *team
      - {as: phone, call: $before, params: {topic_key: inbox}}
      - {as: phone, call: $after, params: {topic_key: inbox}}
      - {as: phone, do: disconnect}
      - *hello
      - {as: laptop, call: $read, params: *inbox}
      - {as: phone, rewrite: {response: $other_query}, times: all, with: {error: {code: -32603, message: try later}}}
      - {as: phone, do: connect}
      - as: phone
        event: read_state_sync
        expect:
          states: [*inbox]
          errors: [{method: $other_query, params: {topic_key: inbox}, error: {$type: string}}]

  - id: catch-up-needs-no-background-sync
    title: A client that pulls no messages still catches up on read state
    <<: *sdk
    covers: [AUN-SYNC-12]
    devices: {phone: {user: alice, background_sync: false}, laptop: {user: alice, agent: wire}, sender: {user: bob, agent: wire}}
    steps:
      - *team
      - {as: phone, event: read_state_sync}
      - {as: phone, call: $query}
      - {as: phone, do: disconnect}
      - *hello
      - {as: laptop, call: $read, params: *inbox}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: [*inbox]}}

  - id: unsubscribed-handler-hears-no-sync
    title: read_state_sync is an ordinary event, which stops for a handler that unsubscribes
    <<: *sdk
    table: scopes.p2p
    tags: [reconnect]
    covers: [AUN-API-06]
    steps:
      - {as: phone, subscribe: read_state_sync, name: badge}
      - {as: phone, unsubscribe: badge}
      - {as: phone, do: disconnect}
      - {as: phone, do: connect}
      - {as: sender, send: {to: alice}, save: hello}
      - {as: phone, call: message.read, params: *inbox}
      - {as: phone, do: disconnect}
      - {as: phone, subscribe: read_state_sync, name: badge}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, handler: badge, expect: {states: [*inbox]}}

  - id: each-failure-is-listed-every-time
    title: Two refused queries are both listed, in each of four rounds, and are rerun once they work again
    <<: *sdk
    covers: [AUN-SYNC-11]
    steps:
      - *team
      - {as: phone, call: $query, params: {group_id: $group_id, topic_key: inbox}}
      - {as: phone, call: $other_query, params: {topic_key: work}}
      - {as: phone, rewrite: {response: $query}, times: all, with: &no {error: {code: -32602, message: not now}}, name: one}
      - {as: phone, rewrite: {response: $other_query}, times: all, with: *no, name: other}
      - repeat: 4
        steps:
          - {as: phone, do: disconnect}
          - {as: phone, do: connect}
          - as: phone
            event: read_state_sync
            expect: {errors: {$any_order: [{method: $query, params: {topic_key: inbox}}, {method: $other_query, params: {topic_key: work}}]}}
      - {release: one}
      - {release: other}
      - {as: phone, do: disconnect}
      - *hello
      - {as: laptop, call: $read, params: *inbox}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: [*inbox], errors: []}}

  - id: keys-are-registered-during-a-round
    title: A query, a report and an event that come during a catch-up spoil nothing, and count for the next
    <<: *sdk
    covers: [AUN-SYNC-03, AUN-SYNC-04, AUN-SYNC-05]
    steps:
      - *team
      - *hello
      - {as: phone, call: $other_query}
      - {as: phone, frame: {response: $other_query}}
      - {as: phone, do: disconnect}
      - {as: laptop, call: $read, params: {states: [*inbox, *news]}}
      - {as: phone, hold: {response: $other_query}, name: slow}
      - {as: phone, drop: {event: $changed}}
      - {as: phone, do: connect}
      - {as: phone, frame: {response: $other_query}}
      - {as: phone, call: $query, params: {group_id: $group_id, topic_key: inbox}, pending: question}
      - {as: phone, call: $read, params: *work, pending: report}
      - {as: phone, inject: $changed, params: {<<: *news, last_read_message_id: "0", last_read_order: 1}}
      - {release: slow}
      - {await: question}
      - {await: report}
      - {as: phone, event: read_state_sync, expect: {errors: []}}
      - {as: phone, do: disconnect}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: {$any_order: [*inbox, *work, *news]}}}

  - id: narrow-queries-cover-no-other-key
    title: A query for one topic or one group does not stand in for keys outside it, in whichever order they come
    <<: *sdk
    table: scopes.group
    covers: [AUN-SYNC-03, AUN-SYNC-04]
    steps:
      - *team
      - {as: sender, group: club, members: [alice]}
      - {as: sender, group: band, members: [alice]}
      - *hello
      - {as: phone, drop: {event: $changed}, times: all}
      - {as: phone, call: message.read_state}
      - {as: phone, call: $query, params: {topic_key: inbox}}
      - {as: phone, call: $query, params: {group_id: $team.id}}
      - {as: phone, call: $read, params: {states: [*news, &club {<<: *work, group_id: $club.id, last_read_message_id: m-1}, &band {<<: *club, group_id: $band.id}]}}
      - {as: phone, do: disconnect}
      - {as: laptop, call: $read, params: {states: [*work, &other {<<: *club, topic_key: inbox}]}}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: {$any_order: [*news, *work, *club, *band, *other]}, errors: []}}

  - id: registered-key-keeps-its-group
    title: The catch-up on a group's topic does not bring the same topic of another group
    <<: *sdk
    table: scopes.group
    covers: [AUN-SYNC-04]
    steps:
      - *team
      - {as: sender, group: club, members: [alice]}
      - *hello
      - {as: sender, send: {group: club}, save: other}
      - {as: phone, call: $read, params: *inbox}
      - {as: phone, do: disconnect}
      - {as: laptop, call: $read, params: {<<: *inbox, group_id: $club.id, last_read_message_id: $other.id}}
      - {as: phone, do: connect}
      - {as: phone, event: read_state_sync, expect: {states: [*inbox]}}
