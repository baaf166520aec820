# Several members, groups and calls on the link at once. Bob's groups are abroad.
profile: aun
anchors:
  - &group
    phase: federation
    agent: wire
    tags: [group]
    users: {bob: {domain: two}}
    devices: {phone: alice, laptop: alice, hers: carol, sender: bob}
  - &set_up
    - {as: sender, group: team, members: [alice, carol]}
    - {as: phone, group: club}
    - {as: sender, send: {group: team}, save: first}
    - {as: sender, send: {group: team}, save: second}
    - {as: phone, send: {group: club}, save: memo}
  - &at_first {group_id: $team.id, topic_key: inbox, last_read_message_id: $first.id}
  - &at_second {<<: *at_first, last_read_message_id: $second.id}
  - &work {<<: *at_first, topic_key: work}
  - &at_home {group_id: $club.id, topic_key: inbox, last_read_message_id: $memo.id}
cases:
  - id: mixed-batch-counts-and-announces-both-shares
    title: A long batch that alternates between the domains keeps its order, its counts and its events
    <<: *group
    covers: [AUN-FED-07, AUN-FED-04, AUN-WRITE-12]
    steps:
      - *set_up
      - {as: phone, call: group.read, params: *work}
      - as: phone
        call: group.read
        params:
          states: &items
            - *at_home
            - *at_second
            - {<<: *at_home, topic_key: c}
            - *work
            - {<<: *at_first, topic_key: e}
            - {<<: *at_home, topic_key: f}
            - {<<: *at_first, topic_key: g}
            - {<<: *at_home, topic_key: h}
            - {<<: *at_home, topic_key: i}
            - {<<: *at_first, topic_key: j}
            - {<<: *at_home, topic_key: k}
            - {<<: *at_first, topic_key: l}
        expect: {states: *items}
        save: receipt
      - {as: phone, check: $receipt, expect: {updated: 11, ignored: 1}, level: should}
      - {repeat: 12, steps: [{as: laptop, event: group.read_changed}]}
      - {as: laptop, call: group.read_state, expect: {states: {$any_order: *items}}}
      - {as: laptop, call: group.read_state, params: {group_id: $team.id, topic_key: inbox}, expect: {states: [*at_second]}}
      - {as: laptop, no_event: group.read_changed}

  - id: members-abroad-stay-apart
    title: Two members from one domain, and two devices of one, each have their own records at the host
    <<: *group
    covers: [AUN-FED-03, AUN-FED-04]
    steps:
      - *set_up
      - {as: phone, call: group.read, params: *at_first}
      - {as: hers, call: group.read_state, expect: {states: []}}
      - {as: laptop, call: group.read, params: *at_first, expect: &moved {states: [{changed: true}]}}
      - {as: hers, call: group.read, params: *at_second, expect: *moved}
      - {as: laptop, call: group.read_state, expect: {states: [*at_first]}}
      - {as: phone, call: group.read, params: *at_second, expect: *moved}
      - {as: laptop, event: group.read_changed, expect: *at_first}
      - {as: laptop, event: group.read_changed, expect: {<<: *at_second, owner_aid: $alice.aid}}
      - {as: sender, call: group.kick, params: {group_id: $team.id, aid: $alice.aid}}
      - {as: laptop, call: group.read_state, expect: {states: []}}
      - {as: hers, call: group.read_state, expect: {states: [*at_second]}}

  - id: answers-on-the-link-find-their-callers
    title: Answers that cross the link out of order reach the members who asked
    <<: *group
    covers: [AUN-FED-03]
    steps:
      - *set_up
      - {as: phone, call: group.read, params: *at_first}
      - {as: hers, call: group.read, params: *at_second}
      - {as: link, hold: {response: federation.call}, times: 2, name: slow}
      - {as: phone, call: group.read_state, pending: his}
      - {as: hers, call: group.read_state, pending: other}
      - {as: link, no_frame: {request: federation.keys}}
      - {release: slow, reversed: true}
      - {await: his, expect: {states: [*at_first]}}
      - {await: other, expect: {states: [*at_second]}}

  - id: partitions-spare-the-home-groups
    title: Through two partitions, groups at home are served, and after each the groups abroad are again
    <<: *group
    tags: [group, partition]
    covers: [AUN-FED-03, AUN-FED-04, AUN-FED-06]
    steps:
      - *set_up
      - repeat: 2
        steps:
          - {control: cut_link}
          - {as: phone, call: group.read, params: *at_home}
          - {as: phone, call: group.read_state, params: {group_id: $club.id}, expect: {states: [*at_home]}}
          - {as: phone, call: group.read_state, params: {group_id: $team.id}, refused: true}
          - {as: phone, call: group.read_state, either: true}
          - {control: heal_link}
          - {as: sender, send: {group: team}, save: second}
          - {as: phone, call: group.read, params: *at_second}
          - {as: laptop, event: group.read_changed, where: *at_second}
          - {as: phone, call: group.read_state, expect: {states: {$any_order: [*at_home, *at_second]}}}
