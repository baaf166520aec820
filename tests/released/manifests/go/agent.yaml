name: "scaffold"
description: It runs readproof's sample client until adapter.go is pointed at an SDK.
needs:
  - run: [go, version]
    at_least: "1.22"
    remedy: install Go 1.22 or later; in a checkout, `make setup` fetches it
build:
  - [go, run, ./build, "{build}"]
command: ["{build}/agent"]
sources: ["**/*.go", go.mod, go.sum]
outputs: ["agent*"]
