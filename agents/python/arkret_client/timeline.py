"""The shared events that this device holds, and where each is committed."""

from collections.abc import Callable
from typing import NamedTuple

from arkret_client.formats import Json, retyped, stream_of
from arkret_client.keys import Keys
from arkret_client.rules.scope_policy import SELECTOR_KIND

MESSAGE = "ak.message.create"


class Commit(NamedTuple):
    id: str
    realm_id: str
    stream: str
    position: int
    event: Json
    """Empty if the Station withholds it."""

    def is_after(self, other: "Commit") -> bool:
        """Streams have no order between them."""
        return self.stream == other.stream and self.position > other.position


class Timeline:
    def __init__(self, keys: Keys) -> None:
        self.commits: dict[str, Commit] = {}
        """By event id, in order of arrival. One whose event does not verify is left out."""
        self.lengths: dict[str, int] = {}
        """How many commits each stream is known to have."""
        self.redacted: set[str] = set()
        self.policy_rows: dict[str, Json] = {}
        """The `current` row, or an empty one, of each stream that a complete baseline has covered."""
        self._keys = keys

    def take_realm(self, realm_id: str, entry: Json) -> None:
        for row in entry.get("committed_events", ()):
            self.take(row["commit"], row.get("event", {}))
        self.take_current(entry.get("baseline", {}), entry.get("current", {}).get("entries", ()))
        if "streams" in entry and not entry.get("streams_limited"):
            lengths = {stream_of(each["stream_ref"]): each["next_position"] for each in entry["streams"]}
            for stream, length in lengths.items():
                self.lengths[stream] = max(self.lengths.get(stream, 0), length)
            self.forget(lambda commit: commit.realm_id == realm_id and commit.stream not in lengths)

    def take_current(self, baseline: Json, rows: list[Json]) -> None:
        for head in baseline["coverage"]["stream_heads"] if baseline.get("complete") else ():
            self.policy_rows.setdefault(stream_of(head["stream_ref"]), {})
        for row in rows:
            source = row["source_stream_ref"]
            held = self.policy_rows.get(stream_of(source))
            if held is None or row["selector"] != {"kind": SELECTOR_KIND, "scope_ref": source}:
                continue
            if not held or row["revision"]["stream_position"] >= held["revision"]["stream_position"]:
                self.policy_rows[stream_of(source)] = row

    def take(self, record: Json, event: Json) -> None:
        stream, position = stream_of(record["stream_ref"]), record["stream_position"]
        self.lengths[stream] = max(self.lengths.get(stream, 0), position + 1)
        if not event or (event["event_id"] == record["event_ref"] and self.is_authentic(event)):
            self.commits[record["event_ref"]] = Commit(
                record["commit_id"], record["realm_id"], stream, position, event
            )
            if event.get("kind") == "ak.message.redact":
                self.redacted.add(retyped(event["payload"]["message_id"], "event"))

    def is_authentic(self, event: Json) -> bool:
        return self._keys.is_event_authentic(event)

    def leave(self, realm_id: str) -> None:
        self.forget(lambda commit: commit.realm_id == realm_id)

    def forget(self, is_gone: Callable[[Commit], bool]) -> None:
        self.commits = {name: commit for name, commit in self.commits.items() if not is_gone(commit)}

    def of_stream(self, stream: str) -> list[Commit]:
        return [commit for commit in self.commits.values() if commit.stream == stream]

    def is_whole(self, stream: str) -> bool:
        """Whether the device has verified every commit up to the stream's head."""
        return len({commit.position for commit in self.of_stream(stream)}) == self.lengths.get(stream)

    def of_kind(self, kind: str) -> list[Commit]:
        return [commit for commit in self.commits.values() if commit.event.get("kind") == kind]

    def messages(self) -> list[Commit]:
        return self.of_kind(MESSAGE)

    def message(self, name: str) -> Commit | None:
        """By its event id or its message id, which share a token."""
        commit = self.commits.get(retyped(name, "event"))
        return commit if commit and commit.event.get("kind") == MESSAGE else None

    def is_redacted(self, event_id: str) -> bool:
        return event_id in self.redacted

    def scope_of(self, strand_id: str) -> Json:
        """A Strand's effective scope: its Circle, or else its Realm."""
        if commit := self.commits.get(retyped(strand_id, "event")):
            return dict(commit.event["scope_ref"])
        raise LookupError(f"no such Strand: {strand_id}")

    def parent_of(self, message: Commit) -> Commit | None:
        return self.message(message.event["payload"].get("reply_to_id", ""))

    def read_scope(self, message: Commit, ref: str) -> Json:
        """The thread or the track that a message is on; cursors and receipts differ in the name of `ref`."""
        payload, root = message.event["payload"], ""
        reply: Commit | None = message
        while reply and "reply_to_id" in reply.event["payload"]:
            root, reply = reply.event["payload"]["reply_to_id"], self.parent_of(reply)
        if root:
            return {"kind": "thread", ref: root}
        return {"kind": "strand", ref: payload["strand_id"], "track_name": payload["track_name"]}
