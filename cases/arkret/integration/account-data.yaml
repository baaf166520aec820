# The Station's side of account data, and of JSON that a signature could not cover.
profile: arkret
anchors:
  - &server {phase: integration, agent: wire, tags: [preference], devices: {phone: alice, laptop: alice, owner: bob}}
  - &store {as: phone, store: ak.read_receipt.preferences, value: {default: {send: false}}}
  - &get {as: laptop, call: account_data.resource.get, params: {account_data_key: ak.read_receipt.preferences}}
  - &nothing_stored {as: laptop, call: account_data.read.list, expect: {account_data_entries: []}}
cases:
  - id: write-must-expect-the-current-revision
    title: A write that expects an earlier or a later revision is refused, and is told what stands
    <<: *server
    covers: [AK-DATA-01]
    table: {earlier: {expected: 0}, later: {expected: 2}, largest: {expected: 9007199254740991}}
    steps:
      - {<<: *store, expect: {revision: 1}, save: entry}
      - {<<: *store, as: laptop, revision: $expected, refused: {code: cas_conflict, details: {current_revision: 1, current_entry: $entry}}}
      - {<<: *get, expect: $entry}
      - {<<: *store, as: laptop, revision: 1, expect: {revision: 2}}

  - id: deleting-keeps-the-revision
    title: After a delete the key holds nothing, and a write from before it cannot bring the value back
    <<: *server
    covers: [AK-DATA-01]
    steps:
      - *store
      - {<<: *store, value: null, revision: 1, expect: {revision: 2}}
      - {<<: *get, refused: {code: not_found, details: {current_revision: 2}}}
      - *nothing_stored
      - {<<: *store, refused: {code: cas_conflict}}
      - {<<: *store, revision: 2, expect: {revision: 3}}

  - id: every-write-compares-the-revision
    title: A write or a delete, of a key that holds a value or none, needs the current revision and raises it
    <<: *server
    covers: [AK-DATA-01]
    table:
      - {kept: {held: {}}, deleted: {held: null}}
      - {write: {next: {}}, delete: {next: null}}
    steps:
      - *store
      - {<<: *store, value: $held, revision: 1}
      - {<<: *store, as: laptop, value: $next, revision: 0, refused: {code: cas_conflict}}
      - {<<: *store, as: laptop, value: $next, revision: 2, expect: {revision: 3}}

  - id: revisions-are-per-account-and-key
    title: Another account, and a key that differs in one letter's case, each start at revision 0
    <<: *server
    covers: [AK-DATA-01]
    steps:
      - *store
      - {<<: *store, as: owner, expect: {revision: 1}}
      - {<<: *store, store: ak.read_receipt.Preferences, expect: {revision: 1}}
      - {as: laptop, call: account_data.read.list, expect: {account_data_entries: {$length: 2}}}

  - id: inbox-key-ends-in-a-whole-id
    title: An inbox key, or a private view's, that does not end in a whole id is refused
    <<: *server
    covers: [AK-DATA-02]
    table:
      bare: {key: ak.notifications.inbox}
      empty: {key: ak.notifications.inbox.}
      token-only: {key: ak.notifications.inbox.AcDdfcnJk6U1tjvzQvBEKrNJ6zDKlNhVFeh22cy8n_2V}
      other-kind: {key: "ak.notifications.inbox.ak:event:AcDdfcnJk6U1tjvzQvBEKrNJ6zDKlNhVFeh22cy8n_2V"}
      view: {key: ak.views.private.inbox}
      short: {key: "ak.notifications.inbox.ak:notification_projection:AcDdfcnJk6U1tjvzQvBEKrNJ6zDKlNhVFeh22cy8n_2"}
      long: {key: "ak.notifications.inbox.ak:notification_projection:AcDdfcnJk6U1tjvzQvBEKrNJ6zDKlNhVFeh22cy8n_2V.x"}
    steps:
      - {<<: *store, store: $key, refused: true}
      - *nothing_stored
      - {<<: *store, store: "ak.notifications.inbox.ak:notification_projection:AcDdfcnJk6U1tjvzQvBEKrNJ6zDKlNhVFeh22cy8n_2V"}
      - {<<: *store, store: "ak.notifications.inbox.ak:notification:01964137-0000-7000-8000-000000000001"}
      - {<<: *store, store: ak.notifications.inbox_layout}

  - id: write-is-signed-and-bound
    title: A write with a broken proof, or for another key or account than its own, is refused
    <<: *server
    covers: [AK-DATA-03]
    table:
      proof: {change: {}, spoil: {producer_proof: {jws: eyJhbGciOiJFZDI1NTE5In0..AAAA}}}
      payload-key: {change: {key: ak.client.ui_state}, spoil: {}}
      sealed-key: {change: {encrypted_payload: {aad: {account_data_key: ak.client.ui_state}}}, spoil: {}}
      sealed-account: {change: {encrypted_payload: {aad: {actor_id: $bob.actor_id}}}, spoil: {}}
    steps: [{<<: *store, with: $change, tamper: $spoil, refused: true}, *nothing_stored]

  - id: ambiguous-json-is-refused
    title: A body with a repeated key, or a number that is not a plain integer, is refused
    <<: *server
    covers: [AK-DATA-06]
    table:
      repeated-key: {spelling: '"expected_server_revision":7,"expected_server_revision":0'}
      fraction: {spelling: '"expected_server_revision":0.0'}
      exponent: {spelling: '"expected_server_revision":0e0'}
      negative-zero: {spelling: '"expected_server_revision":-0'}
    steps:
      - {<<: *store, respell: ['"expected_server_revision":0', $spelling], refused: {code: schema_violation}}
      - *nothing_stored
      - {<<: *store, respell: ['"expected_server_revision":0', '"expected_server_revision" : 0']}

  - id: text-and-depth-have-limits
    title: Text that is not NFC or holds U+FEFF is refused, in a key too, and so is a 65th level
    <<: *server
    covers: [AK-DATA-06]
    steps:
      - &ack {as: phone, call: device_messages.command.ack, params: {acknowledgement_token: "\u00e9"}}
      - &violation {<<: *ack, params: {acknowledgement_token: "e\u0301"}, refused: {code: schema_violation}}
      - {<<: *violation, params: {acknowledgement_token: "a\ufeff"}}
      - {<<: *violation, params: {acknowledgement_token: a, "e\u0301": 1}}
      - {as: phone, call: account.stream.subscribe, params: {filter: '{"x":[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]}'}}
      - {<<: *violation, call: account.stream.subscribe, params: {filter: '{"x":[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]}'}}
