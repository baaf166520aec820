"""The local inbox. A row from the Station is only a hint: each notification is derived from its source."""

from collections.abc import Callable

from arkret_client.account_data import AccountData
from arkret_client.cursors import Cursors
from arkret_client.filters import Filters
from arkret_client.formats import Json, canonical, digest_id
from arkret_client.rules import inbox as entries
from arkret_client.rules.ids import notification_id
from arkret_client.rules.inbox import ENTRY_PREFIX
from arkret_client.station import ArkretError
from arkret_client.timeline import Commit

LARGEST_PAGE = 100


class Inbox:
    def __init__(self, cursors: Cursors, data: AccountData, clock: Callable[[], int]) -> None:
        self.cursors = cursors
        self.data = data
        self.clock = clock
        self.keys = cursors.keys
        self.timeline = cursors.timeline
        self.rows: dict[str, Json] = {}
        self.filters = Filters(data)

    def take(self, item: Json) -> None:
        if item["action"] == "upsert":
            self.rows[item["id"]] = item["data"]
        else:
            self.rows.pop(item["id"], None)

    def is_worthy(self, message: Commit) -> bool:
        event = message.event
        return (
            event["actor_id"] != self.keys.actor_id
            and not self.filters.is_blocked(event["actor_id"])
            and not self.filters.is_muted(event["payload"]["strand_id"])
            and not self.timeline.is_redacted(event["event_id"])
        )

    def unread_count(self, key: bytes) -> int:
        messages = (each for each in self.timeline.messages() if self.cursors.key_of(each) == key)
        return sum(self.is_worthy(message) and not self.cursors.is_read(message) for message in messages)

    def kind(self, message: Commit, row: Json) -> str:
        me, parent = self.keys.actor_id, self.timeline.parent_of(message)
        mentions = message.event["payload"]["content"].get("mentions", ())
        if any(mention.get("subject_account_id") == me["account_id"] for mention in mentions):
            return "mention"
        return "reply" if parent and parent.event["actor_id"] == me else "message"

    def source_of(self, row: Json) -> Commit | None:
        source = self.timeline.message(row["source_event_id"])
        return source if source and self.is_worthy(source) else None

    def is_named_rightly(self, name: str, source: Commit, kind: str) -> bool:
        event = source.event
        return name == notification_id(
            self.keys.actor_id["account_id"], event["realm_id"], event["event_id"], kind
        )

    def notifications(self) -> list[Json]:
        return [
            self.notification(name, source, kind)
            for name, row in self.rows.items()
            if (source := self.source_of(row))
            and self.is_named_rightly(name, source, kind := self.kind(source, row))
        ]

    def notification(self, name: str, source: Commit, kind: str) -> Json:
        event, payload = source.event, source.event["payload"]
        return {
            "id": name,
            "schema": "ak.schema.notification.v1",
            "actor_id": self.keys.actor_id,
            "realm_id": event["realm_id"],
            "source_event_id": event["event_id"],
            "strand_id": payload["strand_id"],
            "track_name": payload["track_name"],
            "notification_kind": kind,
            "priority": "normal",
            "state": self.disposition(name) or ("read" if self.cursors.is_read(source) else "unread"),
            "created_at": event["created_at"],
            "preview": {"text": payload["content"]["body"]},
        }

    def disposition(self, name: str) -> str:
        entry = self.data.values.get(ENTRY_PREFIX + name, {})
        return str(entry["state"]) if entries.is_entry(ENTRY_PREFIX + name, entry) else ""

    async def dispose(self, id: str, state: str) -> None:
        mine = {
            "notification_id": id,
            "state": state,
            "updated_hlc": self.keys.next_hlc(self.clock()),
            "origin_device_id": self.keys.device_id,
        }
        if not entries.is_entry(ENTRY_PREFIX + id, mine):
            raise ArkretError("param_invalid", "only a notification can be archived or dismissed")
        await self.data.update(ENTRY_PREFIX + id, lambda stored: self.later(stored, mine))

    def later(self, stored: Json, mine: Json) -> Json:
        return entries.merge(ENTRY_PREFIX + mine["notification_id"], stored, mine)

    def query(self, state: str = "", cursor: str = "0", limit: int = LARGEST_PAGE) -> Json:
        everything, start, limit = self.notifications(), int(cursor), min(limit, LARGEST_PAGE)
        matching = [each for each in everything if state in ("", each["state"])]
        return {
            "notifications": matching[start : start + limit],
            "next_cursor": str(start + limit) if start + limit < len(matching) else None,
            "limit": limit,
            "counts": {"unread": sum(each["state"] == "unread" for each in everything)},
            "checkpoints": self.checkpoints(),
        }

    def checkpoints(self) -> Json:
        return {
            "read_cursor": digest_id("cursor", canonical({"markers": list(self.cursors.markers.values())})),
            "notification_rule": self.filters.revision(),
            "source_event": next(reversed(self.timeline.commits), None),
        }
