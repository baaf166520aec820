"""The client's two streams, which are opened again whenever either ends."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, suppress

from arkret_client.formats import Json
from arkret_client.station import ArkretError, Station

FIRST_DELAY_SECONDS, LONGEST_DELAY_SECONDS = 0.01, 0.5


class Connection:
    def __init__(
        self,
        station: Station,
        take_catch_up: Callable[[list[Json]], Awaitable[None]],
        take: Callable[[Json], Awaitable[None]],
    ) -> None:
        self.station = station
        self.take_catch_up = take_catch_up
        self.take = take
        self._task: asyncio.Task[None] | None = None

    async def open(self) -> None:
        """Returns once it has caught up, or raises if this first attempt fails."""
        opened = asyncio.Event()
        self._task = asyncio.create_task(self.stay_open(opened))
        waiting = asyncio.create_task(opened.wait())
        await asyncio.wait([self._task, waiting], return_when=asyncio.FIRST_COMPLETED)
        if waiting.cancel():
            await self._task

    def close(self) -> None:
        if self._task:
            self._task.cancel()

    async def stay_open(self, opened: asyncio.Event) -> None:
        await self.session(opened)
        delay = FIRST_DELAY_SECONDS
        while True:
            await asyncio.sleep(delay)
            delay = min(delay * 2, LONGEST_DELAY_SECONDS)
            with suppress(ArkretError):
                await self.session(opened)
                delay = FIRST_DELAY_SECONDS

    async def session(self, opened: asyncio.Event) -> None:
        await self.station.confirm()
        async with AsyncExitStack() as stack:
            subscribe = self.station.subscribe
            account = await stack.enter_async_context(subscribe("account.stream.subscribe", catchup="true"))
            await self.catch_up(account)
            signals = await stack.enter_async_context(subscribe("signal.stream.subscribe"))
            opened.set()
            listeners = [asyncio.create_task(self.listen(stream)) for stream in (account, signals)]
            for listener in listeners:
                stack.callback(listener.cancel)
            await asyncio.wait(listeners, return_when=asyncio.FIRST_COMPLETED)

    async def catch_up(self, account: AsyncIterator[Json]) -> None:
        """Nothing of a catch-up is used until all of it has come. A long baseline outlasts its round."""
        frames: list[Json] = []
        awaited = {"catchup_complete", "account_data_events", "notifications"}
        async for frame in account:
            frames += [frame] if frame["kind"] == "delta" else []
            awaited -= {frame["kind"], *frame.get("baseline", {}).get("completed_channels", ())}
            if not awaited:
                return await self.take_catch_up(frames)
        raise ArkretError("temporarily_unavailable", "the catch-up was cut short")

    async def listen(self, stream: AsyncIterator[Json]) -> None:
        async for frame in stream:
            await self.take(frame)
