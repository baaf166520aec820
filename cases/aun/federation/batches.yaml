# Queries and batches that span both domains. The team is abroad, the club at home.
profile: aun
anchors:
  - &two_domains
    phase: federation
    users: {alice: {domain: $home}, bob: {domain: $abroad}}
    devices: {phone: alice, laptop: alice, sender: bob}
  - &team {as: sender, group: team, members: [alice]}
  - &hello {as: sender, send: $to_alice, save: hello}
  - &position {group_id: $group_id, topic_key: inbox, last_read_message_id: $hello.id}
  - &report {as: phone, call: $read, params: *position}
  - &group {<<: *two_domains, agent: wire, table: [scopes.group, directions], tags: [group]}
  - &partition {<<: *group, tags: [group, partition]}
  - &club {as: phone, group: club}
  - &memo {as: phone, send: {group: club}, save: memo}
  - &at_home {group_id: $club.id, topic_key: inbox, last_read_message_id: $memo.id}
  - &mixed {as: phone, call: $read, params: {states: [*at_home, *position]}}
  - &both {as: laptop, call: $query, expect: {states: {$any_order: [*at_home, *position]}}}
cases:
  - id: query-fans-out
    title: A query without a group id has the groups of both domains
    <<: *group
    covers: [AUN-FED-06]
    steps: [*team, *hello, *club, *memo, *mixed, *both]

  - id: topic-filter-goes-abroad-too
    title: A topic filter applies in both domains, and the merge keeps look-alike topics apart
    <<: *group
    covers: [AUN-FED-06]
    steps:
      - *team
      - *hello
      - {as: phone, call: $read, params: {states: &twins [*position, {<<: *position, topic_key: " Inbox"}]}}
      - {as: laptop, call: $query, params: {topic_key: inbox}, expect: {states: [*position]}}
      - {as: laptop, call: $query, expect: {states: {$any_order: *twins}}}

  - id: mixed-batch-keeps-its-order
    title: Each item of a mixed batch goes to its own domain, and the receipts keep the request's order
    <<: *group
    covers: [AUN-FED-07]
    steps:
      - *team
      - *hello
      - *club
      - *memo
      - as: phone
        call: $read
        params: {states: &items [*position, *at_home, {<<: *position, topic_key: work}]}
        expect: {states: *items}

  - id: refused-domain-ends-the-batch
    title: If the first domain of a batch refuses its share, the second neither stores nor announces its own
    <<: *group
    table:
      - scopes.group
      - directions
      - home-first: {items: [{<<: *at_home, topic_key: ""}, *position]}
        abroad-first: {items: [{<<: *position, topic_key: ""}, *at_home]}
    covers: [AUN-FED-08, AUN-FED-12]
    steps:
      - *team
      - *hello
      - *club
      - *memo
      - {as: phone, call: $read, params: {states: $items}, refused: true}
      - {as: laptop, call: $query, expect: {states: []}, level: should}
      - {as: laptop, no_event: $changed, level: should}

  - id: refusal-abroad-keeps-what-home-stored
    title: If the second domain refuses its share, the call fails and the first domain's share stays
    <<: *group
    covers: [AUN-FED-08]
    steps:
      - {as: sender, group: team}
      - *hello
      - *club
      - *memo
      - {<<: *mixed, refused: true}
      - {as: laptop, call: $query, expect: {states: [*at_home]}}

  - id: domains-commit-in-order-of-appearance
    title: The domain that comes first in the batch commits first, even if it is abroad
    <<: *group
    covers: [AUN-FED-08]
    steps:
      - *team
      - *hello
      - *club
      - *memo
      - {as: phone, call: $read, params: {states: [*position, {<<: *at_home, topic_key: ""}]}, refused: true}
      - {as: laptop, call: $query, expect: {states: [*position]}}

  - id: share-is-whole-around-another-domains-item
    title: A domain commits all its items together, also those behind an item of a domain that refuses
    <<: *group
    covers: [AUN-FED-08]
    steps:
      - *team
      - *hello
      - *club
      - *memo
      - {as: phone, call: $read, params: {states: [*position, {<<: *at_home, topic_key: ""}, &last {<<: *position, topic_key: work}]}, refused: true}
      - {as: laptop, call: $query, expect: {states: {$any_order: [*position, *last]}}}

  - id: partition-during-a-batch
    title: If the link breaks in the middle of a batch, the call fails and a retry completes it
    <<: *partition
    covers: [AUN-FED-08, AUN-FED-09]
    steps:
      - *team
      - *hello
      - *club
      - *memo
      - {as: link, hold: {request: federation.call}, name: forwarded}
      - {<<: *mixed, pending: batch}
      - {control: cut_link}
      - {await: batch, refused: true}
      - {control: heal_link}
      - {<<: *mixed, expect: {states: [{changed: false}, {changed: true}]}}
      - *both

  - id: lost-answer-makes-the-retry-a-repeat
    title: If both domains stored their share and only the answer was lost, the retry changes nothing
    <<: *group
    covers: [AUN-FED-09]
    steps:
      - *team
      - *hello
      - *club
      - *memo
      - {as: phone, drop: {response: $read}}
      - {<<: *mixed, pending: batch}
      - {as: phone, frame: {response: $read}}
      - {as: phone, do: drop}
      - {await: batch, either: true}
      - {as: phone, do: connect}
      - {<<: *mixed, expect: {states: [{changed: false}, {changed: false}]}}
      - *both

  - id: answer-lost-on-the-link-makes-the-retry-a-repeat
    title: If the other domain stored its share and its answer was lost, the retry changes nothing
    <<: *partition
    covers: [AUN-FED-09]
    steps:
      - *team
      - *hello
      - *club
      - *memo
      - {as: link, drop: {response: federation.call}}
      - {<<: *mixed, pending: batch}
      - {control: cut_link}
      - {await: batch, refused: true}
      - {control: heal_link}
      - {<<: *mixed, expect: {states: [{changed: false}, {changed: false}]}}
      - *both

  - id: storage-failure-abroad-is-retried
    title: A batch that failed in the other domain's storage converges once that recovers
    <<: *group
    covers: [AUN-FED-08, AUN-FED-09]
    steps:
      - *team
      - *hello
      - *club
      - *memo
      - {control: fail_writes, params: {domain: $abroad}}
      - {<<: *mixed, refused: true}
      - {control: recover_writes, params: {domain: $abroad}}
      - *mixed
      - *both

  - id: host-restart-loses-nothing
    title: After the hosting domain restarts, positions are still there and changes still come back
    <<: *group
    tags: [group, reconnect]
    covers: [AUN-FED-04, AUN-DUR-01]
    steps:
      - *team
      - *hello
      - *report
      - {control: restart, params: {domain: $abroad}}
      - {as: laptop, call: $query, expect: {states: [*position]}}
      - {as: phone, call: $read, params: {<<: *position, topic_key: work}}
      - {as: laptop, event: $changed, where: {topic_key: work}}

  - id: p2p-message-is-read-in-a-partition
    title: A message from abroad is reported and queried at home while the link is down, and the next one after it heals
    <<: *partition
    table: [scopes.p2p, directions]
    tags: [p2p, partition]
    covers: [AUN-FED-01, AUN-FED-02]
    steps:
      - *hello
      - {control: cut_link}
      - *report
      - &resolved {as: laptop, call: $query, expect: {states: [{<<: *position, mapping_status: resolved}]}}
      - {control: heal_link}
      - *hello
      - *report
      - *resolved

  - id: group-send-in-a-partition-arrives-later
    title: A group message sent while the link is down is fetched and reported from abroad once it heals
    <<: *partition
    covers: [AUN-FED-03, AUN-FED-11]
    steps:
      - *team
      - {control: cut_link}
      - *hello
      - {control: heal_link}
      - {as: phone, frame: {event: group.message_created}, level: should}
      - {as: phone, call: $pull, params: {group_id: $team.id}, expect: {messages: [{message_id: $hello.id}]}}
      - *report
      - {as: phone, call: $query, expect: {states: [{mapping_status: resolved}]}}
