"""Fetching and acknowledging messages. Read state never touches these cursors.

A notice is only a reason to pull, so a lost, repeated or early one cannot reorder or repeat a message.
"""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from aun_client.connection import AunError, Connection, Json

INTERNAL_ERROR = -32603
RETRY_SECONDS = (0.02, 0.1, 0.5, 2, 10)
RECALLS = ("message.recalled", "group.message_recalled")


@dataclass
class Cursor:
    """How far one peer's or one group's messages have come."""

    service: str
    source: Json
    fetched: int | None = None
    """None until the server has said how far this device acknowledged earlier."""
    acknowledged: int = 0
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Each source is fetched on its own, so that one that fails holds up no other."""


class Delivery:
    def __init__(self, emit: Callable[[str, Json], None], drain: Callable[[], Awaitable[None]]) -> None:
        self.peers: dict[str, Cursor] = {}
        self.groups: dict[str, Cursor] = {}
        self._recalled: set[str] = set()
        self._emit = emit
        self._drain = drain

    async def on_peer_notice(self, connection: Connection, notice: Json) -> None:
        """An unread hint may name no sender, and a new sender has no cursor yet."""
        if cursor := self.peers.get(sender_of(notice)):
            await self.fetch(connection, cursor)
        else:
            await self.fetch_from_peers(connection)

    async def fetch_from_peers(self, connection: Connection) -> None:
        cursors = []
        for peer in (await self.call(connection, "message.peers", {"filter": "pending"}))["peers"]:
            sender, start = peer["sender_aid"], peer.get("initial_after_seq", peer["server_ack_seq"])
            first = Cursor("message", {"cursor_scope": "peer", "sender_aid": sender}, start, start)
            cursors.append(self.peers.setdefault(sender, first))
        await asyncio.gather(*(self.fetch(connection, cursor) for cursor in cursors))

    async def fetch_from_groups(self, connection: Connection) -> None:
        groups = (await self.call(connection, "group.list_my", {"size": 200}))["items"]
        await asyncio.gather(*(self.fetch_from_group(connection, group) for group in groups))

    async def fetch_from_group(self, connection: Connection, group: Json) -> None:
        if isinstance(group_id := group.get("group_aid") or group.get("group_id"), str):
            first = Cursor("group", {"group_id": group_id})
            await self.fetch(connection, self.groups.setdefault(group_id, first))

    async def fetch(self, connection: Connection, cursor: Cursor) -> None:
        """What fails here is taken up by the next notice or the next connection."""
        async with cursor.turn:
            with contextlib.suppress(AunError):
                while await self._fetch_page(connection, cursor):
                    pass

    async def _fetch_page(self, connection: Connection, cursor: Cursor) -> bool:
        """Returns whether another page may follow."""
        after = cursor.fetched or 0
        page = await self.call(connection, f"{cursor.service}.v2.pull", {**cursor.source, "after_seq": after})
        if cursor.fetched is None:
            cursor.fetched = cursor.acknowledged = page.get("cursor", {}).get("current_seq", 0)
        for message in messages_in(page):
            if message["seq"] > cursor.fetched:
                cursor.fetched = message["seq"]
                self.announce(cursor, message)
        fetched = cursor.fetched = max(cursor.fetched, page.get("next_after_seq", 0))
        if fetched > cursor.acknowledged:
            await self._drain()  # A message that no handler has seen must stay on the server.
            await self.call(connection, f"{cursor.service}.v2.ack", {**cursor.source, "up_to_seq": fetched})
            cursor.acknowledged = fetched
        return fetched > after and self.has_more(page)

    def announce(self, cursor: Cursor, message: Json) -> None:
        """A recall leaves two tombstones, of which the application hears once."""
        payload, is_group = message["payload"], cursor.service == "group"
        origin = cursor.source if is_group else {}
        if not (isinstance(payload, dict) and payload.get("type") in RECALLS):
            self._emit("group.message_created" if is_group else "message.received", message | origin)
        elif (key := str([cursor.source, payload.get("message_ids")])) not in self._recalled:
            self._recalled.add(key)
            self._emit(payload["type"], payload | origin)

    def has_more(self, page: Json) -> bool:
        """A group's page need not say. Then only an empty one ends the backlog."""
        return bool(page.get("has_more", True))

    async def call(self, connection: Connection, method: str, params: Json) -> Any:
        """Tries again while the server fails, or says that its list of peers is not ready."""
        for delay in RETRY_SECONDS:
            try:
                if (result := await connection.call(method, params)).get("catalog_ready", True):
                    return result
            except AunError as error:
                if error.code != INTERNAL_ERROR:
                    raise
            await asyncio.sleep(delay)
        return await connection.call(method, params)


def sender_of(message: Json) -> str:
    return str(message.get("from_aid") or message.get("sender_aid") or message.get("from") or "")


def messages_in(page: Any) -> list[Json]:
    """An encrypted message, which this client cannot open, has no payload. A volatile one has no seq."""
    return [
        {
            "message_id": row["message_id"],
            "seq": row["seq"],
            "from": sender_of(row),
            "payload": (row.get("legacy_v1") or row).get("payload"),
        }
        for row in page["messages"]
        if row.get("seq")
    ]
