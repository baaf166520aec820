# How an SDK comes back: through tokens that expire again, long outages and dead sockets, and without a storm.
profile: aun
anchors:
  - &sdk {phase: sdk, tags: [connection, reconnect], devices: {phone: alice}}
  - &works
    - {as: phone, event: read_state_sync, where: {errors: []}}
    - {as: phone, call: message.read_state, expect: {states: []}}
  # Without this, an SDK that never reconnects would pass a case that forbids attempts.
  - &reconnects [{as: phone, do: drop}, {as: phone, do: reconnect}]
  - &kinds {upgrade: {kind: upgrade}, handshake: {kind: handshake}, session: {kind: session}, flapping: {kind: flapping}}
  - &quick {requires: [auto_reconnect, retry_delay], devices: {phone: {user: alice, max_retry_ms: 20}}}
cases:
  - id: token-expires-again-and-again
    title: The SDK renews its token each time, and logs in anew when its refresh token has expired too
    <<: *sdk
    covers: [AUN-CONN-10]
    steps:
      - repeat: 2
        steps: &renewal
          - {as: phone, expire: access_token}
          - {as: phone, do: drop}
          - {as: phone, do: reconnect}
      - {as: phone, expire: refresh_token}
      - *renewal
      - *works

  - id: token-is-called-expired
    title: The SDK gets a new token when the gateway refuses the old one with -32005, and not with 4001
    <<: *sdk
    table:
      refreshed: {refresh: []}
      refresh-refused: {refresh: {as: phone, expire: refresh_token}}
    covers: [AUN-CONN-10]
    steps:
      - {as: phone, expire: access_token}
      - $refresh
      - {as: phone, rewrite: {response: auth.connect, where: {error: {code: 4001}}}, times: all, with: {error: {code: -32005, message: Authentication expired}}}
      - *reconnects
      - *works

  - id: reconnect-outlasts-five-failures
    title: The SDK is still trying after the gateway has refused it five times
    <<: *sdk
    covers: [AUN-CONN-12]
    steps:
      - {as: phone, outage: upgrade, attempts: 5, level: should}
      - {as: phone, do: connect}
      - *works

  - id: reconnect-outlasts-a-long-outage
    title: The SDK is still trying after twelve failed attempts of one kind
    <<: [*quick, *sdk]
    table: *kinds
    covers: [AUN-CONN-12]
    steps:
      - {as: phone, outage: $kind, attempts: 12, level: should}
      - {as: phone, do: connect}
      - *works

  - id: reconnect-follows-a-gateways-restart
    title: The SDK tries again after the gateway has closed its socket in good order
    <<: *sdk
    table: {going-away: {code: 1001}, restart: {code: 1012}}
    covers: [AUN-CONN-12]
    steps:
      - {as: phone, outage: session, start: $code, level: should}
      - {as: phone, do: connect}
      - *works

  - id: reconnects-are-no-storm
    title: The SDK pauses between failed attempts
    <<: *sdk
    table: *kinds
    covers: [AUN-CONN-13]
    steps:
      - *reconnects
      - {as: phone, outage: $kind, at_most: 15, level: should}

  - id: handler-disconnects
    title: A disconnect returns, though a handler of the SDK's own is what calls it
    <<: *sdk
    covers: [AUN-CONN-21]
    devices: {phone: alice, sender: {user: bob, agent: wire}}
    steps:
      - {as: phone, subscribe: message.received, name: leaving, then: {do: disconnect}}
      - {as: sender, send: {to: alice}}
      - {await: leaving, level: should}

  - id: disconnect-ends-the-reconnects
    title: Once told to disconnect, the SDK stays away, although it was trying to reconnect
    <<: *sdk
    table:
      connected: {before: *reconnects}
      reconnecting: {before: [{as: phone, outage: handshake, attempts: 0}]}
    covers: [AUN-CONN-13]
    steps:
      - {as: phone, call: message.read_state}
      - $before
      - {as: phone, do: disconnect}
      - {as: phone, outage: handshake, at_most: 0, level: should}
      - {as: phone, do: connect}
      - *works

  - id: silent-socket-is-given-up
    title: The SDK notices that its heartbeats go unanswered, and comes back
    <<: *sdk
    covers: [AUN-CONN-14]
    devices: {phone: {user: alice, heartbeat_ms: 50}}
    steps:
      - {as: phone, outage: handshake, start: silence, attempts: 0, level: should}
      - {as: phone, do: connect}
      - *works

  - id: waiting-call-stops-no-heartbeat
    title: The SDK gives up a socket that goes silent while a call waits for its answer
    <<: *sdk
    covers: [AUN-CONN-14]
    devices: {phone: {user: alice, heartbeat_ms: 50}}
    steps:
      - {as: phone, drop: {response: message.read_state}}
      - {as: phone, call: message.read_state, pending: question}
      - {as: phone, outage: handshake, start: silence, attempts: 0}
      - {as: phone, do: connect}
      - {await: question, either: true}

  - id: every-loss-is-followed-by-a-reconnect
    title: After a disconnect and a connect, the SDK comes back from each of twelve lost sockets
    <<: [*quick, *sdk]
    covers: [AUN-CONN-11]
    steps:
      - {as: phone, do: disconnect}
      - {as: phone, do: connect}
      - {repeat: 12, steps: [{as: phone, do: drop}, {as: phone, do: reconnect}]}
      - *works

  - id: later-session-is-opened-like-the-first
    title: The slot and the capabilities are the same after a reconnect and after a switch
    <<: *sdk
    covers: [AUN-CONN-03, AUN-CONN-04, AUN-CONN-17]
    users: {carol: {}}
    devices: {phone: {user: alice, slot: desk}}
    steps:
      # What the first session must declare is the matter of other cases.
      - {as: phone, frame: {request: auth.connect}, save: first}
      - {as: phone, do: drop}
      - {as: phone, do: reconnect}
      - {as: phone, do: disconnect}
      - {as: phone, do: connect}
      - {as: phone, do: switch, user: carol}
      - {as: phone, no_frame: {request: auth.connect, where: {params: {$not: {capabilities: $first.params.capabilities}}}}}
      - {as: phone, no_frame: {request: auth.connect, where: {params: {$not: {client: {slot_id: desk}}}}}, level: should, deliberate: true}

  - id: later-session-has-a-heartbeat
    title: The heartbeat goes on after a reconnect, and finds a second silent socket too
    <<: *sdk
    covers: [AUN-CONN-07, AUN-CONN-14]
    devices: {phone: {user: alice, heartbeat_ms: 50}}
    steps:
      - {as: phone, rewrite: {response: meta.ping}, with: {error: {code: -32603, message: not now}}}
      - {repeat: 2, steps: [{as: phone, frame: {response: meta.ping}, level: should}]}
      - {as: phone, do: drop}
      - {as: phone, do: reconnect}
      - {as: phone, call: message.read_state}
      - {as: phone, outage: handshake, start: silence, attempts: 0, level: should}

  - id: failed-connect-can-be-repeated
    title: After the gateway has refused a connect, the application's next one succeeds and catches up
    <<: *sdk
    requires: []
    table: {login: {call: auth.aid_login2}, session: {call: auth.connect}}
    covers: [AUN-CONN-18]
    devices: {phone: {user: alice, connected: false}}
    steps:
      - {as: phone, rewrite: {request: $call}, with: {method: auth.no_such_method}}
      - {as: phone, do: connect, either: true}
      - {as: phone, do: disconnect}
      - {as: phone, do: connect}
      - *works

  - id: later-login-checks-the-server-too
    title: A server that was trusted once must prove itself again at the next login
    <<: *sdk
    requires: []
    covers: [AUN-CONN-01]
    users: {carol: {}}
    steps:
      - {as: phone, frame: {response: auth.aid_login1}, save: earlier}
      - {as: phone, frame: {request: auth.aid_login2}}
      - {as: phone, rewrite: {response: auth.aid_login1}, times: all, with: {result.client_nonce_signature: $earlier.result.client_nonce_signature}}
      - {as: phone, do: switch, user: carol, either: true}
      - {as: phone, no_frame: {request: auth.aid_login2}}

  - id: trusted-name-vouches-for-no-other-root
    title: A later login is given up if its certificate has the trusted server's name and another root
    <<: *sdk
    requires: []
    covers: [AUN-CONN-01]
    users: {carol: {}}
    devices: {phone: {user: alice, untrusted_server: later}}
    table:
      switch: {login: {as: phone, do: switch, user: carol, either: true}}
      expiry:
        login:
          - [{as: phone, expire: access_token}, {as: phone, expire: refresh_token}, {as: phone, do: disconnect}]
          - {repeat: 2, steps: [{as: phone, do: connect, either: true}]}
    steps:
      - {as: phone, frame: {request: auth.aid_login2}}
      - $login
      - {as: phone, no_frame: {request: auth.aid_login2}}

  - id: connect-gives-up-a-refused-token
    title: If the gateway no longer takes the stored token, the application's second connect succeeds at the latest
    <<: *sdk
    requires: []
    covers: [AUN-CONN-18]
    steps:
      - &granted {as: phone, frame: {response: auth.connect, where: {result: {$type: object}}}}
      - {as: phone, expire: access_token}
      - {repeat: 2, steps: [{as: phone, do: disconnect}, {as: phone, do: connect, either: true}]}
      - {<<: *granted, level: should}

  - id: later-connect-wins
    title: A connect that overlaps a disconnect, a connect or a reconnect leaves one session, which catches up and is kept up
    <<: *sdk
    table:
      - closing: {before: [], first: disconnect}
        opening: {before: {as: phone, do: disconnect}, first: connect}
        reconnecting: {before: [], first: reconnect}
      # A connect may wait for its catch-up, so only a quick one shows that it returns.
      - quick: {hold: [], release: []}
        slow:
          hold: {as: phone, hold: {response: message.read_state}, times: all, name: slow, deliberate: true}
          release: {release: slow}
    covers: [AUN-CONN-20, AUN-SYNC-02]
    steps:
      - {as: phone, call: message.read_state}
      - $before
      - $hold
      - {as: phone, overlap: [$first, connect], level: should}
      - $release
      - {as: phone, event: read_state_sync}
      - {as: phone, inject: message.read_changed, params: {topic_key: inbox, last_read_message_id: m-1, last_read_order: 1}}
      - {as: phone, event: message.read_changed, level: should}
      - {as: phone, call: message.read_state, level: should}
      - {as: phone, outage: handshake, attempts: 0, level: should}

  - id: later-disconnect-wins
    title: A disconnect that overlaps a connect leaves no session, and the next connect works
    <<: *sdk
    requires: []
    covers: [AUN-CONN-20]
    steps:
      - {as: phone, do: disconnect}
      - {as: phone, overlap: [connect, disconnect], level: should}
      - {as: phone, do: connect}
      - *works

  - id: needless-connect-spoils-nothing
    title: After a connect that it had no need of, the SDK still works and still comes back by itself
    <<: *sdk
    covers: [AUN-CONN-11, AUN-CONN-20]
    steps:
      - {as: phone, overlap: [connected, connect], level: should}
      - {as: phone, call: message.read_state, level: should}
      - *reconnects
