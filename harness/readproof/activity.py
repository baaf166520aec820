"""One wake-up signal for everything that a waiting step may care about."""

import asyncio
import time
from collections.abc import Callable


class ActivitySignal:
    """It is notified whenever a frame, a reply or an event arrives, and waiters then look again."""

    def __init__(self) -> None:
        self._last_notified = 0.0
        self._waiters: dict[asyncio.Future[bool], Callable[[], object]] = {}

    def notify(self) -> None:
        self._last_notified = time.monotonic()
        for waiter, is_wanted in self._waiters.items():
            if is_wanted():
                _wake(waiter, True)

    async def next(self, seconds: float, is_wanted: Callable[[], object] = lambda: True) -> bool:
        """Wait up to `seconds` for activity after which `is_wanted` holds. False if there was none at all."""
        loop, started = asyncio.get_running_loop(), time.monotonic()
        waiter: asyncio.Future[bool] = loop.create_future()
        self._waiters[waiter] = is_wanted
        timer = loop.call_later(seconds, _wake, waiter, False)
        try:
            return await waiter or self._last_notified > started
        finally:
            timer.cancel()
            del self._waiters[waiter]


def _wake(waiter: asyncio.Future[bool], was_notified: bool) -> None:
    if not waiter.done():
        waiter.set_result(was_notified)
