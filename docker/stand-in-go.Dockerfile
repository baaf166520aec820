FROM readproof-base:debian
COPY tool /opt/tool
# With no module proxy, the agent is built against Debian's copy of gorilla/websocket.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends golang-github-gorilla-websocket-dev \
 && rm -rf /var/lib/apt/lists/*
