"""The shared events that this device holds, and where each is committed."""

from typing import NamedTuple

from arkret_client.formats import Json, canonical, digest_id, stream_of
from arkret_client.keys import Keys


class Commit(NamedTuple):
    id: str
    stream: str
    position: int
    event: Json

    def is_after(self, other: "Commit") -> bool:
        """Streams have no order between them."""
        return self.stream == other.stream and self.position > other.position


class Timeline:
    def __init__(self, keys: Keys) -> None:
        self.commits: dict[str, Commit] = {}
        """By event id, in order of arrival."""
        self._keys = keys

    def take(self, committed: Json) -> None:
        event = committed["event"]
        if self.is_authentic(event):
            stream = stream_of(event["scope_ref"])
            self.commits[event["event_id"]] = Commit(
                committed["commit_id"], stream, committed["stream_position"], event
            )

    def is_authentic(self, event: Json) -> bool:
        content = canonical(event, "event_id", "producer_proof")
        return event["event_id"] == digest_id("event", content) and self._keys.is_proved(
            content, event["producer_proof"], event["actor_id"]
        )

    def forget(self, realm_id: str) -> None:
        self.commits = {
            name: each for name, each in self.commits.items() if each.event["realm_id"] != realm_id
        }

    def of_kind(self, kind: str) -> list[Commit]:
        return [commit for commit in self.commits.values() if commit.event["kind"] == kind]

    def messages(self) -> list[Commit]:
        return self.of_kind("ak.message.create")

    def is_redacted(self, event_id: str) -> bool:
        return any(
            each.event["payload"]["event_id"] == event_id for each in self.of_kind("ak.message.redact")
        )

    def scope_of(self, strand_id: str) -> Json:
        """A Strand's effective scope: its Circle, or else its Realm."""
        for commit in self.of_kind("ak.strand.create"):
            if commit.event["payload"]["strand_id"] == strand_id:
                return dict(commit.event["scope_ref"])
        raise LookupError(f"no such Strand: {strand_id}")

    def parent_of(self, message: Commit) -> Commit | None:
        return self.commits.get(
            message.event["payload"].get("replies_to", "").replace(":message:", ":event:")
        )

    def read_scope(self, message: Commit, ref: str) -> Json:
        """The thread or the track that a message is on; cursors and receipts differ in the name of `ref`."""
        payload, root = message.event["payload"], ""
        reply: Commit | None = message
        while reply and "replies_to" in reply.event["payload"]:
            root, reply = reply.event["payload"]["replies_to"], self.parent_of(reply)
        if root:
            return {"kind": "thread", ref: root}
        return {"kind": "strand", ref: payload["strand_id"], "track_name": payload["track_name"]}
