"""Handing events to the application: one at a time, in order."""

import asyncio
import copy
import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable
from typing import Any

Handler = Callable[[Any], Awaitable[None]]
StillValid = Callable[[], bool]


class Dispatcher:
    def __init__(self) -> None:
        self.handlers: defaultdict[str, list[Handler]] = defaultdict(list)
        self._queue: asyncio.Queue[tuple[str, Any, StillValid]] = asyncio.Queue()
        self._worker = asyncio.create_task(self._work())

    def subscribe(self, event: str, handler: Handler) -> Callable[[], None]:
        self.handlers[event].append(handler)
        return lambda: self.handlers[event].remove(handler)

    def emit(self, event: str, data: Any, still_valid: StillValid) -> None:
        self._queue.put_nowait((event, data, still_valid))

    def close(self) -> None:
        self._worker.cancel()

    async def _work(self) -> None:
        while True:
            await self.dispatch(*await self._queue.get())

    async def dispatch(self, event: str, data: Any, still_valid: StillValid) -> None:
        for handler in list(self.handlers[event]):
            # The identity may change while the event is queued, and while any handler runs.
            if still_valid():
                await self.run_handler(handler, event, data)

    async def run_handler(self, handler: Handler, event: str, data: Any) -> None:
        try:
            await handler(copy.deepcopy(data))
        except Exception as error:
            logging.warning("a handler of %s failed: %s", event, error)
