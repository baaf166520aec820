"""The private read cursors: merging them, and writing this device's advances."""

from collections.abc import Callable

from arkret_client.formats import Json, canonical
from arkret_client.keys import Keys
from arkret_client.outbox import Outbox
from arkret_client.rules.cursor_merge import Position
from arkret_client.rules.hlc import is_hlc
from arkret_client.station import Station
from arkret_client.timeline import Commit, Timeline


class Cursors:
    def __init__(self, station: Station, keys: Keys, timeline: Timeline, clock: Callable[[], int]) -> None:
        self.station = station
        self.keys = keys
        self.timeline = timeline
        self.clock = clock
        self.outbox = Outbox(clock, self.submit)
        self.markers: dict[bytes, Json] = {}
        self.last_located: dict[bytes, Commit] = {}
        """Unread counts start here, so that a cursor whose target is missing does not bring them back."""

    def key(self, realm_id: str, read_scope: Json) -> bytes:
        return canonical({"realm_id": realm_id, "read_scope": read_scope})

    def key_of(self, message: Commit) -> bytes:
        return self.key(message.event["realm_id"], self.timeline.read_scope(message, "container_ref"))

    def locate(self, marker: Json) -> Commit | None:
        return self.timeline.commits.get(marker["position"]["event_id"])

    def take(self, update: object) -> None:
        """An update that is malformed, or another actor's, is passed over."""
        match update:
            case {
                "actor_id": self.keys.actor_id,
                "device_id": str(),
                "realm_id": str(),
                "read_scope": {"kind": str()},
                "position": {"event_id": str(), "hlc": hlc},
            } if is_hlc(hlc) and isinstance(update, dict):
                self.merge(update)

    def merge(self, marker: Json) -> None:
        key = self.key(marker["realm_id"], marker["read_scope"])
        if key not in self.markers or self.beats(marker, self.markers[key]):
            self.markers[key] = marker
            if target := self.locate(marker):
                self.last_located[key] = target

    def beats(self, marker: Json, standing: Json) -> bool:
        new, old = self.locate(marker), self.locate(standing)
        if old and not new:  # The Station had the coordinates that this device lacks.
            return True
        return self.position(marker).beats(self.position(standing))

    def position(self, marker: Json) -> Position:
        target = self.locate(marker)
        stream, number = (target.stream, target.position) if target else ("", 0)
        return Position(stream, number, marker["position"]["hlc"], marker["device_id"])

    def is_read(self, message: Commit) -> bool:
        key = self.key_of(message)
        reached = (key in self.markers and self.locate(self.markers[key])) or self.last_located.get(key)
        return bool(reached and (reached.id == message.id or reached.is_after(message)))

    def target(self, marker: Json) -> str:
        if not ((target := self.locate(marker)) and target.event):
            return "target_missing"
        return "redacted" if self.timeline.is_redacted(marker["position"]["event_id"]) else "visible"

    def advance(self, message: Commit) -> None:
        """The event is signed now, so that a retry sends the same bytes."""
        cursor = self.cursor_at(message)
        self.merge(cursor)
        self.outbox.put(self.key_of(message), self.signed_event(cursor))

    def cursor_at(self, message: Commit) -> Json:
        return {
            "schema": "ak.schema.read_cursor.v1",
            "actor_id": self.keys.actor_id,
            "device_id": self.keys.device_id,
            "realm_id": message.event["realm_id"],
            "read_scope": self.timeline.read_scope(message, "container_ref"),
            "position": {"event_id": message.event["event_id"], "hlc": self.keys.next_hlc(self.clock())},
        }

    def signed_event(self, cursor: Json) -> Json:
        return self.keys.signed_event("ak.read_cursor.advance", cursor["realm_id"], cursor, self.clock())

    async def submit(self, event: Json) -> None:
        self.merge(
            await self.station.call("read_cursor.command.advance", {"advance_event": {"event": event}})
        )
