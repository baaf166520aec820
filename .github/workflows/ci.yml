name: ci
on: [push, pull_request]
permissions:
  contents: read
jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    env:
      READPROOF_CHROMIUM: google-chrome
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with: {python-version: "3.11"}
      - uses: mamba-org/setup-micromamba@v3
      - run: make lint
      - run: make run FLAGS=--complete
      - if: always()
        run: cat reports/summary.md >>"$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v6
        with: {name: reports, path: reports}
      - run: make test
      - run: make lowest

  faults:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with: {python-version: "3.11"}
      - run: make faults
      - run: make sweep
      - run: make served
      - run: make served-faults

  containers:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with: {python-version: "3.11"}
      - run: make images
      - run: make run FLAGS="--docker --phase cross-sdk"
      - run: make compose FLAGS="--phase cross-sdk"
      - run: make test FLAGS="-m docker -n 0"

  windows:
    runs-on: windows-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with: {python-version: "3.11"}
      - run: python -m pip install --editable . hypothesis
      - run: python -m pytest -v tests/windows

  action:
    strategy:
      matrix: {os: [ubuntu-latest, windows-latest]}
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v6
      - uses: ./
        with: {agent: agents/python}
