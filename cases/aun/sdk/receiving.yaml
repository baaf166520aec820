# The forms in which a server may announce and page messages. The manuals let an SDK repeat or reorder
# messages across pushes and pages, so these cases ask only that each one arrives.
profile: aun
anchors:
  - &receiving {phase: sdk, tags: [$scope, messaging], devices: {phone: alice, sender: {user: bob, agent: wire}}}
  - &team {as: sender, group: team, members: [alice]}
  # This waits for the SDK to finish its pull, which would otherwise find the next message unasked.
  - &idle {as: phone, no_frame: {request: message.read}}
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
      - {as: phone, drop: {event: $notice}, times: all}
      - {as: sender, send: {to: alice}, save: known}
      - {as: stranger, send: {to: alice}, save: new}
      - {as: phone, frame: {event: $notice, where: {params: {from_aid: $carol.aid}}}, save: latest}
      - {as: phone, inject: $notice, params: {kind: message.online_unread_hint, seq: $latest.params.seq}}
      - {as: phone, event: message.received, where: {message_id: $known.id}}
      - {as: phone, event: message.received, where: {message_id: $new.id}}

  - id: first-hint-is-taken
    title: A group's backlog is fetched although its only hint follows the answer to auth.connect at once
    <<: *receiving
    table: scopes.group
    covers: [AUN-CONN-19, AUN-XSDK-04]
    devices: {phone: {user: alice, connected: false}, sender: {user: bob, agent: wire}}
    steps:
      - *team
      - {as: sender, send: $to_alice, save: hello}
      # The first rule lets one hint through as it is, and the second drops any later one.
      - {as: phone, rewrite: &hint {event: group.v2.message_created}, with: {params.kind: group.online_unread_hint}, deliberate: true}
      - {as: phone, drop: *hint, times: all, deliberate: true}
      - {as: phone, do: connect}
      - {as: phone, event: $received, expect: {message_id: $hello.id}, level: should}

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

  - id: page-is-cut-short
    title: A page with fewer messages than the SDK asked for is not taken for the last one
    <<: *receiving
    table: scopes
    covers: [AUN-RECV-04]
    steps:
      - *team
      - {as: phone, drop: {event: $notice}, times: 4}
      - as: phone
        rewrite: {request: $pull, where: {params: {window_mode: {$absent: true}}}}
        times: all
        with: {params.limit: 2}
      - repeat: 5
        steps: [{as: sender, send: $to_alice, text: message $n}]
      - repeat: 5
        steps: [{as: phone, event: $received, where: {payload: {text: message $n}}}]

  - id: page-is-empty-and-not-the-last
    title: A page that covers only another sender's seqs, and says that more follow, does not end the backlog
    <<: *receiving
    table: scopes.p2p
    covers: [AUN-RECV-04]
    devices: {phone: alice, sender: {user: bob, agent: wire}, stranger: {user: carol, agent: wire}}
    steps:
      - {as: sender, send: {to: alice}}
      - {as: phone, event: message.received}
      - {as: stranger, send: {to: alice}, save: aside}
      - {as: phone, event: message.received, where: {message_id: $aside.id}, save: gap}
      - *idle
      - as: phone
        rewrite: {response: $pull, where: {params: {sender_aid: $bob.aid, window_mode: {$absent: true}}}}
        with:
          result.messages: []
          result.count: 0
          result.page_need_render_count: 0
          result.latest_seq: $gap.seq
          result.covered_through_seq: $gap.seq
          result.next_after_seq: $gap.seq
          result.has_more: true
          result.persistent_has_more: true
      - {as: sender, send: {to: alice}, save: later}
      - {as: phone, event: message.received, where: {message_id: $later.id}}

  - id: senders-seqs-have-gaps
    title: The SDK does not wait for the seqs between two messages of one sender
    <<: *receiving
    table: scopes.p2p
    covers: [AUN-RECV-05]
    steps:
      - {as: sender, send: {to: alice}}
      - {as: phone, event: message.received}
      - {control: next_seq, params: {device: phone, seq: 9000}}
      - {as: sender, send: {to: alice}, save: later}
      - {as: phone, event: message.received, where: {message_id: $later.id}}

  - id: list-of-senders-is-not-ready
    title: An empty list of senders that says it is not ready makes the SDK ask again
    <<: *receiving
    table: scopes.p2p
    covers: [AUN-RECV-06]
    steps:
      - *idle
      - {as: phone, do: disconnect}
      - {as: sender, send: {to: alice}, save: hello}
      - {as: phone, drop: {event: $notice}, times: all, deliberate: true}
      - {as: phone, rewrite: {response: message.peers}, with: {result.catalog_ready: false, result.peers: []}}
      - {as: phone, do: connect}
      - {as: phone, event: message.received, expect: {message_id: $hello.id}, level: should}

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
      - {as: phone, drop: {event: $notice}, name: bare, deliberate: true}
      - {as: phone, drop: {event: $received}, name: inline, deliberate: true}
      - {as: sender, send: $to_alice, text: three, save: lost}
      - {release: bare}
      - {release: inline}
      - {as: sender, send: $to_alice, text: four, save: last}
      - {as: phone, event: $received, where: {message_id: $last.id}, expect: {payload: {text: four}}}
      - {as: phone, event: $received, where: {message_id: $lost.id}, expect: {payload: {text: three}}}

  - id: recall-is-told-once
    title: A message that was recalled while the device was away comes as one recall, and not as a message
    <<: *receiving
    table: scopes.group
    covers: [AUN-CHAT-06]
    steps:
      - *team
      - {as: phone, subscribe: $recalled}
      - {as: phone, do: disconnect}
      - {as: sender, send: $to_alice, save: slip}
      - {as: sender, call: $recall, params: {group_id: $group_id, message_ids: [$slip.id]}}
      - {as: phone, do: connect}
      - {as: sender, send: $to_alice, save: later}
      - {as: phone, event: $received, expect: {message_id: $later.id}, level: should}
      - {as: phone, event: $recalled, expect: {message_ids: [$slip.id]}, level: should}
      - {as: phone, no_event: $recalled, level: should}
