# What the deltas of account subscribe add up to, live and in a catch-up.
profile: arkret
anchors:
  - &server {phase: integration, agent: wire, devices: {phone: alice, laptop: alice, owner: bob, other: carol}}
  - &stage
    - {control: realm, params: {members: [bob, alice, carol]}, save: team}
    - {control: strand, params: {in: $team}, save: chat}
    - {control: post, params: {in: $chat, by: bob}, save: first}
    - {control: post, params: {in: $chat, by: bob}, save: second}
    - {control: post, params: {in: $chat, by: bob}, save: third}
  - &circle
    - {control: circle, params: {in: $team, members: [bob, alice]}, save: inner}
    - {control: strand, params: {in: $inner}, save: plans}
    - {control: post, params: {in: $plans, by: bob}, save: aside}
  - &club
    - {control: realm, params: {members: [bob, alice]}, save: club}
    - {control: strand, params: {in: $club}, save: lounge}
    - {control: post, params: {in: $lounge, by: bob}, save: joke}
  - &streams {<<: *server, tags: [notification, reconnect]}
  - &presence
    online: {leave: [], back: []}
    away: {leave: [{as: laptop, do: disconnect}], back: [{as: laptop, do: connect}]}
  - &told {control: received, params: {device: laptop, in: $team}}
  - &post {control: post, params: {in: $chat, by: carol}, save: fresh}
  - &mention {control: post, params: {in: $chat, by: bob, mentions: [carol, alice]}, save: mention}
  - &reply {control: post, params: {in: $chat, by: bob, replies_to: $first}, save: reply}
  - &leave_circle {control: remove, params: {in: $inner, user: alice}}
  - &leave_realm {control: remove, params: {in: $team, user: alice}}
cases:
  - id: station-counts-follow-each-change
    title: A Realm's counts and the rows are right after each change to a post, a cursor or a membership
    <<: *streams
    covers: [AK-UNREAD-01, AK-NOTIF-10, AK-STREAM-05]
    table:
      # At first three of the Realm's four messages are unread, and there is a fifth row for another Realm.
      - posted: {change: [*post, *mention], count: 5, highlights: 1, rows: 7}
        own: {change: [{control: post, params: {in: $chat, by: alice, mentions: [alice]}}], count: 3, highlights: 0, rows: 5}
        edited: {change: [{control: edit, params: {post: $second, text: new}}], count: 3, highlights: 0, rows: 5}
        redacted: {change: [*mention, {control: redact, params: {post: $mention}}, {control: redact, params: {post: $first}}], count: 3, highlights: 0, rows: 4}
        read: {change: [*mention, {as: phone, advance: $mention}, {as: phone, advance: $second}], count: 1, highlights: 0, rows: 6}
        read-by-another: {change: [{as: other, advance: $third}], count: 3, highlights: 0, rows: 5}
        read-elsewhere: {change: [{as: phone, advance: $joke}, {as: phone, advance: $third, at: $plans.cursor}], count: 3, highlights: 0, rows: 5}
        thread-unread: {change: [*reply, *post, {as: phone, advance: $fresh}], count: 2, highlights: 0, rows: 7}
        thread-read:
          change: [*reply, {control: post, params: {in: $chat, by: bob, replies_to: $reply}, save: deeper}, {control: post, params: {in: $chat, by: bob, replies_to: $deeper}, save: deepest}, {as: phone, advance: $deepest, at: $reply.cursor}]
          count: 3
          highlights: 0
          rows: 8
        other-track-read: {change: [{as: phone, advance: $third, with: {read_scope: {kind: strand, container_ref: $chat.id, track_name: notes}}}], count: 3, highlights: 0, rows: 5}
        author-left: {change: [*post, {control: remove, params: {in: $team, user: carol}}], count: 4, highlights: 0, rows: 6}
        left-circle: {change: [*leave_circle, {control: post, params: {in: $plans, by: bob}}], count: 2, highlights: 0, rows: 4}
        back-in-realm: {change: [*leave_realm, *post, {control: join, params: {in: $team, user: alice}}, *post], count: 1, highlights: 0, rows: 2}
      - *presence
    steps:
      - *stage
      - *circle
      - *club
      - {as: phone, advance: $first}
      - $leave
      - $change
      - $back
      - {<<: *told, expect: {unread: {notification_count: $count, highlight_count: $highlights}, rows: {$length: $rows}, realms: {$length: 2}}}

  - id: stream-holds-what-the-member-may-read
    title: A device gets no Circle that its user is not in, no message from before they joined, and nothing after they left
    <<: *streams
    covers: [AK-STREAM-05]
    table: *presence
    steps:
      - {control: realm, params: {members: [bob]}, save: team}
      - {control: strand, params: {in: $team}, save: chat}
      - {control: post, params: {in: $chat, by: bob}, save: first}
      - $leave
      - {control: join, params: {in: $team, user: alice}}
      - {control: post, params: {in: $chat, by: bob}, save: second}
      - *circle
      - *leave_circle
      - $back
      - {<<: *told, expect: {streams: 1, messages: {$contains: [$second.event_id], $not: {$contains: [$first.event_id]}}, rows: {$length: 1}}}
      - {control: received, params: {device: other, in: $team}, expect: {realms: [], streams: 0, rows: []}}
      - $leave
      - *leave_realm
      - {control: post, params: {in: $chat, by: bob}, save: third}
      - $back
      - {<<: *told, expect: {realms: [], rows: [], messages: {$not: {$contains: [$third.event_id]}}}}

  - id: circle-departure-is-told
    title: A member who leaves a Circle that has no unread message is told that its stream is gone
    <<: *streams
    covers: [AK-STREAM-05]
    steps:
      - *stage
      - {control: circle, params: {in: $team, members: [bob, alice]}, save: inner}
      - {<<: *told, expect: {streams: 2}}
      - *leave_circle
      - {<<: *told, expect: {streams: 1}}

  - id: history-is-read-by-a-late-member
    title: Where a Realm shows its history, a late member gets it, with its rows, and may put a cursor there
    <<: *streams
    covers: [AK-STREAM-05, AK-ADMIT-02]
    steps:
      - {control: realm, params: {members: [bob], history_access: all_history_for_current_members}, save: team}
      - {control: strand, params: {in: $team}, save: chat}
      - {control: post, params: {in: $chat, by: bob}, save: first}
      - {control: join, params: {in: $team, user: alice}}
      - {<<: *told, expect: {messages: [$first.event_id], rows: {$length: 1}}}
      - {as: phone, advance: $first}

  - id: backlog-comes-whole-in-pages
    title: Backlogs of exactly two pages and of more arrive whole, and positions compare as numbers
    <<: *streams
    covers: [AK-STREAM-05, AK-MERGE-01]
    table: [{two-pages: {posts: 197, all: 200, unread: 197}, more: {posts: 228, all: 231, unread: 228}}, *presence]
    steps:
      - *stage
      - {as: owner, do: disconnect}
      - {as: other, do: disconnect}
      - {as: phone, advance: $third, hlc: 9}
      - $leave
      - {control: post, params: {in: $chat, by: bob, count: $posts}, save: last}
      - $back
      - {<<: *told, expect: {messages: {$length: $all}, rows: {$length: $all}, unread: {notification_count: $unread}}}
      - {as: phone, advance: $last, hlc: 1, expect: {position: {event_id: $last.event_id}}}
      - {as: phone, advance: $second, hlc: 99}
      - {<<: *told, expect: {unread: {notification_count: 0}}}
      - *leave_realm
      - {<<: *told, expect: {rows: []}}

  - id: many-cursors-and-entries-come-whole
    title: A catch-up and the lists hold all of 105 cursors and 105 account data entries
    <<: *streams
    covers: [AK-STREAM-05]
    steps:
      - *stage
      - {as: laptop, do: disconnect}
      - {as: owner, do: disconnect}
      - {as: other, do: disconnect}
      - repeat: 105
        steps:
          - {as: phone, advance: $first, with: {read_scope: {kind: strand, container_ref: $chat.id, track_name: track_$n}}}
          - {as: phone, store: ak.client.draft.$n, value: {}}
      - {as: laptop, do: connect}
      - {<<: *told, expect: {markers: {$length: 105}, account_data: {$length: 105}}}
      - {as: phone, call: read_cursor.read.list, expect: {markers: {$length: 105}}}
      - {as: phone, call: account_data.read.list, expect: {account_data_entries: {$length: 105}}}

  - id: every-device-gets-each-latest-value
    title: Each device of the account gets the winning cursors and the latest writes, a delete too, and no other does
    <<: *streams
    devices: {phone: alice, laptop: alice, tablet: {user: alice, connected: false}, owner: bob, other: carol}
    covers: [AK-SYNC-02, AK-STREAM-05, AK-PREF-02]
    table: *presence
    steps:
      - *stage
      - *club
      - {as: phone, advance: $first}
      - {as: phone, store: ak.client.one, value: {}}
      - {as: phone, store: ak.client.two, value: {}}
      - $leave
      - {as: phone, advance: $third}
      - {as: phone, advance: $second}
      - {as: phone, advance: $joke}
      - {as: phone, store: ak.client.one, value: {}, revision: 1}
      - {as: phone, store: ak.client.two, value: null, revision: 1}
      - {as: phone, store: ak.client.one, value: {}, refused: {code: cas_conflict}}
      - $back
      - {as: tablet, do: connect}
      - <<: *told
        expect: &latest
          markers: {$any_order: [{position: {event_id: $third.event_id}}, {position: {event_id: $joke.event_id}}]}
          account_data: {$any_order: [{key: ak.client.one, expected_server_revision: 1}, {key: ak.client.two, tombstone: true}]}
      - {control: received, params: {device: tablet, in: $team}, expect: *latest}
      - {control: received, params: {device: owner, in: $team}, expect: {markers: [], account_data: []}}

  - id: row-is-its-recipients-own
    title: Each recipient's row has the kind that its source has for them, and the source's fields
    <<: *streams
    covers: [AK-NOTIF-15, AK-NOTIF-02]
    steps:
      - {control: realm, params: {members: [bob, alice, carol]}, save: team}
      - {control: strand, params: {in: $team}, save: chat}
      - {control: post, params: {in: $chat, by: alice}, save: first}
      - {control: advance_clock, params: {ms: 5000}}
      - *reply
      - {control: post, params: {in: $chat, by: bob, replies_to: $first, mentions: [carol, alice], text: Zoë}, save: both}
      - {control: post, params: {in: $chat, by: carol, replies_to: $reply, mentions: [bob]}, save: onward}
      - control: post
        params: {in: $chat, by: bob, content: {mentions: [{kind: mention, subject_account_id: {principal_id: $alice.principal_id, station_id: "ak:did_core:web:other.test"}}]}}
        save: namesake
      - {control: advance_clock, params: {ms: 5000}}
      - <<: *told
        expect:
          unread: {highlight_count: 1}
          rows:
            $any_order:
              - {source_event_id: $reply.event_id, notification_kind: reply}
              - {source_event_id: $onward.event_id, notification_kind: message}
              - {source_event_id: $namesake.event_id, notification_kind: message}
              - {source_event_id: $both.event_id, notification_kind: mention, source_ref: $both.message_id, realm_id: $team.id, strand_id: $chat.id, track_name: discussion, created_at: "2026-01-01T00:00:05.000Z", preview: {text: Zoë}}
      - control: received
        params: {device: other, in: $team}
        expect: {rows: {$contains: [{source_event_id: $reply.event_id, notification_kind: message}, {source_event_id: $both.event_id, notification_kind: mention}]}}

  - id: push-goes-to-each-other-member
    title: A message is pushed once to each member of its scope but its author, and an edit or a redaction to none
    <<: *streams
    covers: [AK-NOTIF-16]
    steps:
      - {control: realm, params: {members: [bob, alice, carol]}, save: team}
      - {control: strand, params: {in: $team}, save: chat}
      - {control: post, params: {in: $chat, by: bob}, save: first}
      - *circle
      - {control: edit, params: {post: $first, text: new}}
      - {control: redact, params: {post: $first}}
      - *leave_realm
      - {control: post, params: {in: $plans, by: bob}}
      - control: pushes
        expect:
          $any_order:
            - {to: $alice.principal_id, source_event_id: $first.event_id}
            - {to: $carol.principal_id, source_event_id: $first.event_id}
            - {to: $alice.principal_id, source_event_id: $aside.event_id}
