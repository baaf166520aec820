"""Notification rows, unread counts and pushes, all derived from the commit streams.

Push rules and the blocklist are encrypted, so it is the client that filters by them.
"""

from functools import lru_cache

from readproof.profiles.arkret.reference.cursors import Cursors
from readproof.profiles.arkret.reference.formats import account_id, canonical, principal, retyped, token
from readproof.profiles.arkret.reference.store import Commit, Store
from readproof.values import JsonObject


class Notifications:
    def __init__(self, store: Store, cursors: Cursors) -> None:
        self.store = store
        self.cursors = cursors
        self.pushes: list[JsonObject] = []
        """What a push gateway would be asked to send."""

    def push(self, source: Commit) -> None:
        for member in self.store.scopes[source.stream].members:
            if self.is_worthy(member, source):
                self.pushes.append({"to": member, "source_event_id": source.event["event_id"]})

    def rows(self, owner: str) -> dict[str, JsonObject]:
        sources = (each for each in self.store.messages.values() if self.is_worthy(owner, each))
        rows = (self.row(source, self.kind(owner, source)) for source in sources)
        return {
            _identity(owner, row["realm_id"], row["source_event_id"], row["notification_kind"]): row
            for row in rows
        }

    def is_worthy(self, owner: str, source: Commit) -> bool:
        return (
            self.store.is_readable(owner, source)
            and retyped(source.event["event_id"], "message") not in self.store.redacted
            and principal(source.event["actor_id"]) != owner
        )

    def kind(self, owner: str, source: Commit) -> str:
        payload = source.event["payload"]
        parent = self.store.messages.get(payload.get("reply_to_id", ""))
        if any(
            each["subject_account_id"] == account_id(owner) for each in payload["content"].get("mentions", ())
        ):
            return "mention"
        return "reply" if parent and principal(parent.event["actor_id"]) == owner else "message"

    def row(self, source: Commit, kind: str) -> JsonObject:
        event, payload = source.event, source.event["payload"]
        return {
            "realm_id": event["realm_id"],
            "source_event_id": event["event_id"],
            "source_ref": retyped(event["event_id"], "message"),
            "strand_id": payload["strand_id"],
            "track_name": payload["track_name"],
            "notification_kind": kind,
            "priority": "normal",
            "created_at": event["created_at"],
            "preview": {"text": payload["content"]["body"]},
        }

    def removal_reason(self, row: JsonObject) -> str:
        return "source_removed" if row["source_ref"] in self.store.redacted else "access_revoked"

    def counts(self, owner: str, realm_id: str) -> JsonObject:
        rows = self.rows(owner).values()
        unread = [row for row in rows if row["realm_id"] == realm_id and not self.is_read(owner, row)]
        highlights = sum(row["notification_kind"] == "mention" for row in unread)
        return {"notification_count": len(unread), "highlight_count": highlights}

    def is_read(self, owner: str, row: JsonObject) -> bool:
        if not (winners := self.cursors.winners[owner]):
            return False
        source = self.store.commits[row["source_event_id"]]
        key = self.cursors.key({"realm_id": row["realm_id"], "read_scope": self.read_scope(source)})
        read = self.store.commits[winners[key]["position"]["event_id"]] if key in winners else None
        return bool(read and read.stream == source.stream and read.position >= source.position)

    def read_scope(self, source: Commit) -> JsonObject:
        if root := self.store.thread_of(source):
            return {"kind": "thread", "container_ref": root}
        payload = source.event["payload"]
        return {"kind": "strand", "container_ref": payload["strand_id"], "track_name": payload["track_name"]}


@lru_cache(4096)
def _identity(owner: str, realm_id: str, source_event_id: str, kind: str) -> str:
    preimage = {
        "recipient_account_id": account_id(owner),
        "realm_id": realm_id,
        "source_event_id": source_event_id,
        "notification_kind": kind,
    }
    return token("notification_projection", b"ak.notification-projection.v1\n" + canonical(preimage))
