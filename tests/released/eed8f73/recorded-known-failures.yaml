format: 1
agents:
  fastaun:
  - case: push-races-the-backlog.group
    step: 11
    mismatch: expected group.message_created, but the application got none
    reason: fastaun 0.5.25 answers a group's notice with the pull that is already in flight, whose page is older
      than the message, where AUN-RECV-07 asks that each message is delivered.
  - case: integer-in-a-result.p2p.2p53.order
    step: 7
    mismatch: expected a result, but the call failed
    error: 'ConnectionError: transport closed: invalid json payload (code -1)'
    reason: fastaun 0.5.25 takes any integer from 2^53 for invalid JSON and drops its connection, where AUN-INT-02
      asks for exact int64 values.
  - case: integer-in-a-catch-up.p2p.2p53.order
    step: 13
    mismatch: expected read_state_sync, but the application got none
    reason: fastaun 0.5.25 takes any integer from 2^53 for invalid JSON and drops its connection, where AUN-INT-02
      asks for exact int64 values.
  - case: orders-compare-exactly
    rows:
    - p2p.across-2p53
    - p2p.same-double
    - p2p.more-digits-as-text
    step:
    - 2
    - 4
    mismatch: expected message.read_changed, but the application got none
    reason: fastaun 0.5.25 takes any integer from 2^53 for invalid JSON and drops its connection, where AUN-INT-02
      asks for exact int64 values.
