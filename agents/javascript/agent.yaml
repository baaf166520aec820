name: javascript
description: readproof's own sample client for browsers, run in headless Chromium. It is not an upstream SDK.
needs:
  - run: [node, --version]
    at_least: "18"
    remedy: install Node 18 or later; in a checkout, `make setup` fetches it
  - run: [node, launcher.mjs, --version]
    at_least: "119"
    remedy: install Chromium 119 or later as `chromium`, or name it or Chrome in READPROOF_CHROMIUM
command: [node, launcher.mjs]
processes: 8
sources: ["**/*.js", launcher.mjs]
