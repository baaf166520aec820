# Messages for one device stay out of the shared state.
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
  - &p2p {<<: *server, table: scopes.p2p, tags: [p2p, targeted]}
  - &targeted {as: sender, send: {to: alice, device: phone}, save: second}
cases:
  - id: targeted-report-is-private
    title: A report of a targeted message succeeds, and shows in no query on any device
    <<: *p2p
    table: [scopes.p2p, {to-device-id: {by_name: {$absent: true}, by_alias: $phone.device_id}, device-id: {by_name: $phone.device_id, by_alias: {$absent: true}}}]
    covers: [AUN-TARGET-01]
    steps:
      - as: sender
        call: message.send
        params: {to: $alice.aid, device_id: $by_name, to_device_id: $by_alias, message_id: own-$bob.aid, payload: {}}
      - {as: phone, call: $read, params: {topic_key: inbox, last_read_message_id: own-$bob.aid}, expect: {states: [{changed: true}]}}
      - {as: phone, call: $query, expect: {states: []}}
      - {as: laptop, call: $query, expect: {states: []}}

  - id: targeted-report-is-not-announced
    title: A report of a targeted message causes no event
    <<: *p2p
    covers: [AUN-TARGET-02]
    steps:
      - *targeted
      - {as: phone, call: $read, params: *at_second}
      - {as: phone, no_event: $changed}
      - {as: laptop, no_event: $changed}

  - id: targeted-report-blocks-nothing
    title: After a targeted message, the device can still report an earlier one for all devices
    <<: *p2p
    covers: [AUN-TARGET-03]
    steps:
      - *first
      - *targeted
      - {as: phone, call: $read, params: *at_second}
      - {as: phone, call: $read, params: *at_first, expect: {states: [{changed: true}]}}
      - {as: laptop, call: $query, expect: {states: [*at_first]}}

  - id: targeted-report-erases-nothing
    title: A report of a targeted message leaves the device's shared record in place
    <<: *p2p
    covers: [AUN-TARGET-03]
    steps:
      - *first
      - *targeted
      - {as: phone, call: $read, params: *at_first}
      - {as: phone, call: $read, params: *at_second}
      - {as: laptop, call: $query, expect: {states: [*at_first]}}

  - id: targeting-survives-a-crash
    title: A targeted message, encrypted or not, stays out of the shared state after a crash
    <<: *p2p
    table: [scopes.p2p, {plain: {encrypt: false}, encrypted: {encrypt: true}}]
    covers: [AUN-TARGET-04]
    steps:
      - {<<: *targeted, encrypt: $encrypt}
      - {control: restart}
      - {as: phone, do: connect}
      - {as: phone, call: $read, params: *at_second}
      - {as: phone, call: $query, expect: {states: []}}

  - id: late-targeted-message-leaves-the-shared-state
    title: An id that turns out to be targeted leaves the shared state, and later reports go on as usual
    <<: *p2p
    covers: [AUN-TARGET-05]
    steps:
      - *first
      - {as: phone, call: $read, params: {topic_key: inbox, last_read_message_id: late-$bob.aid}}
      - {<<: *targeted, id: late-$bob.aid}
      - {as: phone, call: $query, expect: {states: []}}
      - {as: phone, call: $read, params: *at_first, expect: {states: [{changed: true}]}}
      - {as: laptop, call: $query, expect: {states: [*at_first]}}

  - id: late-targeted-message-spares-a-further-one
    title: A further targeted record survives when an earlier id turns out to be targeted too
    <<: *p2p
    covers: [AUN-TARGET-05]
    steps:
      - {<<: *targeted, order: 22}
      - {as: phone, call: $read, params: *at_second}
      - {as: phone, call: $read, params: {topic_key: inbox, last_read_message_id: late-$bob.aid}}
      - {as: sender, send: {to: alice, device: phone}, id: late-$bob.aid, order: 11}
      - {as: phone, call: $query}
      - {as: phone, call: $read, params: *at_second, expect: {states: [{changed: false}]}}
