# What an SDK tells a gateway, and the forms of gateway that it must take. The reference serves a client that
# lacks any of this, so each lapse fails only its own case.
profile: aun
anchors:
  - &session {phase: sdk, tags: [connection], devices: {phone: alice}}
  - &opening {as: phone, frame: {request: auth.connect}}
  - &login_goes_no_further
    - {as: phone, do: connect, either: true}
    - {as: phone, frame: {response: auth.aid_login1}}
    - {as: phone, no_frame: {request: auth.aid_login2}}
    - {as: phone, no_frame: {request: auth.connect}}
  - &position {group_id: $any_group, topic_key: inbox, last_read_message_id: m-1, last_read_order: 1}
cases:
  - id: forged-server-signature-is-refused
    title: The SDK gives up a login whose server signed another nonce than the SDK's own
    <<: *session
    covers: [AUN-CONN-01]
    devices: {phone: {user: alice, connected: false}, laptop: {user: alice, agent: wire}}
    steps:
      - {as: laptop, frame: {response: auth.aid_login1}, save: earlier}
      - as: phone
        rewrite: {response: auth.aid_login1}
        times: all
        with: {result.client_nonce_signature: $earlier.result.client_nonce_signature}
      - *login_goes_no_further

  - id: untrusted-server-is-refused
    title: The SDK gives up a login whose server signed rightly, with a certificate from another root
    <<: *session
    covers: [AUN-CONN-01]
    devices: {phone: {user: alice, connected: false, untrusted_server: true}}
    steps: *login_goes_no_further

  - id: protocol-is-declared
    title: The SDK says which versions of the protocol it speaks
    <<: *session
    covers: [AUN-CONN-02]
    steps:
      - {<<: *opening, expect: {params: {protocol: {min: {$type: string}, max: {$type: string}}}}, level: should}

  - id: group-capability-is-declared
    title: The SDK declares group_e2ee, without which a server keeps it out of groups
    <<: *session
    covers: [AUN-CONN-03]
    steps:
      - {<<: *opening, expect: {params: {capabilities: {group_e2ee: true}}}}

  - id: peer-pull-capability-is-declared
    title: The SDK declares p2p_peer_pull_v1, which gives it a cursor for each sender
    <<: *session
    covers: [AUN-CONN-04]
    steps:
      - {<<: *opening, expect: {params: {capabilities: {p2p_peer_pull_v1: true}}}}

  - id: challenge-comes-with-the-upgrade
    title: The SDK takes a challenge that is in the same TCP segment as the answer to its upgrade
    <<: *session
    covers: [AUN-CONN-05]
    devices: {phone: {user: alice, connected: false, eager_challenge: true}}
    steps:
      - {as: phone, do: connect}

  - id: short-connection-says-so
    title: A short connection tells the gateway its kind, and serves calls
    <<: *session
    covers: [AUN-CONN-06]
    devices: {phone: {user: alice, connection: short}}
    steps:
      - {<<: *opening, expect: {params: {options: {kind: short}}}}
      - {as: phone, call: message.read_state, expect: {states: []}}

  - id: heartbeat-is-sent
    title: An idle SDK pings the gateway again and again
    <<: *session
    covers: [AUN-CONN-07]
    devices: {phone: {user: alice, heartbeat_ms: 20}}
    steps:
      - repeat: 3
        steps: [{as: phone, frame: {request: meta.ping}}]

  - id: event-comes-before-the-reply
    title: An event that arrives while a report is in flight is delivered, and the report returns
    <<: *session
    table: scopes
    tags: [$scope, connection]
    covers: [AUN-CONN-08]
    devices: &with_a_sender {phone: alice, laptop: {user: alice, agent: wire}, sender: {user: bob, agent: wire}}
    steps:
      - &team {as: sender, group: team, members: [alice]}
      - &hello {as: sender, send: $to_alice, save: hello}
      # A server need not tell the reporter, so the laptop causes the event.
      - &event_is_on_its_way
        - {as: phone, hold: {event: $changed}, name: change}
        - {as: laptop, call: $read, params: &report {group_id: $group_id, topic_key: inbox, last_read_message_id: $hello.id}}
        - {as: phone, frame: {event: $changed}}
      - {as: phone, hold: {response: $read}, name: reply}
      - {as: phone, call: $read, params: *report, pending: report}
      - {as: phone, frame: {response: $read}}
      - {release: change}
      - {release: reply}
      - {await: report, expect: {updated: 1}}
      - {as: phone, event: $changed, expect: *report}

  - id: event-comes-after-the-reply
    title: A report returns without waiting for its event, which is delivered when it comes
    <<: *session
    table: scopes
    tags: [$scope, connection]
    covers: [AUN-CONN-08]
    devices: *with_a_sender
    steps:
      - *team
      - *hello
      - *event_is_on_its_way
      - {as: phone, call: $read, params: *report, expect: {updated: 1}}
      - {release: change}
      - {as: phone, event: $changed, expect: *report}

  - id: unknown-event-is-ignored
    title: An event from a later protocol version costs the SDK neither its connection nor the next event
    <<: *session
    table: scopes
    tags: [$scope, connection]
    covers: [AUN-CONN-09]
    steps:
      - *opening
      - {as: phone, inject: "${service}.colour_changed", params: {colour: blue}}
      - {as: phone, inject: $changed, params: *position}
      - {as: phone, event: $changed, expect: *position, level: should}
      - {as: phone, call: $query, level: should}
      - {as: phone, no_frame: {request: auth.connect}, level: should}

  - id: unknown-result-fields-are-ignored
    title: A query's result and a page of messages may have fields from a later protocol version
    <<: *session
    table: scopes
    tags: [$scope, connection]
    covers: [AUN-CONN-09]
    devices: *with_a_sender
    steps:
      - *team
      - {as: phone, rewrite: {response: $query}, with: &later {result.colour: blue, result.route: {hops: [1, 2]}}}
      - {as: phone, call: $query, expect: {states: []}, level: should}
      - {as: phone, do: disconnect}
      - {as: phone, rewrite: {response: $pull}, times: all, with: *later}
      - *hello
      - {as: phone, do: connect}
      - {as: phone, event: $received, expect: {message_id: $hello.id}, level: should}

  - id: event-comes-right-behind-the-session
    title: A change that follows the answer to auth.connect at once is delivered
    <<: *session
    covers: [AUN-CONN-19]
    devices: *with_a_sender
    steps:
      - {as: phone, do: disconnect}
      - {as: phone, hold: {response: auth.connect}, name: session}
      - {as: phone, do: connect, pending: connecting}
      - {fired: session}
      # The notice of the next message waits behind that answer.
      - as: phone
        rewrite: {event: peer.v2.message_received}
        with:
          method: event/message.read_changed
          params: {owner_aid: $alice.aid, scope: p2p, topic_key: inbox, last_read_message_id: m-1, last_read_order: 1, updated_at: 1700000000000}
      - {as: sender, send: {to: alice}}
      - {release: session}
      - {await: connecting}
      - {as: phone, event: message.read_changed, level: should}
