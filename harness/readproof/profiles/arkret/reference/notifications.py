"""Notification rows, unread counts and pushes, all derived from the commit streams."""

from collections import defaultdict
from typing import TYPE_CHECKING

from readproof.profiles.arkret.reference.formats import canonical, message_id, principal, token
from readproof.profiles.arkret.reference.part import Part
from readproof.profiles.arkret.reference.realms import Commit
from readproof.values import JsonObject

if TYPE_CHECKING:
    from readproof.profiles.arkret.reference.station import Station


class Notifications(Part):
    def __init__(self, station: "Station") -> None:
        super().__init__(station)
        self.rules: defaultdict[str, JsonObject] = defaultdict(
            lambda: {"revision": 0, "muted": [], "blocked": []}
        )
        self.pushes: list[JsonObject] = []
        """What a push gateway would be asked to send."""

    def set_rules(self, owner: str, muted: list[str], blocked: list[str]) -> None:
        self.rules[owner] = {
            "revision": self.rules[owner]["revision"] + 1,
            "muted": muted,
            "blocked": blocked,
        }

    def push(self, source: Commit) -> None:
        for member in self.station.realms.scopes[source.stream].members:
            if self.is_worthy(member, source):
                self.pushes.append({"to": member, "source_event_id": source.event["event_id"]})

    def rows(self, owner: str) -> dict[str, JsonObject]:
        sources = (each for each in self.station.realms.messages.values() if self.is_worthy(owner, each))
        rows = (self.row(source, self.kind(owner, source)) for source in sources)
        return {self.identity(owner, row): row for row in rows}

    def is_worthy(self, owner: str, source: Commit) -> bool:
        event, realms, rules = source.event, self.station.realms, self.rules[owner]
        return (
            realms.is_readable(owner, source)
            and event["event_id"] not in realms.redacted
            and principal(event["actor_id"]) not in (owner, *rules["blocked"])
            and event["payload"]["strand_id"] not in rules["muted"]
        )

    def kind(self, owner: str, source: Commit) -> str:
        payload = source.event["payload"]
        parent = self.station.realms.messages.get(payload.get("replies_to", ""))
        if owner in payload["mentions"]:
            return "mention"
        return "reply" if parent and principal(parent.event["actor_id"]) == owner else "message"

    def row(self, source: Commit, kind: str) -> JsonObject:
        event, payload = source.event, source.event["payload"]
        return {
            "realm_id": event["realm_id"],
            "source_event_id": event["event_id"],
            "source_ref": message_id(event["event_id"]),
            "strand_id": payload["strand_id"],
            "track_name": payload["track_name"],
            "notification_kind": kind,
            "priority": "normal",
            "created_at": event["created_at"],
            "preview": {"text": payload["text"]},
        }

    def identity(self, owner: str, row: JsonObject) -> str:
        preimage = {name: row[name] for name in ("realm_id", "source_event_id", "notification_kind")}
        preimage["recipient_account_id"] = {"principal_id": owner, "station_id": self.station.id}
        return token("notification_projection", b"ak.notification-projection.v1\n" + canonical(preimage))

    def removal_reason(self, owner: str, row: JsonObject) -> str:
        realms = self.station.realms
        if row["source_event_id"] in realms.redacted:
            return "source_removed"
        is_readable = realms.is_readable(owner, realms.commits[row["source_event_id"]])
        return "superseded" if is_readable else "access_revoked"

    def counts(self, owner: str, realm_id: str) -> JsonObject:
        rows = self.rows(owner).values()
        unread = [row for row in rows if row["realm_id"] == realm_id and not self.is_read(owner, row)]
        highlights = sum(row["notification_kind"] == "mention" for row in unread)
        return {"notification_count": len(unread), "highlight_count": highlights}

    def is_read(self, owner: str, row: JsonObject) -> bool:
        realms, cursors = self.station.realms, self.station.cursors
        source = realms.commits[row["source_event_id"]]
        key = cursors.key({"realm_id": row["realm_id"], "read_scope": self.read_scope(source)})
        marker = cursors.winners[owner].get(key)
        read = realms.commits[marker["position"]["event_id"]] if marker else None
        return bool(read and read.stream == source.stream and read.position >= source.position)

    def read_scope(self, source: Commit) -> JsonObject:
        if root := self.station.realms.thread_of(source):
            return {"kind": "thread", "container_ref": root}
        payload = source.event["payload"]
        return {"kind": "strand", "container_ref": payload["strand_id"], "track_name": payload["track_name"]}

    def checkpoints(self, owner: str, realm_id: str) -> JsonObject:
        """The three inputs that a count was derived from."""
        markers = [
            each for each in self.station.cursors.winners[owner].values() if each["realm_id"] == realm_id
        ]
        sources = [each for each in self.station.realms.readable(owner) if each.event["realm_id"] == realm_id]
        return {
            "read_cursor": token("cursor", canonical({"markers": markers})),
            "notification_rule": self.rules[owner]["revision"],
            "source_event": sources[-1].id,
        }
