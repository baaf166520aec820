# The forms in which a server may announce and page messages. The manuals let an SDK repeat or reorder
# messages across pushes and pages, so these cases ask only that each one arrives.
profile: aun
anchors:
  - &receiving {phase: sdk, tags: [$scope, messaging], devices: {phone: alice, sender: {user: bob, agent: wire}}}
  - &team {as: sender, group: team, members: [alice]}
  # This waits for the SDK to finish its pull, which would otherwise find the next message unasked.
  - &idle {as: phone, no_event: message.read_changed}
cases:
  - id: hint-names-no-sender
    title: Told only that messages wait, the SDK fetches those of a known sender and of a new one
    <<: *receiving
    table: scopes.p2p
    covers: [AUN-RECV-01]
    devices: {phone: alice, sender: {user: bob, agent: wire}, stranger: {user: carol, agent: wire}}
    steps:
      - {as: sender, send: {to: alice}}
      - {as: phone, event: message.received}
      - *idle
      - {as: phone, drop: {event: $notice}, times: 2}
      - {as: sender, send: {to: alice}, save: known}
      - {as: stranger, send: {to: alice}, save: new}
      - {as: phone, frame: {event: $notice, where: {params: {from_aid: $carol.aid}}}, save: latest}
      - {as: phone, inject: $notice, params: {kind: message.online_unread_hint, seq: $latest.params.seq}}
      - {as: phone, event: message.received, where: {message_id: $known.id}}
      - {as: phone, event: message.received, where: {message_id: $new.id}}

  - id: group-page-has-no-has-more
    title: The SDK fetches a group's backlog of several pages although no page says that more follow
    <<: *receiving
    table: scopes.group
    covers: [AUN-RECV-02]
    steps:
      - *team
      - {as: phone, drop: {event: $notice}, times: 202}
      - {as: phone, rewrite: {response: group.v2.pull}, times: all, with: {result.has_more: {$absent: true}}}
      - repeat: 203
        steps: [{as: sender, send: {group: team}, text: message $n}]
      - repeat: 203
        steps: [{as: phone, event: group.message_created, where: {payload: {text: message $n}}}]

  - id: notice-carries-its-payload
    title: A message whose notice has the payload reaches the application, as does one whose notice was lost
    <<: *receiving
    table: scopes
    covers: [AUN-RECV-03]
    steps:
      - *team
      - {control: inline_payloads}
      - {as: sender, send: $to_alice, text: one, save: first}
      - {as: phone, event: $received, expect: {message_id: $first.id, payload: {text: one}}}
      - {as: sender, send: $to_alice, text: two, save: second}
      - {as: phone, event: $received, where: {message_id: $second.id}, expect: {payload: {text: two}}}
      - *idle
      # The notice has either name, as the SDK has declared the capability or not.
      - {as: phone, drop: {event: $notice}, name: bare}
      - {as: phone, drop: {event: $received}, name: inline}
      - {as: sender, send: $to_alice, text: three, save: lost}
      - {release: bare}
      - {release: inline}
      - {as: sender, send: $to_alice, text: four, save: last}
      - {as: phone, event: $received, where: {message_id: $last.id}, expect: {payload: {text: four}}}
      - {as: phone, event: $received, where: {message_id: $lost.id}, expect: {payload: {text: three}}}
