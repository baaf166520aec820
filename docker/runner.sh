#!/bin/sh
# The Compose runner. It becomes the owner of the mounted report folder, so that the reports are theirs.
set -eu
user=$(stat -c %u reports) group=$(stat -c %g reports)
chown "$user:$group" /trust
for agent in $READPROOF_AGENTS; do
  set -- "$@" --agent "$agent=tcp://cross-sdk-$agent:9001"
done
eval "set -- \"\$@\" ${READPROOF_FLAGS:-}"
exec setpriv --reuid "$user" --regid "$group" --clear-groups env HOME=/tmp \
  readproof run --profile aun --by-name /trust/ca.pem --known-failures /src/agents/fastaun/known-failures.yaml "$@"
