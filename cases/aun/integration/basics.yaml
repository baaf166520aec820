# What read state rests on: logins, groups and delivery, as AUN's documents give them.
profile: aun
anchors:
  - &server {phase: integration, agent: wire, tags: [messaging], devices: {phone: alice, sender: bob}}
  - &team {as: sender, group: team, members: [alice]}
cases:
  - id: group-name-is-for-display
    title: A group's name is free text, and the server makes its id
    <<: *server
    covers: [AUN-BASE-01]
    steps:
      - {as: phone, call: group.create, params: {name: My Team}, expect: {group: {name: My Team, group_id: {$type: string}}}}

  - id: group-row-has-its-payload
    title: A plaintext group row is version v1 with a payload
    <<: *server
    covers: [AUN-BASE-02]
    steps:
      - *team
      - {as: sender, send: {group: team}, text: hello}
      - as: phone
        call: group.v2.pull
        params: {group_id: $team.id, after_seq: 0}
        expect: {messages: [{version: v1, payload: {text: hello}}]}

  # A server need not list a device that has published no prekey.
  - id: key-directory-has-the-identity-key
    title: Each device of a bootstrap carries its identity key
    <<: *server
    covers: [AUN-BASE-03]
    steps:
      - as: sender
        call: message.v2.bootstrap
        params: {peer_aid: $alice.aid}
        expect: {peer_devices: {$every: {ik_pk: {$type: string}}}}
        level: should

  - id: own-groups-are-listed
    title: A member can list its groups, and sees no others
    <<: *server
    covers: [AUN-BASE-04]
    steps:
      - *team
      - {as: sender, group: club}
      - {as: phone, call: group.list_my, expect: {items: [{group_id: $team.id}]}}

  - id: manual-pull-is-served
    title: The manual's own pull and ack are served for P2P messages
    <<: *server
    covers: [AUN-BASE-05]
    steps:
      - {as: sender, send: {to: alice}, text: hello, save: hello}
      - as: phone
        call: message.pull
        params: {after_seq: 0}
        expect: {messages: [{message_id: $hello.id, from: $bob.aid, payload: {text: hello}}]}
        save: page
      - {as: phone, call: message.ack, params: {seq: $page.messages.0.seq}, expect: {success: true}}

  - id: manual-group-pull-is-served
    title: The manual's own pull and ack are served for a group
    <<: *server
    covers: [AUN-BASE-05]
    steps:
      - *team
      - {as: sender, send: {group: team}, save: first}
      - {as: sender, send: {group: team}, text: hello, save: second}
      - as: phone
        call: group.pull
        params: {group_id: $team.id, after_message_seq: $first.seq}
        expect: {messages: [{message_id: $second.id, payload: {text: hello}}]}
      # The manual calls the seq `msg_seq`, and the protocol chapter `seq`.
      - {as: phone, call: group.ack, params: {group_id: $team.id, device_id: $phone.device_id, msg_seq: $second.seq, seq: $second.seq}}

  - id: unread-group-is-hinted-at
    title: A device that comes online is told of a group with messages that it has not acknowledged
    <<: *server
    covers: [AUN-BASE-06]
    steps:
      - *team
      - {as: phone, do: disconnect}
      - {as: sender, send: {group: team}}
      - {as: phone, do: connect}
      - {as: phone, event: group.v2.message_created, where: {kind: group.online_unread_hint}, level: should}

  - id: short-connection-evicts-nothing
    title: A device's long connection still serves calls after a short one has come in its slot
    <<: *server
    devices:
      phone: {user: alice, device_id: shared}
      script: {user: alice, device_id: shared, connection: short, connected: false}
    covers: [AUN-BASE-07]
    steps:
      - {as: script, do: connect}
      - {as: script, call: meta.ping}
      - {as: phone, call: meta.ping}

  - id: bad-connect-has-its-code
    title: A connect with a bad token is refused with 4001, and one without a method with 4000
    <<: *server
    table: {bad-token: {auth: {method: kite_token, token: forged}, code: 4001}, no-method: {auth: {token: forged}, code: 4000}}
    devices: {phone: {user: alice, authenticate: false}}
    covers: [AUN-BASE-08, AUN-BASE-17]
    steps:
      - {as: phone, event: challenge, save: challenge}
      - as: phone
        call: auth.connect
        params: {nonce: $challenge.nonce, auth: $auth, protocol: {min: "1.0", max: "1.0"}}
        refused: true
        save: refusal
      - {as: phone, check: $refusal, expect: {code: $code}, level: should}
