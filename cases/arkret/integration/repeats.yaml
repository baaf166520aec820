# Each action is repeated, by the same device and by its sibling, before, during and after a change. The model judges.
# A Station that remembers something under too coarse a key, or for too long, goes wrong in one of these rounds.
profile: arkret
anchors:
  - &post
    - {control: post, params: {in: $chat, by: bob}, save: hello}
    - {control: post, params: {in: $plans, by: bob}, save: aside}
    - {control: post, params: {in: $lounge, by: bob}, save: joke}
  - &read_realm [{as: phone, receipt: $hello}, {as: laptop, receipt: $hello}, {as: phone, advance: $hello}, {as: laptop, advance: $hello}]
  - &read_circle [{as: laptop, receipt: $aside}, {as: phone, receipt: $aside}, {as: laptop, advance: $aside}, {as: phone, advance: $aside}]
  - &read_the_rest [{as: phone, receipt: $joke}, {as: phone, advance: $joke}, {as: owner, receipt: $hello}, {as: owner, receipt: $aside}]
  - &round [*post, *read_realm, *read_circle, *read_the_rest]
  # Both the posts from before the change and those since are tried.
  - &try_realm [{as: phone, receipt: $hello, refused: true}, {as: laptop, receipt: $hello, refused: true}, {as: phone, advance: $hello, refused: true}]
  - &try_circle [{as: phone, receipt: $aside, refused: true}, {as: laptop, receipt: $aside, refused: true}, {as: laptop, advance: $aside, refused: true}]
  - &join_circle {control: join, params: {in: $inner, user: alice}}
cases:
  - id: reading-rounds-through-a-change
    title: Repeated receipts and advances are right before, during and after a change of members, epoch or connection
    phase: integration
    agent: wire
    tags: [receipt, cursor]
    covers: [AK-SIGNAL-06, AK-SIGNAL-07, AK-RECEIPT-12]
    users: {carol: {}}
    devices: {phone: alice, laptop: alice, owner: bob}
    table:
      out-of-the-realm:
        change:
          - {control: remove, params: {in: $team, user: alice}}
          - [*try_realm, *try_circle, *post, *try_realm, *try_circle, *read_the_rest]
          - [{control: join, params: {in: $team, user: alice}}, *try_circle, *join_circle]
      out-of-the-circle:
        change: [{control: remove, params: {in: $inner, user: alice}}, *try_circle, *post, *read_realm, *try_circle, *read_the_rest, *join_circle]
      still-a-member:
        change:
          - [{control: remove, params: {in: $team, user: carol}}, {control: new_epoch, params: {in: $team}}]
          - [{as: laptop, do: disconnect}, *post, *read_the_rest, {as: laptop, do: connect}]
    steps:
      - {control: realm, params: {members: [bob, alice, carol]}, save: team}
      - {control: circle, params: {in: $team, members: [bob, alice, carol]}, save: inner}
      - {control: realm, params: {members: [bob, alice]}, save: club}
      - {control: strand, params: {in: $team}, save: chat}
      - {control: strand, params: {in: $inner}, save: plans}
      - {control: strand, params: {in: $club}, save: lounge}
      - *round
      - $change
      - *round
