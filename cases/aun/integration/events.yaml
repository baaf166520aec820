# When a change is announced, and to whom.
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
  # A later advance takes the same path as any event before it, so hearing of it next shows that there was none.
  - &nothing_was_announced
    - {as: sender, send: $to_alice, save: later}
    - {as: phone, call: $read, params: {<<: *at_first, topic_key: later, last_read_message_id: $later.id}}
    - {as: laptop, event: $changed, expect: {topic_key: later}}
  - &payload {owner_aid: $alice.aid, scope: $scope, group_id: $group_id, topic_key: inbox, last_read_message_id: m-1, last_read_order: 1, updated_at: 1700000000000}
cases:
  - id: advance-reaches-every-device
    title: Each online device of the owner hears of an advance
    <<: *server
    devices: {phone: alice, laptop: alice, tablet: alice, sender: bob}
    covers: [AUN-EVENT-01]
    steps:
      - *team
      - *first
      - {as: phone, call: $read, params: {states: [*at_first, {<<: *at_first, topic_key: work}]}}
      - {as: laptop, event: $changed, where: {topic_key: inbox}}
      - {as: tablet, event: $changed, where: {topic_key: inbox}}
      - {as: tablet, event: $changed, where: {topic_key: work}}

  - id: reporter-hears-its-own-advance
    title: The reporting device gets the event too
    <<: *server
    covers: [AUN-EVENT-02]
    steps:
      - *team
      - *first
      - *report
      - {as: phone, event: $changed, level: should}

  - id: event-has-every-field
    title: An event describes the new shared position, and holds no device's seq
    <<: *server
    covers: [AUN-EVENT-03, AUN-EVENT-04]
    steps:
      - *team
      - *first
      - {as: phone, call: $pull, params: {group_id: $group_id}}
      - *report
      - {as: phone, call: $query, save: shared}
      - as: laptop
        event: $changed
        expect:
          <<: *at_first
          owner_aid: $alice.aid
          scope: $scope
          last_read_order: $shared.states.0.last_read_order
          updated_at: {$type: integer}
          current_device_seq: {$absent: true}
          seq: {$absent: true}

  - id: no-advance-no-event
    title: A repeat, an older report and a device catching up are not announced
    <<: *server
    covers: [AUN-EVENT-05]
    steps:
      - *team
      - *first
      - *second
      - {as: phone, call: $read, params: *at_second}
      - {as: laptop, event: $changed}
      - {as: phone, call: $read, params: *at_second}
      - *report
      - {as: laptop, call: $read, params: *at_first}
      - {as: laptop, call: $read, params: *at_second}
      - *nothing_was_announced

  - id: unknown-message-is-not-announced
    title: A report of an unknown message causes no event
    <<: *server
    covers: [AUN-EVENT-06]
    steps:
      - *team
      - {as: phone, call: $read, params: {<<: *at_first, last_read_message_id: m-unknown}}
      - *nothing_was_announced

  - id: event-waits-for-the-write
    title: No event is sent while the write is pending, nor if it then fails
    <<: *server
    covers: [AUN-EVENT-07]
    steps:
      - *team
      - *first
      - {control: hold_writes}
      - {<<: *report, pending: slow}
      - {as: laptop, no_event: $changed}
      - {control: fail_writes}
      - {control: release_writes}
      - {await: slow, refused: true}
      - {as: laptop, no_event: $changed}

  - id: simultaneous-reports-are-announced-once
    title: Two devices that report one position at once cause one event
    <<: *server
    devices: {phone: alice, laptop: alice, tablet: alice, sender: bob}
    covers: [AUN-EVENT-08]
    steps:
      - *team
      - *first
      - {<<: *report, pending: by_phone}
      - {<<: *report, as: tablet, pending: by_tablet}
      - {await: by_phone}
      - {await: by_tablet}
      - {as: laptop, event: $changed}
      - *nothing_was_announced

  - id: simultaneous-writes-are-announced-once
    title: Two reports of one position that wait for storage together cause one event
    <<: *server
    devices: {phone: alice, laptop: alice, tablet: alice, sender: bob}
    covers: [AUN-EVENT-08]
    steps:
      - *team
      - *first
      - {control: hold_writes}
      - {<<: *report, pending: by_phone}
      - {<<: *report, as: tablet, pending: by_tablet}
      - {control: release_writes}
      - {await: by_phone}
      - {await: by_tablet}
      - {as: laptop, event: $changed}
      - *nothing_was_announced

  - id: others-hear-nothing
    title: Neither the sender nor another member hears of an advance
    <<: *server
    devices: {phone: alice, sender: bob, other: carol}
    covers: [AUN-EVENT-09]
    steps:
      - {<<: *team, members: [alice, carol]}
      - *first
      - *report
      - {as: sender, no_event: $changed}
      - {as: other, no_event: $changed}

  - id: route-cannot-widen-the-audience
    title: The gateway gives an event to its owner alone, whatever route the service names
    <<: *server
    covers: [AUN-EVENT-09]
    steps:
      - *team
      - {control: publish, params: {source: $service, event: $changed, params: *payload, route: [$alice.aid, $bob.aid]}}
      - {as: phone, event: $changed}
      - {as: sender, no_event: $changed}

  - id: untrusted-event-is-dropped
    title: The gateway drops an event from the wrong source, without an owner, or of the wrong scope
    <<: *server
    table:
      - scopes
      - other-source: {source: storage, payload: *payload}
        no-source: {source: "", payload: *payload}
        no-owner: {source: $service, payload: {<<: *payload, owner_aid: ""}}
        wrong-scope: {source: $service, payload: {<<: *payload, scope: $other_scope}}
    covers: [AUN-EVENT-10]
    steps:
      - *team
      - {control: publish, params: {source: $source, event: $changed, params: $payload, route: [$alice.aid]}}
      - {as: phone, no_event: $changed}

  - id: event-ids-do-not-collide
    title: Two changes whose parts spell the same when joined by a colon are both announced
    <<: *server
    table: scopes.p2p
    covers: [AUN-EVENT-11]
    steps:
      - {<<: *first, id: c-$bob.aid}
      - {<<: *second, id: "b:c-$bob.aid"}
      - {as: phone, call: $read, params: {<<: *at_first, topic_key: "a:b"}}
      - {as: phone, call: $read, params: {<<: *at_second, topic_key: a}}
      - {as: laptop, event: $changed, where: {topic_key: "a:b"}}
      - {as: laptop, event: $changed, where: {topic_key: a}}

  - id: event-id-ignores-the-order
    title: A change that is published again with another order is the same event
    <<: *server
    covers: [AUN-EVENT-14]
    steps:
      - *team
      - {control: publish, params: {source: $service, event: $changed, params: *payload}}
      - {control: publish, params: {source: $service, event: $changed, params: {<<: *payload, last_read_order: 2}}}
      - {as: phone, event: $changed}
      - {as: phone, no_event: $changed, level: should}

  - id: events-are-not-queued
    title: A device that was offline gets the event neither on connecting nor by pulling
    <<: *server
    devices: {phone: alice, laptop: alice, tablet: alice, sender: bob}
    covers: [AUN-EVENT-12]
    steps:
      - *team
      - *first
      - {as: laptop, do: disconnect}
      - *report
      - {as: tablet, event: $changed}
      - {as: laptop, do: connect}
      - {as: laptop, no_event: $changed}
      - {as: laptop, call: $pull, params: {group_id: $group_id}, expect: {messages: [{message_id: $first.id}]}}
      - {as: laptop, call: group.pull_events, params: {group_id: $team.id}, expect: {$not: {$mentions: inbox}}}

  - id: failed-event-undoes-nothing
    title: The report succeeds and stays, although a device is offline and cannot be told
    <<: *server
    covers: [AUN-EVENT-13]
    steps:
      - *team
      - *first
      - {as: laptop, do: disconnect}
      - *report
      - {as: laptop, do: connect}
      - {as: laptop, call: $query, expect: {states: [*at_first]}}

  - id: unpublished-event-undoes-nothing
    title: The report succeeds and stays, although its event cannot be published
    <<: *server
    covers: [AUN-EVENT-13]
    steps:
      - *team
      - *first
      - {control: fail_events}
      - *report
      - {as: phone, call: $query, expect: {states: [*at_first]}}
