# The rarer things that a gateway may do: each close code that is not final, and the largest message.
profile: aun
cases:
  - id: reconnect-follows-any-passing-close
    title: The SDK comes back after a normal closure, an internal error or a request to try later
    phase: sdk
    tags: [connection, reconnect]
    covers: [AUN-CONN-12]
    devices: {phone: alice}
    table: {normal: {code: 1000}, internal-error: {code: 1011}, try-later: {code: 1013}}
    steps:
      - {as: phone, outage: session, start: $code, attempts: 0, level: should}
      - {as: phone, do: connect}
      - {as: phone, call: message.read_state}

  - id: largest-message-arrives
    title: A payload just inside the limit of 1 MiB arrives, though its page is over it, and so does the next
    phase: sdk
    table: scopes
    tags: [$scope, volume]
    covers: [AUN-RECV-07]
    devices: {phone: alice, sender: {user: bob, agent: wire}, desk: {user: bob, agent: wire}}
    steps:
      - {as: sender, group: team, members: [alice]}
      # A server's limit may be lower. What it accepts has to arrive.
      - {as: sender, call: "${service}.send", params: {to: $recipient, group_id: $group_id, payload: {type: text, text: {$repeat: [x, 1048500]}}}, either: true}
      - {as: desk, send: $to_alice}
