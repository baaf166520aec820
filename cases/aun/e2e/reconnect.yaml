profile: aun
cases:
  - id: offline-device-catches-up
    title: A device that was offline learns the new position when it reconnects
    phase: e2e
    covers: [AUN-SYNC-02, AUN-SYNC-03]
    devices: {phone: alice, laptop: alice, sender: bob}
    steps:
      - {as: laptop, call: message.read_state, expect: {states: []}}
      - {as: laptop, do: disconnect}
      - {as: sender, send: {to: alice}, save: hello}
      - as: phone
        call: message.read
        params: {topic_key: inbox, last_read_message_id: $hello.id}
        expect: {updated: 1}
      - {as: laptop, do: connect}
      - as: laptop
        event: read_state_sync
        expect:
          states: [{topic_key: inbox, last_read_message_id: $hello.id}]
      - {as: sender, no_event: message.read_changed}
