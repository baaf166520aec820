# Unread counts and their total, after each way in which a post, a rule or a membership can change.
profile: arkret
anchors:
  - &stage
    - {control: realm, params: {members: [bob, alice, carol]}, save: team}
    - {control: strand, params: {in: $team}, save: chat}
    - {control: post, params: {in: $chat, by: bob}, save: first}
    - {control: post, params: {in: $chat, by: bob}, save: second}
    - {control: post, params: {in: $chat, by: bob}, save: third}
  - &circle
    - {control: circle, params: {in: $team, members: [bob, alice, carol]}, save: inner}
    - {control: strand, params: {in: $inner}, save: plans}
    - {control: post, params: {in: $plans, by: bob}, save: aside}
  - &club
    - {control: realm, params: {members: [bob, alice, carol]}, save: club}
    - {control: strand, params: {in: $club}, save: lounge}
    - {control: post, params: {in: $lounge, by: bob}, save: joke}
  - &sdk {phase: sdk, tags: [cursor, notification], users: {bob: {}, carol: {}}, devices: {phone: alice, laptop: {user: alice, agent: wire}}}
  - &presence
    online: {leave: [], back: []}
    away: {leave: [{as: phone, do: disconnect}], back: [{as: phone, do: connect}]}
  # Two messages are unread in the Realm's Strand, one in the Circle's and one in another Realm.
  - &four_unread [*stage, *circle, *club, {as: laptop, advance: $first}, {as: phone, call: read.state, params: $chat.cursor, expect: {unread: 2}}]
  - &counts
    - {as: phone, call: read.state, params: $chat.cursor, expect: {unread: $in_chat}}
    - {as: phone, call: read.state, params: $plans.cursor, expect: {unread: $in_plans}}
    - {as: phone, call: read.state, params: $lounge.cursor, expect: {unread: 1}}
    - {as: phone, call: notifications.query, params: {state: unread}, expect: {notifications: {$length: $total}, counts: {$optional: {unread: $total}}}}
  - &post {control: post, params: {in: $chat, by: carol}, save: fresh}
  - &redact_second {control: redact, params: {post: $second}}
  - &leave_circle {control: remove, params: {in: $inner, user: alice}}
  - &leave_realm {control: remove, params: {in: $team, user: alice}}
  - &block_bob {control: rules, params: {user: alice, blocked: [bob]}}
  - &mute {control: rules, params: {user: alice, muted: [$plans, $chat]}}
cases:
  - id: counts-follow-the-posts
    title: Each count and the total are right after a post is added, edited or redacted
    <<: *sdk
    covers: [AK-UNREAD-01, AK-NOTIF-10]
    table:
      - posted: {change: [*post, {control: post, params: {in: $plans, by: bob}}], in_chat: 3, in_plans: 2, total: 6}
        own: {change: [{control: post, params: {in: $chat, by: alice, mentions: [alice]}}], in_chat: 2, in_plans: 1, total: 4}
        reply: {change: [{control: post, params: {in: $chat, by: bob, replies_to: $first}}], in_chat: 2, in_plans: 1, total: 5}
        forged: {change: [{control: post, params: {in: $chat, by: bob, forged: true}}, *post], in_chat: 3, in_plans: 1, total: 5}
        edited: {change: [{control: edit, params: {post: $first, text: new}}, {control: edit, params: {post: $second, text: new}}], in_chat: 2, in_plans: 1, total: 4}
        redacted: {change: [*redact_second, *redact_second, {control: redact, params: {post: $aside}}], in_chat: 1, in_plans: 0, total: 2}
        read-one-redacted: {change: [{control: redact, params: {post: $first}}], in_chat: 2, in_plans: 1, total: 4}
        read: {change: [{as: laptop, advance: $second}, {as: laptop, advance: $aside}], in_chat: 1, in_plans: 0, total: 2}
      - *presence
    steps: [*four_unread, $leave, $change, $back, *counts]

  - id: counts-follow-the-memberships
    title: Each count and the total are right after the user or an author leaves, or the user comes back
    <<: *sdk
    covers: [AK-UNREAD-01, AK-NOTIF-10]
    table:
      - author-left: {change: [*post, {control: remove, params: {in: $team, user: carol}}], in_chat: 3, in_plans: 1, total: 5}
        left-circle: {change: [*leave_circle, {control: post, params: {in: $plans, by: bob}}], in_chat: 2, in_plans: 0, total: 3}
        left-realm: {change: [*leave_realm, *post], in_chat: 0, in_plans: 0, total: 1}
        back-in-circle:
          change: [*leave_circle, {control: join, params: {in: $inner, user: alice}}, {control: post, params: {in: $plans, by: bob, count: 2}}]
          in_chat: 2
          in_plans: 2
          total: 5
        back-in-realm: {change: [*leave_realm, *post, {control: join, params: {in: $team, user: alice}}, *post], in_chat: 1, in_plans: 0, total: 2}
      - *presence
    steps: [*four_unread, $leave, $change, $back, *counts]

  - id: counts-follow-the-rules
    title: Each count and the total are right after a rule is set or lifted
    <<: *sdk
    covers: [AK-UNREAD-01, AK-NOTIF-16]
    table:
      - muted: {change: [*mute, *post], in_chat: 0, in_plans: 0, total: 1}
        unmuted: {change: [*mute, *post, {control: rules, params: {user: alice, muted: [$plans]}}], in_chat: 3, in_plans: 0, total: 4}
        blocked: {change: [*post, {control: rules, params: {user: alice, blocked: [alice, carol]}}], in_chat: 2, in_plans: 1, total: 4}
        blocklist-deleted: {change: [*block_bob, {as: laptop, store: ak.account.blocklist, value: null, revision: 1}], in_chat: 2, in_plans: 1, total: 4}
      - *presence
    steps: [*four_unread, $leave, $change, $back, *counts]

  - id: late-member-counts-what-it-may-read
    title: A user who joins mid-way counts the history that they may read, and what follows
    <<: *sdk
    covers: [AK-UNREAD-01, AK-POLICY-20]
    table:
      - since-join: {history: since_join, unread: 1}
        all-history: {history: all_history_for_current_members, unread: 3}
      - *presence
    steps:
      - {control: realm, params: {members: [bob], history_access: $history}, save: team}
      - {control: strand, params: {in: $team}, save: chat}
      - {control: post, params: {in: $chat, by: bob, count: 2}}
      - $leave
      - {control: join, params: {in: $team, user: alice}}
      - {control: post, params: {in: $chat, by: bob}, save: welcome}
      - $back
      - {as: phone, call: read.state, params: $chat.cursor, expect: {event_id: null, unread: $unread}}
      - {as: phone, call: notifications.query, expect: {notifications: {$length: $unread}}}
      - {as: phone, call: read.mark, params: {event_id: $welcome.event_id}}
      - {control: advance_clock, params: {up_to_ms: 10000}}
      - {as: phone, frame: {response: signal.command.send}, expect: {result: {accepted: true}}}

  - id: cursor-outlasts-a-membership
    title: A cursor at a message that the user may no longer read is kept as target_missing
    <<: *sdk
    covers: [AK-SYNC-04]
    table: *presence
    steps:
      - *stage
      - {as: laptop, advance: $second}
      - $leave
      - *leave_realm
      - {control: join, params: {in: $team, user: alice}}
      - *post
      - $back
      - {as: phone, call: read.state, params: $chat.cursor, expect: {event_id: $second.event_id, target: target_missing, unread: 1}}
      - {as: phone, call: read.mark, params: {event_id: $fresh.event_id}}
      - {as: phone, call: read.state, params: $chat.cursor, expect: {event_id: $fresh.event_id, target: visible, unread: 0}}

  - id: only-a-rule-that-applies-silences
    title: A rule that is off, or notifies, or is about something else or a namesake, changes no count
    <<: *sdk
    covers: [AK-NOTIF-16]
    table:
      disabled:
        key: ak.push_rules
        value: {rules: [{<<: &rule {rule_id: quiet, kind: override, enabled: true, evaluation_locus: client, conditions: [{kind: field_match, field: strand_id, pattern: $chat.id}], actions: [dont_notify]}, enabled: false}]}
      notifying: {key: ak.push_rules, value: {rules: [{<<: *rule, actions: [notify]}]}}
      other-field: {key: ak.push_rules, value: {rules: [{<<: *rule, conditions: [{kind: field_match, field: realm_id, pattern: $chat.id}]}]}}
      other-surface:
        key: ak.account.blocklist
        value: {entries: [{<<: &entry {entry_id: "ak:block:01964137-0000-7000-8000-000000000001", target: {kind: actor, actor_id: $bob.actor_id}, mode: block, applies_to: [messages, notifications], created_at: "2026-01-01T00:00:00.000Z"}, applies_to: [calls]}]}
      other-station:
        key: ak.account.blocklist
        value: {entries: [{<<: *entry, target: {kind: actor, actor_id: {kind: account, account_id: {principal_id: $bob.principal_id, station_id: "ak:did_core:web:other.test"}}}}]}
    steps: [*stage, {as: laptop, store: $key, value: $value}, {as: phone, call: read.state, params: $chat.cursor, expect: {unread: 3}}]

  - id: dispositions-leave-the-total
    title: Archiving one notification and dismissing another changes those two alone, also once they are read
    <<: *sdk
    covers: [AK-NOTIF-13, AK-QUERY-01]
    steps:
      - *stage
      - {as: phone, call: notifications.query, save: inbox}
      - {as: phone, call: notifications.dispose, params: {id: $inbox.notifications.0.id, state: archived}}
      - {as: phone, call: notifications.dispose, params: {id: $inbox.notifications.2.id, state: dismissed}}
      - {as: phone, call: notifications.query, params: {state: unread}, expect: {notifications: [{id: $inbox.notifications.1.id}], counts: {$optional: {unread: 1}}}}
      - {as: phone, call: read.state, params: $chat.cursor, expect: {unread: 3}}
      - {as: laptop, advance: $third}
      - {as: phone, call: notifications.query, params: {state: archived}, expect: {notifications: [{id: $inbox.notifications.0.id}]}}
      - {as: phone, call: notifications.query, params: {state: dismissed}, expect: {notifications: [{id: $inbox.notifications.2.id}]}}
      - {as: phone, call: notifications.query, params: {state: read}, expect: {notifications: [{id: $inbox.notifications.1.id}]}}
