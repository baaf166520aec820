"""Starting cases before their turn, so that their waits overlap. Results still come in order."""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine, Sequence

from readproof.catalogue.model import CaseInstance
from readproof.engine.results import Result


class Lookahead:
    def __init__(
        self,
        instances: Sequence[CaseInstance],
        run: Callable[[CaseInstance], Coroutine[None, None, Result]],
        at_once: int,
        is_exclusive: Callable[[CaseInstance], bool] = lambda _: False,
    ) -> None:
        """Only `instances` start early, and never while an exclusive case runs."""
        self._at_once = at_once
        self._is_exclusive = is_exclusive
        self._run = run
        self._waiting = deque(each for each in instances if not is_exclusive(each))
        self._started: dict[str, asyncio.Task[Result]] = {}
        self._phase = ""
        """The phase whose cases may start. It is empty while none may."""

    async def reach(self, instance: CaseInstance) -> Result | None:
        """The run's result, or None if the caller is to run it now."""
        if self._is_exclusive(instance):
            await self._finish_phase(instance.case.phase)
            return None
        self._phase = instance.case.phase
        self._start_more()
        if instance.id not in self._started and instance in self._waiting:
            self._waiting.remove(instance)
        if task := self._started.get(instance.id):
            await task
            return self._started.pop(instance.id).result()
        return None

    async def cancel(self) -> None:
        self._phase = ""
        for task in self._started.values():
            task.cancel()
        await asyncio.gather(*self._started.values(), return_exceptions=True)

    async def _finish_phase(self, phase: str) -> None:
        """Pausing once for all its exclusive cases is quicker than pausing for each."""
        self._phase = phase
        self._start_more()
        while running := self._running():
            done, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
            if any(task.result().status.fails_the_run for task in done):
                self._phase = ""  # The run may be about to stop.
        self._phase = ""

    def _running(self) -> list[asyncio.Task[Result]]:
        return [task for task in self._started.values() if not task.done()]

    def _start_more(self, _: object = None) -> None:
        for _ in range(self._at_once - len(self._running())):
            if not self._waiting or self._waiting[0].case.phase != self._phase:
                return
            instance = self._waiting.popleft()
            self._started[instance.id] = asyncio.create_task(self._run(instance))
            self._started[instance.id].add_done_callback(self._start_more)
