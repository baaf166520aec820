name: go
description: readproof's own sample client in Go. It is not an upstream SDK.
needs:
  - run: [go, version]
    at_least: "1.22"
    remedy: install Go 1.22 or later; in a checkout, `make setup` fetches it
build:
  - [go, run, ./build, "{build}"]
command: ["{build}/agent"]
processes: 8
sources: ["**/*.go", go.mod, go.sum]
outputs: ["agent*"]
