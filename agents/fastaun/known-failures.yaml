format: 1
anchors:
  - &beyond_2p53
    reason: >-
      fastaun takes any integer from 2^53 for invalid JSON and drops its connection, where AUN-INT-02
      asks for exact int64 values.
  - &call_fails
    <<: *beyond_2p53
    mismatch: expected a result, but the call failed
    error: "ConnectionError: transport closed: invalid json payload (code -1)"
  - &p2p_event_is_lost
    <<: *beyond_2p53
    mismatch: expected message.read_changed, but the application got none
  - &group_event_is_lost
    <<: *beyond_2p53
    mismatch: expected group.read_changed, but the application got none
  - &orders_and_seqs
    [p2p.2p53.order, p2p.2p53.seq, p2p.2p53-and-1.order, p2p.2p53-and-1.seq, p2p.2p63-less-1.order, p2p.2p63-less-1.seq]
agents:
  fastaun:
    - {case: integer-in-a-result, rows: *orders_and_seqs, step: "phone: call message.read_state", <<: *call_fails}
    - case: integer-in-a-group-result
      rows: [group.2p53, group.2p53-and-1, group.2p63-less-1]
      step: "phone: call group.read_state"
      <<: *call_fails
    - {case: integer-on-a-short-connection.p2p.2p53-and-1, step: "phone: call message.read_state", <<: *call_fails}
    - {case: integer-in-a-report.p2p.2p53, step: "phone: call message.read", <<: *call_fails}
    - case: integer-in-an-event
      rows: [p2p.2p53, p2p.2p53-and-1, p2p.2p63-less-1]
      step: "phone: event message.read_changed"
      <<: *p2p_event_is_lost
    - case: integer-in-an-event
      rows: [group.2p53, group.2p53-and-1, group.2p63-less-1]
      step: "phone: event group.read_changed"
      <<: *group_event_is_lost
    - case: orders-compare-exactly
      rows: [p2p.same-double, p2p.more-digits-as-text]
      step: "phone: event message.read_changed (1 of 2)"
      <<: *p2p_event_is_lost
    - case: orders-compare-exactly.p2p.across-2p53
      step: "phone: event message.read_changed (2 of 2)"
      <<: *p2p_event_is_lost
    - case: orders-compare-exactly
      rows: [group.same-double, group.more-digits-as-text]
      step: "phone: event group.read_changed (1 of 2)"
      <<: *group_event_is_lost
    - case: orders-compare-exactly.group.across-2p53
      step: "phone: event group.read_changed (2 of 2)"
      <<: *group_event_is_lost
    - case: integer-in-a-catch-up
      rows: *orders_and_seqs
      step: "phone: event read_state_sync"
      mismatch: expected read_state_sync, but the application got none
      <<: *beyond_2p53
    - case: push-races-the-backlog.group
      versions: ">=0.5.21"
      step: "phone: event group.message_created (2 of 2)"
      mismatch: expected group.message_created, but the application got none
      reason: >-
        fastaun answers a group's notice with the pull that is already in flight, whose page is older than
        the message, where AUN-RECV-07 asks that each message is delivered.
causes:
  fastaun:
    - &number
      mismatch: &p2p the application never got a message.received that it was due
      steps: [call message.send sent_at_ns text type]
      reason: A frame with a number from 2^53, even in a payload, is taken for invalid JSON and ends the connection.
    - {<<: *number, steps: [call message.send offset text type]}
    - {<<: *number, steps: [call message.send large plain small text type]}
    - &group_number
      <<: *number
      mismatch: &group the application never got a group.message_created that it was due
      steps: [call group.send sent_at_ns text type]
    - {<<: *group_number, steps: [call group.send offset text type]}
    - {<<: *group_number, steps: [call group.send large plain small text type]}
    - mismatch: *p2p
      steps: [call message.send ciphertext type, send to]
      reason: A message that cannot be decrypted fails its page, so the sender's later messages are never delivered.
    - mismatch: *p2p
      steps: [hold response message.v2.put_peer_pk, do reconnect, send to]
      reason: A P2P notice that comes during an automatic reconnect is put aside, and not taken up when that ends.
    - &stopped
      mismatch: *group
      steps: [call group.kick, call group.add_member, send group]
      reason: After a pull's final error, the group's notices are ignored until the next connection.
    - {<<: *stopped, steps: [rewrite response group.v2.pull, send group]}
    - mismatch: *group
      steps: [send to, send to, send to, send to, hold response message.v2.pull, send group]
      reason: Four P2P pulls that go unanswered take every slot, so no group is fetched.
    - mismatch: *group
      steps: [drop event group.v2.message_created, do connect]
      reason: If the server's hint is lost, a group's backlog is not fetched.
    - &cancelled
      mismatch: *group
      steps: [do disconnect, send group, do connect, do switch]
      reason: A pull that is cancelled while it cleans up keeps its slot, so its source is never fetched again.
    - {<<: *cancelled, steps: [do disconnect, send group, do connect, do disconnect]}
    - {<<: *cancelled, mismatch: *p2p, steps: [do disconnect, send to, do connect, do switch]}
    - {<<: *cancelled, mismatch: *p2p, steps: [do disconnect, send to, do connect, do disconnect]}
    - mismatch: *group
      steps: [do disconnect, send group, do connect, send group]
      reason: A group's notice shares the pull that is in flight, whose page is older than the message.
    - mismatch: &refused "expected a result, but the call failed: AuthError: the token is invalid or expired (code 4001)"
      steps: [expire access_token, rewrite response auth.refresh_token]
      reason: When a refresh fails, the new login presents the refused token again, and the SDK stops reconnecting.
    - mismatch: *refused
      steps: [expire access_token, do drop]
      reason: The application's connect presents a token that the gateway has refused.
