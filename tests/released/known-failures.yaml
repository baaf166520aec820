format: 1
agents:
  python:
  - case: is-known
    step: 1
    mismatch: 'scope: expected "other" (string), got "p2p" (string)'
    reason: Recorded by readproof; replace this with the cause.
  - case: is-refused
    step: 1
    mismatch: expected a result, but the call failed
    reason: Recorded by readproof; replace this with the cause.
  - case: in-a-matrix
    step: 2
    device: laptop
    mismatch: 'scope: expected "group" (string), got "p2p" (string)'
    reason: Recorded by readproof; replace this with the cause.
