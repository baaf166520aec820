"""What the Station's services share: the clock, the scopes, and their commit streams."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from readproof.profiles.arkret.reference.formats import (
    STATION_ID,
    canonical,
    did_url,
    digest,
    encode,
    retyped,
    scope_id,
    timestamp,
    token,
)
from readproof.profiles.arkret.reference.problems import ProblemError
from readproof.values import JsonObject

START_MS = 1_767_225_600_000
"""2026-01-01, where the virtual clock stands until it is moved."""
MESSAGE = "ak.message.create"
REDACTION = "ak.message.redact"
_SIGNATURE_CONTEXT = "ak.realm_commit_signature.v1"


@dataclass(frozen=True)
class Commit:
    event: JsonObject
    record: JsonObject
    """The signed RealmCommit."""

    @property
    def id(self) -> str:
        return str(self.record["commit_id"])

    @property
    def realm_id(self) -> str:
        return str(self.record["realm_id"])

    @property
    def stream(self) -> str:
        return scope_id(self.record["stream_ref"])

    @property
    def position(self) -> int:
        return int(self.record["stream_position"])


@dataclass
class Scope:
    ref: JsonObject
    shows_history: bool
    controller: str
    members: dict[str, int] = field(default_factory=dict)
    """The first position that each member may read."""
    commits: list[Commit] = field(default_factory=list)


class Store:
    def __init__(self) -> None:
        self.started = self.virtual_now = START_MS
        self.has_real_clock = False
        self.scopes: dict[str, Scope] = {}
        self.commits: dict[str, Commit] = {}
        """By event id."""
        self.messages: dict[str, Commit] = {}
        self.redacted: set[str] = set()
        """Message ids."""
        self.withheld: set[str] = set()
        """Events whose coordinates have yet to reach this Station."""
        self._key = Ed25519PrivateKey.generate()

    @property
    def now(self) -> int:
        return time.time_ns() // 10**6 if self.has_real_clock else self.virtual_now

    def use_real_clock(self) -> None:
        self.has_real_clock = True
        self.started = self.now

    def next_commit(self, scope: Scope, event: JsonObject) -> Commit:
        """The commit that would put the event at the end of the scope's stream."""
        body = {
            "realm_id": scope.ref["realm_id"],
            "stream_ref": scope.ref,
            "stream_position": len(scope.commits),
            "previous_commit_ref": scope.commits[-1].id if scope.commits else None,
            "event_ref": event["event_id"],
            "governance_generation": "0",
            "authority_ref": retyped(scope.ref["realm_id"], "event"),
            "committed_at": timestamp(self.now),
        }
        record = {"commit_id": token("realm_commit", canonical(body)), **body}
        signature = {
            "context": _SIGNATURE_CONTEXT,
            "signature_algorithm": "Ed25519",
            "verification_method": did_url(STATION_ID, "governance"),
            "signed_digest": digest(canonical(record)),
            "created_at": body["committed_at"],
        }
        signed = encode(self._key.sign(f"{_SIGNATURE_CONTEXT}\n".encode() + canonical(signature)))
        return Commit(event, {**record, "signature": {**signature, "signature": signed}})

    def append(self, scope: Scope, event: JsonObject) -> Commit:
        commit = self.commits[event["event_id"]] = self.next_commit(scope, event)
        scope.commits.append(commit)
        if event["kind"] == MESSAGE:
            self.messages[retyped(event["event_id"], "message")] = commit
        elif event["kind"] == REDACTION:
            self.redacted.add(event["payload"]["message_id"])
        return commit

    def joined(self, member: str, scope_ref: JsonObject) -> Scope:
        scope = self.scopes.get(scope_id(scope_ref))
        if scope is None or scope.ref != scope_ref or member not in scope.members:
            raise ProblemError("capability_denied", "not a member of this scope")
        return scope

    def is_readable(self, member: str, commit: Commit) -> bool:
        """A member may read state from before joining, but messages only with history access."""
        since = self.scopes[commit.stream].members.get(member)
        return since is not None and (commit.position >= since or commit.event["kind"] != MESSAGE)

    def streamed_to(self, member: str) -> Iterator[Commit]:
        return (commit for commit in self.commits.values() if member in self.scopes[commit.stream].members)

    def thread_of(self, message: Commit) -> str:
        """The root of the chain of replies; empty for a message on the Strand's own timeline."""
        root = ""
        while parent := message.event["payload"].get("reply_to_id"):
            root, message = parent, self.messages[parent]
        return root
