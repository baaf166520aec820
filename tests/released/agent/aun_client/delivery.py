"""Fetching and acknowledging messages. Read state never touches these cursors."""

import asyncio
from collections.abc import Callable
from typing import Any

from aun_client.connection import Connection, Json


class Delivery:
    def __init__(self, emit: Callable[[str, Json], None]) -> None:
        self.cursors: dict[str, int] = {}
        self._emit = emit
        self._one_at_a_time = asyncio.Lock()

    async def fetch_backlog(self, connection: Connection) -> None:
        for peer in (await connection.call("message.peers", {"filter": "pending"}))["peers"]:
            await self.fetch_from_peer(connection, peer["sender_aid"])

    async def fetch_from_peer(self, connection: Connection, sender: str) -> None:
        source = {"cursor_scope": "peer", "sender_aid": sender}
        await self._fetch(connection, "message", sender, source, "message.received", {})

    async def fetch_from_group(self, connection: Connection, group_id: str) -> None:
        source = {"group_id": group_id}
        await self._fetch(connection, "group", group_id, source, "group.message_created", source)

    async def _fetch(
        self, connection: Connection, service: str, name: str, source: Json, event: str, extra: Json
    ) -> None:
        async with self._one_at_a_time:
            page: Json = {"has_more": True}
            while page["has_more"]:
                page = await connection.call(
                    f"{service}.v2.pull", {**source, "after_seq": self.cursors.get(name, 0)}
                )
                self.cursors[name] = page["next_after_seq"]
                for message in messages_in(page):
                    self._emit(event, {**message, **extra})
                if page["messages"]:
                    await connection.call(f"{service}.v2.ack", {**source, "up_to_seq": self.cursors[name]})


def messages_in(page: Any) -> list[Json]:
    """An encrypted message, which this client cannot open, has no payload."""
    return [
        {
            "message_id": row["message_id"],
            "seq": row["seq"],
            "from": row["from_aid"],
            "payload": row.get("legacy_v1", {}).get("payload"),
        }
        for row in page["messages"]
    ]
