# The whole AUN catalogue, with one service per agent and the reference inside the runner. See docs/docker.md.
#
#   docker compose -f docker-compose.cross-sdk.yml up --abort-on-container-exit --exit-code-from cross-sdk-runner

x-bases: &bases
  PYTHON_BASE: ${READPROOF_PYTHON_BASE:-python:3.12-slim}
  NODE_BASE: ${READPROOF_NODE_BASE:-node:24-slim}
  GO_BASE: ${READPROOF_GO_BASE:-golang:1.24-bookworm}
  DEBIAN_BASE: ${READPROOF_DEBIAN_BASE:-debian:bookworm-slim}

x-agent: &agent
  # Each connection gets a fresh process of the command that the image names in AGENT.
  command: [sh, -c, 'exec socat TCP-LISTEN:9001,fork,reuseaddr,nodelay "EXEC:$$AGENT"']
  healthcheck:
    # Is port 9001 listening? Connecting to it would start an agent.
    test: [CMD, grep, -q, ":2329 00000000:0000 0A", /proc/net/tcp]
    interval: 1s
    retries: 30
  environment:
    SSL_CERT_FILE: /trust/ca.pem
    NODE_EXTRA_CA_CERTS: /trust/ca.pem
    READPROOF_CA_FILE: /trust/ca.pem
  volumes: ["trust:/trust:ro"]
  dns: 127.0.0.1
  dns_opt: ["timeout:1", "attempts:1"]
  init: true
  mem_limit: 1g
  cap_drop: [ALL]

services:
  cross-sdk-python:
    <<: *agent
    build: {context: agents/python, args: *bases}
  cross-sdk-typescript:
    <<: *agent
    build: {context: agents/typescript, args: *bases}
  cross-sdk-javascript:
    <<: *agent
    build: {context: agents/javascript, args: *bases}
  cross-sdk-go:
    <<: *agent
    build: {context: agents/go, args: *bases}
  cross-sdk-fastaun:
    <<: *agent
    build: {context: agents/fastaun, args: *bases}
  cross-sdk-runner:
    build: {context: ., dockerfile: docker/runner.Dockerfile, args: *bases}
    environment:
      READPROOF_AGENTS: ${READPROOF_AGENTS:-python typescript javascript go fastaun}
      READPROOF_FLAGS: ${READPROOF_FLAGS:-}
    volumes: ["trust:/trust", "${READPROOF_REPORTS:-./reports}:/run-here/reports"]
    networks:
      default:
        aliases: [gateway.one.test, one.test, gateway.two.test, two.test]
    sysctls: [net.ipv4.ip_unprivileged_port_start=0]
    dns: 127.0.0.1
    init: true
    depends_on:
      cross-sdk-python: {condition: service_healthy}
      cross-sdk-typescript: {condition: service_healthy}
      cross-sdk-javascript: {condition: service_healthy}
      cross-sdk-go: {condition: service_healthy}
      cross-sdk-fastaun: {condition: service_healthy}

networks:
  default:
    internal: true

volumes:
  trust: {}
