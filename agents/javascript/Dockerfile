ARG NODE_BASE=node:24-slim
FROM ${NODE_BASE}
# socat serves the agent over TCP, for Compose.
RUN apt-get update && apt-get install --yes --no-install-recommends socat chromium && rm -rf /var/lib/apt/lists/*
COPY . /agent
ENV AGENT="node /agent/launcher.mjs"
USER nobody
CMD exec $AGENT
