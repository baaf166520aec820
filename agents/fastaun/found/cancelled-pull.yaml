# Shortened from a finding of `readproof sweep`, with more groups to widen the race. It failed again in 4 of 10 runs.
profile: aun
cases:
  - id: cancelled-pull
    title: A device changes its user while it fetches the backlogs of many groups, and changes back
    phase: sdk
    tags: [swept]
    covers: [AUN-CONN-21]
    users: {robin: {}}
    devices: {phone: alice, sender: {user: bob, agent: wire}}
    steps:
      - {as: phone, do: disconnect}
      - {repeat: 12, steps: [{as: sender, group: team, members: [alice]}, {as: sender, send: {group: team}}]}
      - {as: phone, hold: {response: group.v2.pull}, name: point, deliberate: true}
      - {as: phone, do: connect, pending: call}
      - {fired: point}
      - {as: phone, do: switch, user: robin}
      - {release: point}
      - {await: call, either: true}
      - {as: phone, do: switch, user: alice}
