name: typescript
description: readproof's own sample client in TypeScript, on Node. It is not an upstream SDK.
needs:
  - run: [node, --version]
    at_least: "22.18"
    remedy: install Node 22.18 or later; in a checkout, `make setup` fetches it
command: [node, agent.ts]
processes: 8
sources: ["**/*.ts", package.json]
