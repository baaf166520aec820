"""The client: its two streams, and what the user's reading sets off."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable

import aiohttp

from arkret_client.account_data import AccountData
from arkret_client.cursors import Cursors
from arkret_client.formats import Json
from arkret_client.inbox import Inbox
from arkret_client.indicators import Indicators
from arkret_client.keys import Keys
from arkret_client.policy import Policies
from arkret_client.preferences import Preferences
from arkret_client.receipts import Receipts
from arkret_client.station import Station
from arkret_client.timeline import Commit, Timeline


class Client:
    def __init__(self, url: str, keys: Keys, clock: Callable[[], int]) -> None:
        """`clock` gives Unix milliseconds. The client keeps no timer: call `tick` as time passes."""
        self.keys = keys
        self.station = Station(url, keys.access_token)
        self.timeline = Timeline(keys)
        self.data = AccountData(self.station, keys)
        self.policies = Policies(self.timeline)
        self.preferences = Preferences(self.data, self.policies)
        self.cursors = Cursors(self.station, keys, self.timeline, clock)
        self.receipts = Receipts(self.station, keys, self.preferences, clock)
        self.indicators = Indicators(keys, self.preferences, clock)
        self.inbox = Inbox(self.cursors, self.data, clock)
        self.on_heartbeat: list[Callable[[Json], Awaitable[None]]] = []
        self._listening: list[asyncio.Task[None]] = []

    async def connect(self) -> None:
        """Returns once it has caught up. A catch-up is the whole state, so what it lacks is gone."""
        account = await self.station.subscribe("account.stream.subscribe", {"catchup": "true"})
        self.timeline.commits.clear()
        self.inbox.rows.clear()
        while (frame := await anext(account))["kind"] != "catchup_complete":
            await self.take(frame)
        signals = await self.station.subscribe("signal.stream.subscribe", {})
        self._listening = [asyncio.create_task(self._listen(stream)) for stream in (account, signals)]

    async def disconnect(self) -> None:
        for task in self._listening:
            task.cancel()

    async def close(self) -> None:
        await self.disconnect()
        await self.station.http.close()

    async def _listen(self, stream: AsyncIterator[Json]) -> None:
        with contextlib.suppress(aiohttp.ClientError):
            async for frame in stream:
                await self.take(frame)

    async def take(self, frame: Json) -> None:
        match frame["kind"]:
            case "delta":
                self.take_delta(frame)
            case "signal":
                self.indicators.take(frame["envelope"])
            case "heartbeat":
                for handler in self.on_heartbeat:
                    await handler(frame)

    def take_delta(self, delta: Json) -> None:
        """The Station's unread counts are passed over: they may lag, and the client can derive its own."""
        for realm_id, realm in delta.get("realms", {}).items():
            for commit in realm.get("commits", ()):
                self.timeline.take(commit)
            if realm.get("left"):
                self.timeline.forget(realm_id)
        for message in delta.get("to_device", {}).get("messages", ()):
            if message["kind"] == "ak.read_cursor.update":
                self.cursors.merge(message["content"])
        for entry in delta.get("account_data", {}).get("events", ()):
            self.data.take(entry)
        for item in delta.get("notifications", {}).get("items", ()):
            self.inbox.take(item)
        self.inbox.rules = delta.get("notification_rules", self.inbox.rules)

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
