ARG PYTHON_BASE=python:3.12-slim
FROM ${PYTHON_BASE}
# socat serves the agent over TCP, for Compose.
RUN apt-get update && apt-get install --yes --no-install-recommends socat && rm -rf /var/lib/apt/lists/*
ARG SDK_VERSION=0.5.25
RUN pip install --no-cache-dir --quiet "fastaun==$SDK_VERSION"
COPY . /agent
ENV AGENT="python /agent/agent.py"
USER nobody
CMD exec $AGENT
