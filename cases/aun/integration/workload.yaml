# Many devices at once. The steps expect only that calls succeed; the model judges what they return.
profile: aun
anchors:
  - &one_domain
    phase: integration
    agent: wire
    tags: [workload]
    devices: {sender: bob, a1: alice, a2: alice, a3: alice, a4: alice, a5: alice, a6: alice}
  - &two_domains
    <<: *one_domain
    phase: federation
    users: {carol: {domain: two}}
    devices: {sender: bob, a1: alice, a2: alice, a3: alice, c1: carol, c2: carol, c3: carol}
  - &team {as: sender, group: team, members: [alice]}
  - &at_home {<<: *team, members: [alice, carol]}
  - &abroad {as: c1, group: club, members: [alice, bob]}
cases:
  - id: workload
    title: Overlapping reports, batches, queries and sends all return, and lose no position
    <<: *one_domain
    covers: [AUN-ORDER-11, AUN-DUR-03, AUN-EVENT-08, AUN-ORDER-03]
    steps: [*team, {as: sender, workload: 8, groups: [team]}]

  - id: workload-through-a-restart
    title: A crash under load loses no confirmed report
    <<: *one_domain
    covers: [AUN-DUR-01]
    steps: [*team, {as: sender, workload: 3, groups: [team], through: restart}]

  - id: workload-across-domains
    title: Users of two domains report at once, in batches that span both, and lose no position
    <<: *two_domains
    covers: [AUN-ORDER-11, AUN-DUR-03]
    steps: [*at_home, *abroad, {as: sender, workload: 4, groups: [team, club]}]

  - id: workload-through-a-partition
    title: A partition under load loses no confirmed report, and no position goes back
    <<: *two_domains
    covers: [AUN-FED-08]
    steps: [*at_home, *abroad, {as: sender, workload: 2, groups: [team, club], through: cut_link}]
