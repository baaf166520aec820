# The Station's counts on each kind of timeline: a Strand's track and its threads, in a Realm and in a Circle.
profile: arkret
anchors:
  # Alice wrote the messages that threads hang from, so they are not unread.
  - &stage
    - {control: realm, params: {members: [bob, alice, carol]}, save: team}
    - {control: circle, params: {in: $team, members: [bob, alice, carol]}, save: inner}
    - {control: strand, params: {in: $team}, save: chat}
    - {control: strand, params: {in: $inner}, save: plans}
    - {control: post, params: {in: $chat, by: alice}, save: root}
    - {control: post, params: {in: $chat, by: alice, replies_to: $root}, save: branch}
    - {control: post, params: {in: $plans, by: alice}, save: aside}
    - {control: post, params: &here {in: $strand, replies_to: $parent, by: bob}, save: first}
    - {control: post, params: *here, save: second}
    - {control: post, params: *here, save: third}
  - &told {control: received, params: {device: laptop, in: $team}}
cases:
  - id: station-counts-every-timeline
    title: On each timeline the counts and the rows are right after a post is added, edited, redacted or read
    phase: integration
    agent: wire
    users: {bob: {}, carol: {}}
    devices: {phone: alice, laptop: alice}
    tags: [cursor, notification]
    table: arkret-timelines
    covers: [AK-UNREAD-01, AK-NOTIF-10, AK-MERGE-02]
    steps:
      - *stage
      - {control: post, params: {<<: *here, by: alice}}
      - {control: post, params: {<<: *here, mentions: [alice]}, save: mention}
      - {control: edit, params: {post: $second, text: new}}
      - {<<: *told, expect: {unread: {notification_count: 4, highlight_count: 1}, rows: {$length: 4}}}
      - {control: redact, params: {post: $mention}}
      - {<<: *told, expect: {unread: {notification_count: 3, highlight_count: 0}, rows: {$length: 3}}}
      - {as: phone, advance: $second}
      - {as: laptop, advance: $first, hlc: ffffffffffff-0000-00000000}
      - {control: redact, params: {post: $second}}
      - {<<: *told, expect: {unread: {notification_count: 1}, rows: {$length: 2}}}
      - {control: remove, params: {in: $scope, user: alice}}
      - {<<: *told, expect: {rows: {$length: 0}}}
