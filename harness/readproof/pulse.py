"""One wake-up signal for everything that a waiting step may care about."""

import asyncio


class Pulse:
    """Beats whenever a frame, a reply or an event arrives. Waiters then look again for what they need."""

    def __init__(self) -> None:
        self.beats = 0
        self._waiters: list[asyncio.Future[bool]] = []

    def beat(self) -> None:
        self.beats += 1
        waiters, self._waiters = self._waiters, []
        for waiter in waiters:
            _wake(waiter, True)

    async def next(self, seconds: float) -> bool:
        """Wait for the next beat; false if none came in time."""
        loop = asyncio.get_running_loop()
        waiter: asyncio.Future[bool] = loop.create_future()
        self._waiters.append(waiter)
        timer = loop.call_later(seconds, _wake, waiter, False)
        try:
            return await waiter
        finally:
            timer.cancel()


def _wake(waiter: asyncio.Future[bool], beaten: bool) -> None:
    if not waiter.done():
        waiter.set_result(beaten)
