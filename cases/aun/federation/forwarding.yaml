# What crosses the link, and what stays at home.
profile: aun
anchors:
  - &two_domains
    phase: federation
    users: {alice: {domain: $home}, bob: {domain: $abroad}}
    devices: {phone: alice, laptop: alice, sender: bob}
  - &team {as: sender, group: team, members: [alice]}
  - &hello {as: sender, send: $to_alice, save: hello}
  - &position {group_id: $group_id, topic_key: inbox, last_read_message_id: $hello.id}
  - &report {as: phone, call: $read, params: *position}
  - &p2p {<<: *two_domains, agent: wire, table: [scopes.p2p, directions], tags: [p2p]}
  - &group {<<: *two_domains, agent: wire, table: [scopes.group, directions], tags: [group]}
  - &as_bob {aid: $bob.aid, device_id: $sender.device_id}
  - &change {owner_aid: $alice.aid, scope: $scope, group_id: $group_id, topic_key: inbox, last_read_message_id: m-1, last_read_order: 1, updated_at: 1700000000000}
cases:
  - id: p2p-read-state-never-leaves-home
    title: The sender's domain neither stores the position of a message from abroad, nor answers for its own user
    <<: *p2p
    covers: [AUN-FED-01]
    steps:
      - *hello
      - *report
      - {as: phone, call: $query, expect: {states: [*position]}}
      - {as: sender, call: $query, expect: {states: []}}
      - {as: phone, call: $query, params: {aid: $bob.aid}, refused: true}
      - {as: sender, call: $query, params: {aid: $alice.aid}, refused: true}

  - id: p2p-read-state-stays-off-the-link
    title: Reporting and querying a message from abroad puts nothing on the link
    <<: *p2p
    covers: [AUN-FED-01]
    steps:
      - *hello
      - *report
      - {as: phone, call: $query, expect: {states: [*position]}}
      - {as: phone, call: $query, params: {aid: $bob.aid}, refused: true}
      - {as: link, no_frame: {request: federation.call, where: {params: {method: {$one_of: [$read, $query]}}}}}

  - id: p2p-read-state-is-refused-from-abroad
    title: A domain refuses P2P reports and queries that come over the link
    <<: *p2p
    covers: [AUN-FED-01]
    steps:
      - *hello
      - {control: forge, params: {domain: $abroad, method: federation.call, params: {_auth: *as_bob, method: $query, params: {}}}, refused: true}
      - {control: forge, params: {domain: $abroad, method: federation.call, params: {_auth: *as_bob, method: $read, params: *position}}, refused: true}

  - id: messages-from-both-domains-share-an-order
    title: A message from abroad ranks by its arrival at home, among the local ones
    <<: *p2p
    users: {alice: {domain: $home}, bob: {domain: $abroad}, carol: {domain: $home}}
    devices: {phone: alice, laptop: alice, sender: bob, neighbour: carol}
    covers: [AUN-FED-02]
    steps:
      - {as: neighbour, send: $to_alice, save: local}
      - *hello
      - *report
      - {as: laptop, call: $read, params: {<<: *position, last_read_message_id: $local.id}}
      - {as: laptop, call: $query, expect: {states: [{<<: *position, mapping_status: resolved}]}}

  - id: targeted-message-from-abroad-stays-private
    title: A targeted message keeps its target across the link, encrypted or not
    <<: *p2p
    table: [scopes.p2p, directions, {plain: {encrypt: false}, encrypted: {encrypt: true}}]
    tags: [p2p, targeted]
    covers: [AUN-FED-02, AUN-TARGET-04]
    steps:
      - {<<: *hello, send: {to: alice, device: phone}, encrypt: $encrypt}
      - {<<: *report, expect: {states: [{changed: true}]}}
      - {as: laptop, call: $query, expect: {states: []}}
      - {as: laptop, call: $pull, expect: {messages: []}}

  - id: host-checks-membership
    title: The hosting domain refuses someone from abroad who is not, or no longer, a member
    <<: *group
    covers: [AUN-FED-03]
    steps:
      - *team
      - *hello
      - {as: sender, call: group.kick, params: {group_id: $team.id, aid: $alice.aid}}
      - {<<: *report, refused: true}
      - {as: phone, call: $query, params: {group_id: $team.id}, refused: true}

  - id: host-maps-for-the-calling-device
    title: The hosting domain tells apart two devices of a member from abroad
    <<: *group
    covers: [AUN-FED-03]
    steps:
      - *team
      - *hello
      - {as: phone, call: $pull, params: {group_id: $team.id}}
      - *report
      - {as: phone, call: $query, expect: {states: [{mapping_status: resolved, current_device_seq: $hello.seq}]}}
      - {<<: *report, as: laptop, expect: {states: [{changed: true}]}}

  - id: event-returns-to-the-owner-alone
    title: The host sends a change back to its owner, and to no other member in that domain
    <<: *group
    users: {alice: {domain: $home}, bob: {domain: $abroad}, carol: {domain: $home}}
    devices: {phone: alice, laptop: alice, sender: bob, neighbour: carol}
    covers: [AUN-FED-04]
    steps:
      - {<<: *team, members: [alice, carol]}
      - *hello
      - *report
      - {as: laptop, event: $changed, expect: {<<: *position, owner_aid: $alice.aid}}
      - {as: neighbour, no_event: $changed}

  - id: addressee-cannot-redirect-an-event
    title: The receiving domain gives an event to its owner, whomever the envelope names
    <<: *group
    users: {alice: {domain: $home}, bob: {domain: $abroad}, carol: {domain: $home}}
    devices: {phone: alice, sender: bob, neighbour: carol}
    covers: [AUN-FED-04]
    steps:
      - {<<: *team, members: [alice, carol]}
      - {control: forge, params: {domain: $abroad, method: federation.event, params: {to: $carol.aid, event: $changed, params: *change}}}
      - {as: neighbour, no_event: $changed}

  - id: forged-p2p-event-is-refused
    title: A P2P change is not accepted from a domain that is not its owner's
    <<: *p2p
    covers: [AUN-FED-05]
    steps:
      - &forge_event
        control: forge
        params: {domain: $abroad, method: federation.event, params: {to: $alice.aid, event: $changed, params: *change}}
        refused: true
      - {as: phone, no_event: $changed}

  - id: forged-group-event-is-refused
    title: A group's change is not accepted from a domain that does not host the group
    <<: *group
    covers: [AUN-FED-05]
    steps:
      - {as: phone, group: team, members: [bob]}
      - *forge_event
      - {as: phone, no_event: $changed}

  - id: domain-speaks-only-for-its-own
    title: A call over the link cannot act for an AID of the receiving domain
    <<: *group
    covers: [AUN-AUTH-03]
    steps:
      - *team
      - *hello
      - {control: forge, params: {domain: $home, method: federation.call, params: {_auth: *as_bob, method: $read, params: *position}}, refused: true}
      - {as: sender, call: $query, expect: {states: []}}

  - id: callers-auth-does-not-cross
    title: An `_auth` that a client adds to a call for a group abroad changes nothing
    <<: *group
    users: {alice: {domain: $home}, bob: {domain: $abroad}, carol: {domain: $home}}
    devices: {phone: alice, sender: bob, neighbour: carol}
    covers: [AUN-AUTH-03]
    steps:
      - {<<: *team, members: [alice, carol]}
      - *hello
      - {as: neighbour, call: $read, params: {<<: *position, _auth: {aid: $alice.aid, device_id: $phone.device_id}}, either: true}
      - {as: phone, call: $query, expect: {states: []}}

  - id: alias-reaches-a-group-abroad
    title: An alias of a group abroad is routed by its canonical id
    <<: *group
    covers: [AUN-FED-03, AUN-GROUP-09]
    steps:
      - *team
      - *hello
      - {<<: *report, params: {<<: *position, group_id: "group.${team.domain}/${team.name}"}, expect: {states: [*position]}}
      - {as: laptop, event: $changed, expect: *position}

  - id: integers-survive-the-link
    title: Orders and seqs of a group abroad come back exact, in results and in events
    <<: *group
    table: [scopes.group, directions.one-to-two, integers]
    tags: [group, integers]
    covers: [AUN-INT-01]
    steps:
      - *team
      - {<<: *hello, order: $integer}
      - {as: phone, call: $pull, params: {group_id: $team.id}}
      - *report
      - {as: laptop, event: $changed, expect: {last_read_order: $integer}}
      - {as: phone, call: $query, expect: {states: [{last_read_order: $integer, current_device_seq: $integer}]}}
