ARG GO_BASE=golang:1.24-bookworm
ARG DEBIAN_BASE=debian:bookworm-slim
FROM ${GO_BASE} AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go run ./build /out

FROM ${DEBIAN_BASE}
# socat serves the agent over TCP, for Compose.
RUN apt-get update && apt-get install --yes --no-install-recommends socat && rm -rf /var/lib/apt/lists/*
COPY --from=build /out/agent /agent
ENV AGENT=/agent
USER nobody
CMD exec $AGENT
