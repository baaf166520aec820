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
        logging.debug("queueing %s for %d handlers", event, len(self.handlers[event]))
        self._queue.put_nowait((event, data, still_valid))

    async def drain(self) -> None:
        """Returns once the handlers have had every event so far."""
        await self._queue.join()

    def close(self) -> None:
        self._worker.cancel()

    async def _work(self) -> None:
        while True:
            await self.dispatch(*await self._queue.get())
            self._queue.task_done()

    async def dispatch(self, event: str, data: Any, still_valid: StillValid) -> None:
        for handler in list(self.handlers[event]):
            # While a handler runs, the identity may change and the next one may unsubscribe.
            if still_valid() and handler in self.handlers[event]:
                await self.run_handler(handler, event, data)

    async def run_handler(self, handler: Handler, event: str, data: Any) -> None:
        try:
            await handler(copy.deepcopy(data))
        except Exception as error:
            logging.warning("a handler of %s failed: %s", event, error)
