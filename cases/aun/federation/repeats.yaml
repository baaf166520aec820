# Each action is repeated, by the same device and by its sibling, before, during and after a change. The model judges.
# A server that remembers something under too coarse a key, or for too long, goes wrong in one of these rounds.
profile: aun
anchors:
  - &post_in_groups [{as: sender, send: {group: team}, save: in_team}, {as: sender, send: {group: crew}, save: in_crew}]
  - &post [*post_in_groups, {as: sender, send: {to: alice}, save: direct}]
  - &report_team {as: phone, call: group.read, params: {group_id: $team.id, topic_key: inbox, last_read_message_id: $in_team.id}}
  - &report_crew {as: laptop, call: group.read, params: {group_id: $crew.id, topic_key: inbox, last_read_message_id: $in_crew.id}}
  - &report_direct {as: phone, call: message.read, params: {topic_key: inbox, last_read_message_id: $direct.id}}
  - &ask_team {as: phone, call: group.read_state, params: {group_id: $team.id}}
  - &ask_crew {as: laptop, call: group.read_state, params: {group_id: $crew.id}}
  - &ask_all {as: phone, call: group.read_state}
  - &ask_direct {as: phone, call: message.read_state}
  - &pull_team {as: laptop, call: group.v2.pull, params: {group_id: $team.id}}
  - &pull_crew {as: phone, call: group.v2.pull, params: {group_id: $crew.id}}
  - &pull_direct {as: laptop, call: message.v2.pull}
  - &read_team [*report_team, *report_team, {<<: *ask_team, as: laptop}, *pull_team, *ask_team, {<<: *ask_team, as: laptop}, {<<: *report_team, as: laptop}]
  - &read_crew [*report_crew, {<<: *report_crew, as: phone}, *pull_crew, *ask_crew, {<<: *ask_crew, as: phone}, *report_crew]
  - &read_direct [*report_direct, *report_direct, *pull_direct, *ask_direct, {<<: *ask_direct, as: laptop}, {<<: *report_direct, as: laptop}]
  - &read_the_rest [*read_crew, *read_direct, *ask_all, {<<: *ask_all, as: laptop}, &settle {settle: true}]
  - &round [*post, *read_team, *read_the_rest]
  - &round_outside_team
    - *post
    - {<<: *report_team, refused: true}
    - {<<: *report_team, as: laptop, refused: true}
    - {<<: *ask_team, refused: true}
    - {<<: *ask_team, as: laptop, refused: true}
    - {<<: *pull_team, either: true}
    - *read_the_rest
  - &alice_in_team {group_id: $team.id, aid: $alice.aid}
  - &return {as: sender, call: group.add_member, params: *alice_in_team}
  - &groups [{as: sender, group: team, members: [alice, carol]}, {as: sender, group: crew, members: [alice]}]
  - &homes {at-home: {home: one}, abroad: {home: two}}
  - &server
    phase: federation
    agent: wire
    users: {bob: {domain: $home}, carol: {}}
    devices: &devices {phone: {user: alice, device_id: shared}, laptop: alice, sender: bob}
cases:
  - id: rounds-through-a-change-of-members
    title: Repeated reports, pulls and queries are right before, during and after a change of a group's members
    <<: *server
    covers: [AUN-FED-03, AUN-GROUP-02, AUN-GROUP-03, AUN-BASE-15]
    table:
      - *homes
      - kicked: {change: [{as: sender, call: group.kick, params: *alice_in_team}, *round_outside_team, *return]}
        left: {change: [{as: laptop, call: group.leave, params: {group_id: $team.id}}, *round_outside_team, *return]}
    steps: [*groups, *round, $change, {as: sender, call: group.kick, params: {<<: *alice_in_team, aid: $carol.aid}}, *round]

  - id: rounds-through-a-visit
    title: A connection that comes and goes beside a device's own takes nothing from that one
    <<: *server
    covers: [AUN-BASE-07, AUN-EVENT-01]
    users: {bob: {}, carol: {}}
    devices: {<<: *devices, visitor: $visitor}
    table:
      - short: {visitor: {user: alice, connected: false, device_id: shared, connection: short}}
        other-slot: {visitor: {user: alice, connected: false, device_id: shared, slot: second}}
        other-device: {visitor: {user: alice, connected: false}}
        other-user: {visitor: {user: carol, connected: false, device_id: shared}}
    steps:
      - *groups
      - &visit [{as: visitor, do: connect}, {<<: *ask_all, as: visitor}, {<<: *ask_direct, as: visitor}]
      - {as: visitor, do: disconnect}
      - *round
      - *visit
      - {as: visitor, do: drop}
      - *round

  - id: rounds-through-an-absence
    title: Repeated reports, pulls and queries are right after a device, and then its sibling, has missed messages
    <<: *server
    covers: [AUN-FED-03]
    table: *homes
    steps:
      - *groups
      - *round
      # The device that was away asks first, and has not got the message that its sibling has.
      - [{as: phone, do: drop}, *post, *pull_team, {<<: *report_team, as: laptop}, *report_crew, {as: phone, do: connect}]
      - [*ask_team, {<<: *ask_team, as: laptop}, *ask_all, {<<: *ask_all, as: laptop}, {<<: *pull_team, as: phone}, *ask_team, *ask_all]
      - [{as: laptop, do: disconnect}, *post, *pull_crew, {<<: *report_crew, as: phone}, *report_direct, {as: laptop, do: connect}]
      - [*ask_crew, {<<: *ask_crew, as: phone}, {<<: *pull_crew, as: laptop}, *ask_crew]
      - *round

  - id: rounds-through-partitions
    title: After each of two partitions, a member abroad hears of every group that had messages, and reads on
    <<: *server
    covers: [AUN-FED-03, AUN-FED-11]
    users: {bob: {domain: two}, carol: {}}
    devices: {<<: *devices, desk: carol}
    steps:
      - *groups
      - *round
      - repeat: 2
        steps:
          - {control: cut_link}
          - *post_in_groups
          - [{<<: *report_team, either: true}, {<<: *ask_crew, either: true}, {<<: *ask_all, either: true}]
          - {control: heal_link}
          - *settle
          - *read_team
          - *round

  - id: repeated-report-waits-for-storage
    title: A report that repeats one which is still waiting, or which failed, does not succeed before it is stored
    <<: *server
    covers: [AUN-DUR-01]
    table:
      direct: {home: one, read: message.read, position: {topic_key: inbox, last_read_message_id: $direct.id}}
      at-home: &in_team {home: one, read: group.read, position: {group_id: $team.id, topic_key: inbox, last_read_message_id: $in_team.id}}
      abroad: {<<: *in_team, home: two}
    steps:
      - *groups
      - *post
      - {control: hold_writes, params: {domain: $home}}
      - &report {as: phone, call: $read, params: $position, pending: first}
      - &unanswered {as: phone, no_frame: {response: $read}}
      - {<<: *report, pending: again}
      - {<<: *report, as: laptop, pending: sibling}
      - [*unanswered, {<<: *unanswered, as: laptop}]
      - {control: release_writes, params: {domain: $home}}
      - [{await: first}, {await: again}, {await: sibling}]
      - *post
      - {control: fail_writes, params: {domain: $home}}
      - &failing {as: phone, call: $read, params: $position, refused: true}
      - [*failing, {<<: *failing, as: laptop}]
      - {control: recover_writes, params: {domain: $home}}
      - {as: phone, call: $read, params: $position}
      - [*ask_all, *ask_direct]
