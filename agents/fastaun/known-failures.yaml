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
      step: "phone: event group.message_created (2 of 2)"
      mismatch: expected group.message_created, but the application got none
      reason: >-
        fastaun 0.5.25 answers a group's notice with the pull that is already in flight, whose page is older than
        the message, where AUN-RECV-07 asks that each message is delivered.
