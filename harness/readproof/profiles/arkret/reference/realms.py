"""Realms and Circles: their members, their commit streams, and the admission of shared events."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from readproof.profiles.arkret.reference.formats import message_id, scope_id, token
from readproof.profiles.arkret.reference.part import Caller, Part, ProblemError, require_schema
from readproof.values import JsonObject

if TYPE_CHECKING:
    from readproof.profiles.arkret.reference.station import Station

MESSAGE = "ak.message.create"
REDACTION = "ak.message.redact"
POLICY = "ak.realm.read_receipt_policy"


@dataclass(frozen=True)
class Commit:
    event: JsonObject
    position: int

    @property
    def stream(self) -> str:
        return scope_id(self.event["scope_ref"])

    @property
    def id(self) -> str:
        return token("realm_commit", self.event["event_id"].encode())

    def as_json(self) -> JsonObject:
        return {"commit_id": self.id, "stream_position": self.position, "event": self.event}


@dataclass
class Scope:
    ref: JsonObject
    shows_history: bool
    controller: str
    members: dict[str, int] = field(default_factory=dict)
    """The first position that each may read."""
    commits: list[Commit] = field(default_factory=list)


class Realms(Part):
    def __init__(self, station: "Station") -> None:
        super().__init__(station)
        self.scopes: dict[str, Scope] = {}
        self.commits: dict[str, Commit] = {}
        self.messages: dict[str, Commit] = {}
        self.redacted: set[str] = set()
        self.withheld: set[str] = set()
        """Events whose coordinates have yet to reach this Station."""

    def join(self, scope: Scope, member: str) -> None:
        scope.members[member] = 0 if scope.shows_history else len(scope.commits)

    def commit(self, event: JsonObject) -> Commit:
        stream = self.scopes[scope_id(event["scope_ref"])].commits
        commit = self.commits[event["event_id"]] = Commit(event, len(stream))
        stream.append(commit)
        if event["kind"] == MESSAGE:
            self.messages[message_id(event["event_id"])] = commit
            self.station.notifications.push(commit)
        elif event["kind"] == REDACTION:
            self.redacted.add(event["payload"]["event_id"])
        return commit

    def joined(self, member: str, scope_ref: JsonObject) -> Scope:
        scope = self.scopes.get(scope_id(scope_ref))
        if scope is None or scope.ref != scope_ref or member not in scope.members:
            raise ProblemError("forbidden", "not a member of this scope")
        return scope

    def is_readable(self, member: str, commit: Commit) -> bool:
        """State from before a member joined is theirs to read; messages need history access."""
        since = self.scopes[commit.stream].members.get(member)
        return since is not None and (commit.position >= since or commit.event["kind"] != MESSAGE)

    def readable(self, member: str) -> Iterator[Commit]:
        return (commit for commit in self.commits.values() if self.is_readable(member, commit))

    def thread_of(self, message: Commit) -> str:
        """The root of the chain of replies; empty for a message on the Strand's own timeline."""
        root = ""
        while parent := message.event["payload"].get("replies_to"):
            root, message = parent, self.messages[parent]
        return root

    def submit(self, caller: Caller, params: JsonObject) -> JsonObject:
        event = params["event"]
        self.station.require_signed(caller, event)
        self.admit(caller, event)
        commit = self.commits.get(event["event_id"]) or self.commit(event)
        return {"event_id": event["event_id"], "commit_id": commit.id}

    def admit(self, caller: Caller, event: JsonObject) -> None:
        if event["kind"] != POLICY:
            raise ProblemError("unsupported_event_kind", "this Station takes only receipt policies here")
        self.check_policy(event["payload"])
        scope = self.joined(caller.owner, event["scope_ref"])
        if scope.ref["realm_id"] != event["realm_id"] or not self.may_set_policy(caller, scope):
            raise ProblemError("forbidden", "only the scope's controller sets its policy")
        if scope.ref["kind"] == "circle" and not self.allows_overrides(event["realm_id"]):
            raise ProblemError("forbidden", "this Realm allows no Circle a policy of its own")

    def check_policy(self, payload: JsonObject) -> None:
        require_schema("policy", payload)

    def may_set_policy(self, caller: Caller, scope: Scope) -> bool:
        return caller.owner == scope.controller

    def allows_overrides(self, realm_id: str) -> bool:
        policies = [each.event for each in self.scopes[realm_id].commits if each.event["kind"] == POLICY]
        return not policies or bool(policies[-1]["payload"].get("scope_overrides_allowed", True))
