format: 1
anchors:
  - &beyond_2p53
    reason: >-
      fastaun 0.5.25 takes any integer from 2^53 for invalid JSON and drops its connection, where AUN-INT-02
      asks for exact int64 values.
  - &call_fails {<<: *beyond_2p53, mismatch: "expected a result, but the call failed"}
  - &p2p_event_is_lost {<<: *beyond_2p53, mismatch: "expected message.read_changed, but the application got none"}
  - &group_event_is_lost {<<: *beyond_2p53, mismatch: "expected group.read_changed, but the application got none"}
  - &catch_up_is_empty {<<: *beyond_2p53, mismatch: "states: expected 1 item, got 0"}
agents:
  fastaun:
    - {case: integer-in-a-result.p2p.2p53.order, step: 6, <<: *call_fails}
    - {case: integer-in-a-result.p2p.2p53.seq, step: 6, <<: *call_fails}
    - {case: integer-in-a-result.p2p.2p53-and-1.order, step: 6, <<: *call_fails}
    - {case: integer-in-a-result.p2p.2p53-and-1.seq, step: 6, <<: *call_fails}
    - {case: integer-in-a-result.p2p.2p63-less-1.order, step: 6, <<: *call_fails}
    - {case: integer-in-a-result.p2p.2p63-less-1.seq, step: 6, <<: *call_fails}
    - {case: integer-in-a-group-result.group.2p53, step: 2, <<: *call_fails}
    - {case: integer-in-a-group-result.group.2p53-and-1, step: 2, <<: *call_fails}
    - {case: integer-in-a-group-result.group.2p63-less-1, step: 2, <<: *call_fails}
    - {case: integer-in-an-event.p2p.2p53, step: 3, <<: *p2p_event_is_lost}
    - {case: integer-in-an-event.p2p.2p53-and-1, step: 3, <<: *p2p_event_is_lost}
    - {case: integer-in-an-event.p2p.2p63-less-1, step: 3, <<: *p2p_event_is_lost}
    - {case: integer-in-an-event.group.2p53, step: 3, <<: *group_event_is_lost}
    - {case: integer-in-an-event.group.2p53-and-1, step: 3, <<: *group_event_is_lost}
    - {case: integer-in-an-event.group.2p63-less-1, step: 3, <<: *group_event_is_lost}
    - {case: integer-in-a-catch-up.p2p.2p53.order, step: 7, <<: *catch_up_is_empty}
    - {case: integer-in-a-catch-up.p2p.2p53.seq, step: 7, <<: *catch_up_is_empty}
    - {case: integer-in-a-catch-up.p2p.2p53-and-1.order, step: 7, <<: *catch_up_is_empty}
    - {case: integer-in-a-catch-up.p2p.2p53-and-1.seq, step: 7, <<: *catch_up_is_empty}
    - {case: integer-in-a-catch-up.p2p.2p63-less-1.order, step: 7, <<: *catch_up_is_empty}
    - {case: integer-in-a-catch-up.p2p.2p63-less-1.seq, step: 7, <<: *catch_up_is_empty}
    - {case: integer-on-a-short-connection.p2p.2p53-and-1, step: 2, <<: *call_fails}
    - {case: integer-in-a-report.p2p.2p53, step: 2, <<: *call_fails}
    - {case: orders-compare-exactly.p2p.across-2p53, step: 4, <<: *p2p_event_is_lost}
    - {case: orders-compare-exactly.p2p.same-double, step: 2, <<: *p2p_event_is_lost}
    - {case: orders-compare-exactly.p2p.more-digits-as-text, step: 2, <<: *p2p_event_is_lost}
    - {case: orders-compare-exactly.group.across-2p53, step: 4, <<: *group_event_is_lost}
    - {case: orders-compare-exactly.group.same-double, step: 2, <<: *group_event_is_lost}
    - {case: orders-compare-exactly.group.more-digits-as-text, step: 2, <<: *group_event_is_lost}
