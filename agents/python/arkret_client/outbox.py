"""Debouncing: the newest item of each key waits for its window, or for a flush, and then for any back-off."""

from collections.abc import Awaitable, Callable, Hashable

from arkret_client.formats import Json
from arkret_client.station import ArkretError

WINDOW_MS = 1000
_WORTH_RETRYING = ("rate_limited", "temporarily_unavailable")


class Outbox:
    def __init__(self, clock: Callable[[], int], send: Callable[[Json], Awaitable[None]]) -> None:
        self.clock = clock
        self.send = send
        self.pending: dict[Hashable, Json] = {}
        self.due: dict[Hashable, int] = {}
        self.paused_until = 0

    def put(self, key: Hashable, item: Json) -> None:
        self.pending[key] = item
        self.due.setdefault(key, self.clock() + WINDOW_MS)

    async def flush(self) -> None:
        self.due = dict.fromkeys(self.due, 0)
        await self.tick()

    async def tick(self) -> None:
        for key in list(self.pending):
            if key in self.due and max(self.due[key], self.paused_until) <= self.clock():
                del self.due[key]
                item = self.pending.pop(key)
                try:
                    await self.send(item)
                except ArkretError as error:
                    if error.code in _WORTH_RETRYING:
                        self.back_off(key, item, error)

    def back_off(self, key: Hashable, item: Json, error: ArkretError) -> None:
        self.pending.setdefault(key, item)
        self.due[key], self.paused_until = 0, self.clock() + error.retry_after_ms
