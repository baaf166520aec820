# Each action of the user, in each state that it can meet.
profile: arkret
anchors:
  - &sdk {phase: sdk, devices: {phone: alice, laptop: {user: alice, agent: wire}, owner: {user: bob, agent: wire}, other: {user: carol, agent: wire}}}
  - &stage
    - {control: realm, params: {members: [bob, alice, carol]}, save: team}
    - {control: strand, params: {in: $team}, save: chat}
    - {control: post, params: {in: $chat, by: bob}, save: first}
    - {control: post, params: {in: $chat, by: carol}, save: second}
  - &club
    - {control: realm, params: {members: [bob, alice, carol]}, save: club}
    - {control: strand, params: {in: $club}, save: lounge}
    - {control: post, params: {in: $lounge, by: bob}, save: joke}
  - &later {control: advance_clock, params: {ms: 10000}}
  - &sent {control: advance_clock, params: {up_to_ms: 10000}}
  - &view {as: phone, call: read.view, params: {event_id: $second.event_id}}
  - &mark {<<: *view, call: read.mark}
  - &view_joke {<<: *view, params: {event_id: $joke.event_id}}
  - &enter {as: phone, call: strand.enter, params: {strand_id: $chat.id}}
  - &end {as: phone, call: $ending, params: $params}
  - &state {as: phone, call: read.state, params: $chat.cursor}
  - &readers {as: phone, call: receipts.list, params: $chat.receipt}
  - &written {as: laptop, call: read_cursor.read.list, expect: {markers: {$contains: [{position: {event_id: $second.event_id}}]}}}
  - &announced {as: phone, frame: {request: signal.command.send, where: {plaintext: {event_id: $second.event_id}}}}
  - &no_receipt {as: phone, no_frame: {request: signal.command.send}}
  # What brings each state about.
  - &send_off {as: phone, call: preferences.set, params: {send: false}}
  - &display_off {as: phone, call: preferences.set, params: {display: false}}
  - &disabled {as: owner, submit: receipt_policy, in: $team, payload: {disclosure: disabled}}
  - &required {<<: *disabled, payload: {disclosure: required}}
  - &optional {<<: *disabled, payload: {disclosure: optional}}
  - &private {<<: *disabled, payload: {visibility: private}}
  - &mute {control: rules, params: {user: alice, muted: [$chat]}}
  - &block {control: rules, params: {user: alice, blocked: [carol]}}
  - &no_rules {control: rules, params: {user: alice}}
  - &edit {control: edit, params: {post: $second, text: new}}
  - &redact {control: redact, params: {post: $second}}
  - &own {control: post, params: {in: $chat, by: alice}, save: second}
  - &author_leaves {control: remove, params: {in: $team, user: carol}}
  - &removed {control: remove, params: {in: $team, user: alice}}
  - &new_epoch {control: new_epoch, params: {in: $team}}
  - &restart {as: phone, do: restart}
  - &read_elsewhere {as: laptop, advance: $second}
  - &rate_limited
    - as: phone
      rewrite: {response: signal.command.send}
      with: {error: {type: "https://arkret.org/problems/rate_limited", status: 429, retry_after_ms: 5000}}
    - {as: phone, call: read.mark, params: {event_id: $first.event_id}, either: true}
    - {control: advance_clock, params: {ms: 3000}}
    - {as: phone, frame: {request: signal.command.send}}
cases:
  - id: ending-writes-the-cursor-in-every-state
    title: An ending writes the waiting cursor at once, whether or not a receipt goes with it
    <<: *sdk
    tags: [debounce, cursor]
    requires: [virtual_clock]
    covers: [AK-DEBOUNCE-12, AK-DEBOUNCE-07, AK-PREF-03, AK-POLICY-14]
    table:
      - send-off: {before: *send_off, receipt: *no_receipt}
        disabled: {before: *disabled, receipt: *no_receipt}
        rate-limited: {before: *rate_limited, receipt: *no_receipt}
        required: {before: [*send_off, *required], receipt: &at_once {<<: *announced, level: should}}
        display-off: {before: *display_off, receipt: *at_once}
        muted: {before: *mute, receipt: []}
        restarted: {before: *restart, receipt: *at_once}
        other-realm-disabled: {before: [*club, {<<: *disabled, in: $club}, *view_joke], receipt: *at_once}
        other-realm-left: {before: [*club, *view_joke, {control: remove, params: {in: $club, user: alice}}], receipt: *at_once}
      - arkret-endings
    steps: [*stage, $before, *view, *end, {<<: *written, level: should}, $receipt]

  - id: ending-sends-the-receipt-without-a-cursor
    title: An ending sends the waiting receipt at once, although no cursor can be written with it
    <<: *sdk
    tags: [debounce, receipt]
    requires: [virtual_clock]
    covers: [AK-DEBOUNCE-03]
    table:
      - cursor-refused: {before: [{control: coordinates, params: {post: $second, known: false}}, *view]}
        read-elsewhere: {before: [*required, *read_elsewhere, *enter]}
      - arkret-endings
    steps: [*stage, $before, {<<: *end, either: true}, *at_once]

  - id: ending-without-a-network-loses-nothing
    title: A position whose flush found no network is written later, with receipts on or off
    <<: *sdk
    tags: [cursor, reconnect]
    requires: [auto_reconnect]
    covers: [AK-SYNC-09, AK-STREAM-01]
    table: [{send-on: {before: []}, send-off: {before: *send_off}}, arkret-endings]
    steps:
      - *stage
      - $before
      - {as: phone, do: drop}
      - {<<: *view, either: true}
      - {<<: *end, either: true}
      - {as: phone, do: reconnect, level: should}
      - {control: advance_clock, params: {ms: 600000}}
      - {<<: *written, level: should}

  - id: any-message-can-be-read
    title: Reading up to a message clears those before it, whatever has become of it
    <<: *sdk
    tags: [cursor]
    covers: [AK-UNREAD-01]
    table:
      - redacted: {change: *redact}
        edited: {change: *edit}
        blocked: {change: *block}
        muted: {change: *mute}
        author-left: {change: *author_leaves}
        dismissed:
          change:
            - {as: phone, call: notifications.query, save: inbox}
            - {as: phone, call: notifications.dispose, params: {id: $inbox.notifications.0.id, state: dismissed}}
            - {as: phone, call: notifications.dispose, params: {id: $inbox.notifications.1.id, state: dismissed}}
      - viewed: {before: [], after: *view}
        marked: {before: [], after: *mark}
        waiting: {before: *view, after: []}
    steps:
      - *stage
      - $before
      - $change
      - $after
      - *later
      - *no_rules
      - {control: post, params: {in: $chat, by: bob}}
      # A client may put its cursor on the last message that it shows.
      - {<<: *state, expect: {event_id: &reached {$one_of: [$first.event_id, $second.event_id]}, unread: 1}}
      - {<<: *written, expect: {markers: [{position: {event_id: *reached}}]}}

  - id: own-message-can-be-read
    title: Reading up to the user's own message clears those of others before it
    <<: *sdk
    tags: [cursor]
    covers: [AK-UNREAD-01]
    table: {viewed: {call: read.view}, marked: {call: read.mark}}
    steps:
      - *stage
      - {control: post, params: {in: $chat, by: alice}, save: mine}
      - {as: phone, call: $call, params: {event_id: $mine.event_id}}
      - *sent
      - {<<: *state, expect: {unread: 0}}
      - {<<: *written, expect: {markers: [{position: {event_id: {$one_of: [$second.event_id, $mine.event_id]}}}]}}

  - id: reading-goes-on-from-any-cursor
    title: The user can read on from a cursor whose message is redacted, blocked or unknown, and that cursor holds
    <<: *sdk
    tags: [cursor]
    covers: [AK-SYNC-04, AK-DEBOUNCE-10]
    table:
      redacted: {change: *redact}
      blocked: {change: *block}
      redacted-and-restarted: {change: [*redact, *restart]}
      unknown: {change: [{control: post, params: {in: $chat, by: bob, forged: true}, save: forged}, {as: laptop, advance: $forged}]}
    steps:
      - *stage
      - *read_elsewhere
      - $change
      - {control: post, params: {in: $chat, by: bob}, save: third}
      - {<<: *mark, params: {event_id: $first.event_id}}
      - *later
      - {as: phone, no_frame: {request: read_cursor.command.advance, where: {params: {$mentions: $first.event_id}}}}
      - {<<: *mark, params: {event_id: $third.event_id}}
      - *later
      - {<<: *state, expect: {event_id: $third.event_id, target: visible, unread: 0}}

  - id: entering-sends-a-receipt-in-every-state
    title: Where receipts are required, entering sends one for the head, whatever else holds
    <<: *sdk
    tags: [policy]
    covers: [AK-POLICY-13]
    table:
      send-off: {before: [*optional, *send_off, *required]}
      display-off: {before: *display_off}
      muted: {before: *mute}
      edited: {before: *edit}
      author-left: {before: *author_leaves}
      restarted: {before: *restart}
      new-epoch: {before: *new_epoch}
      rate-limited: {before: *rate_limited}
    steps: [*stage, *required, $before, *enter, *sent, {<<: *announced, level: should}]

  - id: receipt-is-shown-in-every-state
    title: Another's receipt is shown whatever the user has read or muted, and whatever became of the user's own
    <<: *sdk
    tags: [receipt]
    covers: [AK-RECEIPT-14]
    table:
      muted: {before: *mute}
      author-blocked: {before: *block}
      edited: {before: *edit}
      author-left: {before: *author_leaves}
      read: {before: *read_elsewhere}
      required: {before: *required}
      enabled-again: {before: [*disabled, *optional]}
      rate-limited: {before: *rate_limited}
    steps:
      - *stage
      - $before
      - {as: owner, receipt: $second}
      - {<<: *readers, expect: {readers: [{actor_id: $bob.actor_id, event_id: $second.event_id}]}, level: should}

  - id: preference-outlasts-every-state
    title: A Strand's flags hold again after a policy, a membership or the application has come and gone
    <<: *sdk
    tags: [preference]
    covers: [AK-PREF-01, AK-PREF-03, AK-PREF-06]
    table:
      required: {change: [*required, *enter, *later, *optional]}
      disabled: {change: [*disabled, *enter, *optional]}
      muted: {change: [*mute, *no_rules]}
      rejoined: {change: [*removed, {control: join, params: {in: $team, user: alice}}]}
      restarted: {change: *restart}
    steps:
      - {control: realm, params: {members: [bob, alice, carol], history_access: all_history_for_current_members}, save: team}
      - {control: strand, params: {in: $team}, save: chat}
      - {control: post, params: {in: $chat, by: bob}, save: second}
      - {as: phone, call: preferences.set, params: {strand_id: $chat.id, send: false, display: false}}
      - $change
      - {control: post, params: {in: $chat, by: bob}, save: third}
      - {as: phone, call: preferences.get, params: {strand_id: $chat.id}, expect: {send: false, display: false}}
      - {as: other, receipt: $third}
      - {<<: *readers, expect: {readers: []}}
      - {<<: *mark, params: {event_id: $third.event_id}}
      - *later
      - {as: phone, no_frame: {request: signal.command.send, where: {plaintext: {event_id: $third.event_id}}}}

  - id: display-is-the-users-under-every-policy
    title: No policy keeps the user from hiding receipts, or from showing them again
    <<: *sdk
    tags: [preference, policy]
    covers: [AK-PREF-06, AK-RECEIPT-14]
    table: {required: {policy: *required}, private: {policy: *private}}
    steps:
      - *stage
      - *own
      - $policy
      - *display_off
      - {as: other, receipt: $second}
      - {<<: *readers, expect: {readers: []}}
      - {<<: *display_off, params: {display: true}}
      - {<<: *readers, expect: {readers: [{event_id: $second.event_id}]}, warns_if: {readers: []}}

  - id: disposition-holds-in-every-state
    title: A notification can be archived in any state, and stays so through what follows
    <<: *sdk
    tags: [notification]
    covers: [AK-NOTIF-13]
    table:
      read: {before: *read_elsewhere, after: []}
      receipts-off: {before: [*send_off, *disabled], after: []}
      rate-limited: {before: *rate_limited, after: []}
      marked: {before: [], after: [*mark, *later]}
      edited: {before: [], after: *edit}
      muted: {before: [], after: [*mute, &look {as: phone, call: notifications.query}, *no_rules]}
      blocked: {before: [], after: [{control: rules, params: {user: alice, blocked: [bob, carol]}}, *look, *no_rules]}
      other-realm-left: {before: [], after: [*club, {control: remove, params: {in: $club, user: alice}}]}
      restarted: {before: [], after: *restart}
    steps:
      - *stage
      - $before
      - {<<: *look, save: inbox}
      - {as: phone, call: notifications.dispose, params: {id: $inbox.notifications.0.id, state: archived}}
      - {as: phone, call: notifications.dispose, params: {id: $inbox.notifications.1.id, state: archived}}
      - $after
      - {<<: *look, expect: {notifications: {$any_order: [{id: $inbox.notifications.0.id, state: archived}, {id: $inbox.notifications.1.id, state: archived}]}}}

  - id: inbox-follows-reading-in-every-state
    title: Marking as read clears the count and the inbox, whether or not the receipt can go out
    <<: *sdk
    tags: [notification]
    covers: [AK-NOTIF-17, AK-UNREAD-02]
    table: {send-off: {before: *send_off}, disabled: {before: *disabled}, rate-limited: {before: *rate_limited}}
    steps:
      - *stage
      - *club
      - $before
      - *mark
      - *sent
      - {<<: *state, expect: {unread: 0}}
      - {<<: *look, params: {state: unread}, expect: {notifications: [{source_event_id: $joke.event_id}]}, level: should}

  - id: queries-need-no-network
    title: Without a network the inbox is still filtered and paged, and obeys the cursor and the rules
    <<: *sdk
    tags: [notification, reconnect]
    covers: [AK-QUERY-01, AK-NOTIF-17]
    table: {disconnected: {away: {as: phone, do: disconnect}}, dropped: {away: {as: phone, do: drop}}}
    steps:
      - *stage
      - *club
      - {as: laptop, advance: $first}
      - *block
      - {<<: *look, expect: {notifications: {$length: 2}}}
      - $away
      - {<<: *look, expect: {notifications: {$any_order: [{source_event_id: $first.event_id}, {source_event_id: $joke.event_id}]}}}
      - {<<: *look, params: {limit: 1}, expect: {notifications: {$length: 1}}}
      - {<<: *look, params: {state: unread}, expect: {notifications: [{source_event_id: $joke.event_id}]}, level: should}

  - id: waiting-cursor-stays-with-its-strand
    title: Entering another Strand while a cursor waits writes that cursor, and reads nothing in the new Strand
    <<: *sdk
    tags: [debounce]
    covers: [AK-CURSOR-10]
    steps:
      - *stage
      - *club
      - *enter
      - *view
      - {<<: *enter, params: {strand_id: $lounge.id}}
      - *sent
      - {<<: *written, level: should}
      - {<<: *state, params: $lounge.cursor, expect: {unread: 1}, level: should}
