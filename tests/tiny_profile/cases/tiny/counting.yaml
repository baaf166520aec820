profile: tiny
cases:
  - id: count-is-passed-on
    title: The application gets the server's count
    phase: contract
    covers: [TINY-01]
    devices: {phone: {user: alice, abroad: true}}
    steps:
      - {as: phone, bump: 2}
      - {as: phone, call: counter.get, expect: {count: 2}}
      - {as: phone, frame: {response: counter.get}, expect: {result: {count: 2}}}
