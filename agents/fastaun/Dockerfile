ARG PYTHON_BASE=python:3.12-slim
FROM ${PYTHON_BASE}
# socat serves the agent over TCP, for Compose.
RUN apt-get update && apt-get install --yes --no-install-recommends socat && rm -rf /var/lib/apt/lists/*
COPY requirements.txt /agent/
RUN pip install --no-cache-dir --quiet -r /agent/requirements.txt
COPY . /agent
ENV AGENT="python /agent/agent.py"
USER nobody
CMD exec $AGENT
