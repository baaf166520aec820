format: 1
anchors:
  - &beyond_2p53
    reason: >-
      fastaun 0.5.25 takes any integer from 2^53 for invalid JSON and drops its connection, where AUN-INT-02
      asks for exact int64 values.
  - &call_fails
    <<: *beyond_2p53
    mismatch: expected a result, but the call failed
    error: "ConnectionError: transport closed: invalid json payload (code -1)"
  - &event_is_lost
    <<: *beyond_2p53
    mismatch:
      - expected message.read_changed, but the application got none
      - expected group.read_changed, but the application got none
  - &orders_and_seqs
    [p2p.2p53.order, p2p.2p53.seq, p2p.2p53-and-1.order, p2p.2p53-and-1.seq, p2p.2p63-less-1.order, p2p.2p63-less-1.seq]
agents:
  fastaun:
    - {case: integer-in-a-result, rows: *orders_and_seqs, step: 7, <<: *call_fails}
    - case: integer-in-a-group-result
      rows: [group.2p53, group.2p53-and-1, group.2p63-less-1]
      step: 2
      <<: *call_fails
    - {case: integer-on-a-short-connection.p2p.2p53-and-1, step: 2, <<: *call_fails}
    - {case: integer-in-a-report.p2p.2p53, step: 2, <<: *call_fails}
    - case: integer-in-an-event
      rows: [p2p.2p53, p2p.2p53-and-1, p2p.2p63-less-1, group.2p53, group.2p53-and-1, group.2p63-less-1]
      step: 3
      <<: *event_is_lost
    - case: orders-compare-exactly
      rows: [p2p.across-2p53, p2p.same-double, p2p.more-digits-as-text, group.across-2p53, group.same-double, group.more-digits-as-text]
      step: [2, 4]
      <<: *event_is_lost
    - case: integer-in-a-catch-up
      rows: *orders_and_seqs
      step: 13
      mismatch: expected read_state_sync, but the application got none
      <<: *beyond_2p53
    - case: push-races-the-backlog.group
      step: 11
      mismatch: expected group.message_created, but the application got none
      reason: >-
        fastaun 0.5.25 answers a group's notice with the pull that is already in flight, whose page is older than
        the message, where AUN-RECV-07 asks that each message is delivered.
