# Reports: their shapes, their receipts, and what is refused.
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
  - &item {group_id: $group_id, topic_key: inbox, last_read_message_id: m-1}
  - &nothing_stored {as: phone, call: $query, expect: {states: []}}
cases:
  - id: batch-stores-every-item
    title: A batch may hold items of different keys
    <<: *server
    covers: [AUN-WRITE-01]
    steps:
      - *team
      - *first
      - *second
      - {as: phone, call: $read, params: {states: &items [*at_first, {<<: *at_second, topic_key: work}]}}
      - {as: phone, call: $query, expect: {states: {$any_order: *items}}}

  - id: top-level-item-counts-as-one
    title: Without `states`, the top-level fields are the one item; with it, they are not an item
    <<: *server
    covers: [AUN-WRITE-02]
    steps:
      - *team
      - *first
      - {as: phone, call: $read, params: *at_first, expect: {states: [*at_first]}}
      - {as: phone, call: $read, params: {<<: *at_first, topic_key: ignored, states: [*at_first]}}
      - {as: phone, call: $query, expect: {states: [*at_first]}}

  - id: bad-states-is-refused
    title: A `states` that is empty or no array is refused, even beside a valid top-level item
    <<: *server
    table: [scopes, {empty: {states: []}, "null": {states: null}, object: {states: *item}, text: {states: inbox}}]
    covers: [AUN-WRITE-03]
    steps:
      - *team
      - {as: phone, call: $read, params: {<<: *item, states: $states}, refused: true}
      - *nothing_stored

  - id: scope-defaults-to-the-method
    title: An item whose scope is missing or empty takes the method's
    <<: *server
    covers: [AUN-WRITE-04]
    steps:
      - *team
      - as: phone
        call: $read
        params: {states: [*item, {<<: *item, topic_key: work, scope: ""}]}
        expect: {states: [{scope: $scope}, {scope: $scope}]}

  - id: other-scope-is-refused
    title: Any other scope is refused, the other method's included
    <<: *server
    table: [scopes, {other: {wrong: $other_scope}, unknown: {wrong: channel}}]
    covers: [AUN-WRITE-05]
    steps:
      - *team
      - {as: phone, call: $read, params: {<<: *item, scope: $wrong}, refused: true}

  - id: empty-field-is-refused
    title: An item without a topic or without a message id is refused
    <<: *server
    table: [scopes, {missing: {nothing: {$absent: true}}, empty: {nothing: ""}}]
    covers: [AUN-WRITE-06]
    steps:
      - *team
      - {as: phone, call: $read, params: {<<: *item, topic_key: $nothing}, refused: true}
      - {as: phone, call: $read, params: {<<: *item, last_read_message_id: $nothing}, refused: true}

  - id: field-that-is-not-text-is-refused
    title: A field of another type is neither coerced nor taken as absent
    <<: *server
    table: [scopes, not-text]
    covers: [AUN-WRITE-07]
    steps:
      - *team
      - {as: phone, call: $read, params: {<<: *item, scope: $not_text}, refused: true}
      - {as: phone, call: $read, params: {<<: *item, topic_key: $not_text}, refused: true}
      - {as: phone, call: $read, params: {<<: *item, last_read_message_id: $not_text}, refused: true}

  - id: message-id-may-have-128-characters
    title: A message id of 128 characters is kept whole, and one of 129 is refused
    <<: *server
    covers: [AUN-WRITE-08]
    steps:
      - *team
      - {as: phone, call: $read, params: {<<: *item, last_read_message_id: {$repeat: [界, 129]}}, refused: true}
      - {as: phone, call: $read, params: &longest {<<: *item, last_read_message_id: {$repeat: [界, 128]}}}
      - {as: phone, call: $query, expect: {states: [*longest]}}

  - id: device-id-may-have-128-characters
    title: A device whose id has 128 characters can report, and one with 129 cannot
    <<: *server
    covers: [AUN-WRITE-08]
    devices:
      phone: {user: alice, device_id: {$repeat: [d, 128]}}
      laptop: {user: alice, device_id: {$repeat: [d, 129]}, connected: false}
      sender: bob
    steps:
      - *team
      - {as: phone, call: $read, params: *item}
      # A gateway may refuse such a device as soon as it connects.
      - {as: laptop, do: connect, either: true}
      - {as: laptop, call: $read, params: {<<: *item, topic_key: work}, either: true}
      - {as: laptop, no_frame: {response: $read, where: {result: {$type: object}}}}
      - {as: phone, call: $query, expect: {states: [*item]}}

  - id: unlisted-keys-keep-their-state
    title: A report changes only the keys that it lists
    <<: *server
    covers: [AUN-WRITE-09]
    steps:
      - *team
      - *first
      - *second
      - {as: phone, call: $read, params: {states: [*at_first, &work {<<: *at_first, topic_key: work}]}}
      - {as: phone, call: $read, params: {states: [*at_second]}}
      - {as: phone, call: $query, expect: {states: {$any_order: [*at_second, *work]}}}

  - id: one-bad-item-spoils-the-batch
    title: Nothing of a batch is stored or announced if one item is invalid, wherever it stands
    <<: *server
    covers: [AUN-WRITE-10]
    steps:
      - *team
      - *first
      - {as: phone, call: $read, params: {states: [&bad {<<: *at_first, topic_key: ""}, *at_first]}, refused: true}
      - {as: phone, call: $read, params: {states: [*at_first, *bad]}, refused: true}
      - *nothing_stored
      - {as: laptop, no_event: $changed}

  - id: one-forbidden-item-spoils-the-batch
    title: Nothing of a batch is stored or announced if a later item is for a group that the caller is not in
    <<: *server
    table: scopes.group
    covers: [AUN-WRITE-10]
    steps:
      - *team
      - *first
      - {as: sender, group: club}
      - {as: phone, call: $read, params: {states: [*at_first, {<<: *item, group_id: $club.id}]}, refused: true}
      - *nothing_stored
      - {as: laptop, no_event: $changed}

  - id: receipts-follow-the-request
    title: There is one receipt per item, in the order of the request
    <<: *server
    covers: [AUN-WRITE-11]
    steps:
      - *team
      - *first
      - *second
      - {as: phone, call: $read, params: {<<: *at_first, topic_key: old}}
      - as: phone
        call: $read
        params: {states: [{<<: *at_second, topic_key: work}, {<<: *at_first, topic_key: old}, *at_first]}
        expect:
          updated: {$type: integer}
          ignored: {$type: integer}
          states:
            - {<<: *at_second, scope: $scope, topic_key: work, changed: true}
            - {<<: *at_first, scope: $scope, topic_key: old, changed: false}
            - {<<: *at_first, scope: $scope, changed: true}

  - id: counts-add-up
    title: "`updated` and `ignored` count the receipts of each kind"
    <<: *server
    covers: [AUN-WRITE-12]
    steps:
      - *team
      - *first
      - {as: phone, call: $read, params: *at_first}
      - as: phone
        call: $read
        params: {states: [*at_first, {<<: *at_first, topic_key: work}, {<<: *at_first, topic_key: news}]}
        expect: {updated: 2, ignored: 1}
        level: should

  - id: changed-is-about-the-device
    title: A device that catches up gets changed=true, though another is further on
    <<: *server
    covers: [AUN-WRITE-13]
    steps:
      - *team
      - *first
      - *second
      - {as: laptop, call: $read, params: *at_second}
      - {as: phone, call: $read, params: *at_first, expect: {states: [{changed: true}]}}

  - id: retry-is-safe
    title: Repeating a report succeeds with changed=false and changes nothing
    <<: *server
    covers: [AUN-WRITE-14]
    steps:
      - *team
      - *first
      - {as: phone, call: $read, params: *at_first}
      - {as: phone, call: $query, save: before}
      # One retry may come within the first report's millisecond, and a new updated_at would then not show.
      - repeat: 20
        steps:
          - {as: phone, call: $read, params: *at_first, expect: {states: [{changed: false}]}}
      - {as: phone, call: $query, expect: {states: $before.states}}

  - id: older-report-moves-nothing
    title: A report behind the device's own record succeeds with changed=false and moves nothing
    <<: *server
    covers: [AUN-WRITE-15]
    steps:
      - *team
      - *first
      - *second
      - {as: phone, call: $read, params: *at_second}
      - {as: phone, call: $read, params: *at_first, expect: {states: [{changed: false}]}}
      - {as: phone, call: $query, expect: {states: [*at_second]}}
      - {as: phone, call: $read, params: *at_second, expect: {states: [{changed: false}]}}

  - id: group-id-makes-no-p2p-key
    title: A P2P report that names a group is refused or taken as any other, and makes no key of its own
    <<: *server
    table: scopes.p2p
    covers: [AUN-QUERY-06]
    steps:
      - *team
      - *first
      - *second
      - {as: phone, call: $read, params: {<<: *at_first, group_id: $team.id}, either: true}
      - {as: phone, call: $read, params: *at_second}
      - {as: phone, call: $query, expect: {states: [*at_second]}}
