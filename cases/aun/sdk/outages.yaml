# How an SDK comes back: through tokens that expire again, long outages and dead sockets, and without a storm.
profile: aun
anchors:
  - &sdk {phase: sdk, tags: [connection, reconnect], requires: [auto_reconnect], devices: {phone: alice}}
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
    requires: [auto_reconnect, heartbeat]
    covers: [AUN-CONN-14]
    devices: {phone: {user: alice, heartbeat_ms: 50}}
    steps:
      - {as: phone, outage: handshake, start: silence, attempts: 0, level: should}
      - {as: phone, do: connect}
      - *works
