"""The client: its two streams, and what the user's reading sets off."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from arkret_client.account_data import AccountData
from arkret_client.connection import Connection
from arkret_client.cursors import Cursors
from arkret_client.formats import Json
from arkret_client.inbox import Inbox
from arkret_client.indicators import Indicators
from arkret_client.keys import Keys
from arkret_client.policy import REVISIONS
from arkret_client.preferences import Preferences
from arkret_client.receipts import Receipts
from arkret_client.station import ArkretError, Station
from arkret_client.timeline import Commit, Timeline


class Client:
    def __init__(
        self, url: str, keys: Keys, clock: Callable[[], int], folder: Path, policy_kind: str
    ) -> None:
        """`clock` gives Unix milliseconds. Nothing is sent by a timer: call `tick` as time passes."""
        self.keys = keys
        self.station = Station(url, keys.access_token)
        self.connection = Connection(self.station, self.take_catch_up, self.take)
        self.timeline = Timeline(keys)
        self.data = AccountData(self.station, keys, clock)
        self.policies = REVISIONS[policy_kind](self.timeline)
        self.preferences = Preferences(self.data, self.policies)
        self.cursors = Cursors(self.station, keys, self.timeline, clock)
        self.receipts = Receipts(self.station, keys, self.preferences, clock, folder)
        self.indicators = Indicators(keys, self.preferences, clock)
        self.inbox = Inbox(self.cursors, self.data, clock)
        self.on_heartbeat: list[Callable[[Json], Awaitable[None]]] = []

    async def connect(self) -> None:
        await self.connection.open()

    async def disconnect(self) -> None:
        self.connection.close()

    async def close(self) -> None:
        await self.disconnect()
        await self.station.http.close()

    async def take_catch_up(self, frames: list[Json]) -> None:
        """A catch-up is the whole state, so what it lacks is gone."""
        self.timeline.commits.clear()
        self.timeline.policy_rows.clear()
        self.inbox.rows.clear()
        await self.take_deltas(frames)

    async def take(self, frame: Json) -> None:
        match frame["kind"]:
            case "delta":
                await self.take_deltas([frame])
            case "signal":
                with suppress(AttributeError, LookupError, TypeError, ValueError):  # It is malformed.
                    self.indicators.take(frame["envelope"])
            case "heartbeat":
                for handler in self.on_heartbeat:
                    await handler(frame)

    async def take_deltas(self, deltas: list[Json]) -> None:
        """Commits come first, since a cursor may name one that is on a later page."""
        for delta in deltas:
            for realm_id, entry in delta.get("realms", {}).items():
                self.timeline.take_realm(realm_id, entry)
        for delta in deltas:
            self.take_delta(delta)
        self.indicators.withdraw()
        for delta in deltas:
            if token := delta.get("to_device", {}).get("acknowledgement_token"):
                with suppress(ArkretError):  # The Station then sends the messages again, which does no harm.
                    await self.station.call("device_messages.command.ack", {"acknowledgement_token": token})

    def take_delta(self, delta: Json) -> None:
        """The Station's unread counts are passed over: it cannot apply the user's rules."""
        for removal in delta.get("realm_list_changes", {}).get("removals", ()):
            self.timeline.leave(removal["realm_id"])
        for delivery in delta.get("to_device", {}).get("deliveries", ()):
            if (message := delivery.get("device_message", {})).get("kind") == "ak.read_cursor.update":
                self.cursors.take(message.get("content"))
        for event in delta.get("account_data", {}).get("events", ()):
            self.data.take_event(event)
        for item in delta.get("notifications", {}).get("items", ()):
            self.inbox.take(item)

    def enter(self, strand_id: str) -> Json:
        """Returns the policy, for the application to show."""
        policy = self.policies.effective(strand_id)
        track = [each for each in self.timeline.messages() if self.is_on_track(each, strand_id)]
        if track and policy["disclosure"] == "required":
            self.receipts.queue(track[-1])
        return policy

    def is_on_track(self, message: Commit, strand_id: str) -> bool:
        return bool(self.timeline.read_scope(message, "ref")["ref"] == strand_id)

    async def view(self, event_id: str) -> None:
        """The user has scrolled to a message."""
        if not self.cursors.is_read(message := self.timeline.commits[event_id]):
            self.cursors.advance(message)
            self.receipts.queue(message)

    async def mark_read(self, event_id: str) -> None:
        await self.view(event_id)
        await self.flush()

    async def leave(self, strand_id: str) -> None:
        await self.flush()

    async def flush(self) -> None:
        await self.cursors.outbox.flush()
        await self.receipts.outbox.flush()

    async def tick(self) -> None:
        await self.cursors.outbox.tick()
        await self.receipts.outbox.tick()

    def read_state(self, realm_id: str, read_scope: Json) -> Json:
        key = self.cursors.key(realm_id, read_scope)
        marker = self.cursors.markers.get(key)
        return {
            "event_id": marker["position"]["event_id"] if marker else None,
            "target": self.cursors.target(marker) if marker else None,
            "unread": self.inbox.unread_count(key),
        }
