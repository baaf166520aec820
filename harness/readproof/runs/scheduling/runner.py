"""Running lists of cases: the scheduler's decisions, carried out in the lanes."""

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from readproof.agents.specs import AgentSpec
from readproof.agents.tcp import TcpLauncher
from readproof.catalogue.model import CaseInstance
from readproof.engine.results import Result
from readproof.engine.server import Isolation
from readproof.profiles import server_under_test
from readproof.runs.outcome.causes import is_noteworthy
from readproof.runs.scheduling.job import Job, announce
from readproof.runs.scheduling.lanes import Host, Lanes
from readproof.runs.scheduling.scheduler import Obstacles, Scheduler
from readproof.runs.scheduling.width import TICK_SECONDS, Width
from readproof.runs.scheduling.worker import Attempt

_MOST_UNSAVED = 16
_SERVER_CASES_AT_ONCE = 16
"""A case with no SDK mostly waits for the quiet periods of a user's server, and needs no process."""
_MOST_LISTENING_DEVICES = 500
"""Each holds a socket of the user's server, which may have only 1,024."""

Taker = Callable[[Attempt], None]


@dataclass
class _Batch:
    """The state of one call of `Runner.run`."""

    scheduler: Scheduler
    take: Taker
    hold: Taker | None
    running: dict[asyncio.Task[Attempt | None], tuple[int, int]] = field(default_factory=dict)
    """The turn and the lane of each case that is under way."""
    listening: dict[asyncio.Task[Attempt], int] = field(default_factory=dict)
    """The turn of each case that has left its lane, and still listens for late events."""
    attempts: dict[int, Attempt] = field(default_factory=dict)
    """Those that have ended and are not yet settled, by turn."""
    doubted: dict[int, tuple[int, list[str]]] = field(default_factory=dict)
    """The turns to examine once nothing runs, with the lane and the agents in doubt."""
    unsaved: set[int] = field(default_factory=set)
    """The finished turns that neither `take` nor `hold` has heard of."""


class Runner:
    def __init__(
        self,
        job: Job,
        specs: Mapping[str, AgentSpec],
        hosts: Sequence[Host],
        loop: asyncio.Runner,
        reused: Iterable[Result] = (),
        overlaps: bool = True,
    ) -> None:
        """Without `overlaps`, each worker runs one case at a time."""
        self._job = job
        self._loop = loop
        self._server = server_under_test(job.deployment, job.timeout_scale) if job.deployment else None
        self._obstacles = Obstacles(reused, self._server.name if self._server else "")
        self._lanes = Lanes(hosts, _limits(specs, len(hosts)), announce)
        self._width = Width(len(hosts))
        # Where agents reach the servers by name, a worker has only one port 443 to offer.
        is_by_name = job.environment.by_name or job.environment.docker_run
        self._fixed_width = 0 if overlaps and not is_by_name else len(hosts)

    def run(
        self,
        instances: Sequence[CaseInstance],
        take: Taker,
        keep_going: bool = True,
        hold: Taker | None = None,
    ) -> Result | None:
        """Gives `take` one attempt for each instance, and returns the failure that stopped it, if any.

        It can be called again: the workers and their agents stay up, and so does what earlier results rule
        out. `hold` hears of results that wait for a slower case before them. An interrupt cancels the running
        cases, waits for their clean-up, and raises `KeyboardInterrupt`.
        """
        scheduler = Scheduler(instances, self._obstacles, keep_going, self._isolation_of)
        self._width.expect(len(instances))
        self._loop.run(self._run(_Batch(scheduler, take, hold)))
        return scheduler.stopped_by

    def _isolation_of(self, instance: CaseInstance) -> Isolation:
        return self._server.isolation_of(instance.case) if self._server else Isolation.SHARED

    async def _run(self, batch: _Batch) -> None:
        scheduler = batch.scheduler
        try:
            while True:
                for turn, result in scheduler.settle():
                    attempt = batch.attempts.pop(turn, None)
                    if not attempt or attempt.result is not result:
                        attempt = Attempt(scheduler.order[turn], result)
                    batch.take(self._completed(attempt))
                if scheduler.is_over:
                    return
                if batch.doubted and not batch.running:
                    await self._examine(batch, min(batch.doubted))
                else:
                    self._width.adjust(not batch.doubted and self._start_cases(batch))
                    await self._collect(batch)
        finally:
            for task in (*batch.running, *batch.listening):
                task.cancel()
            await asyncio.gather(*batch.running, *batch.listening, return_exceptions=True)

    def _start_cases(self, batch: _Batch) -> bool:
        """Starts all that can start. True if a greater width would have let one more."""
        listeners = (batch.scheduler.order[turn].case for turn in batch.listening.values())
        if sum(len(case.devices) for case in listeners) >= _MOST_LISTENING_DEVICES:
            return False
        while (turn := batch.scheduler.next_turn()) is not None:
            instance = batch.scheduler.order[turn]
            lane = self._lanes.free_lane(instance, [lane for _, lane in batch.running.values()])
            width = _SERVER_CASES_AT_ONCE if self._server and not instance.sdks else self._width.cases
            if lane is None or lane >= (self._fixed_width or width):
                return lane is not None
            batch.scheduler.start()
            batch.running[asyncio.create_task(self._lanes.attempt(lane, instance))] = turn, lane
        return False

    async def _collect(self, batch: _Batch) -> None:
        """Waits for a case to end, or for a tick."""
        tasks = (*batch.running, *batch.listening)
        done, _ = await asyncio.wait(tasks, timeout=TICK_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        for heard in [task for task in batch.listening if task in done]:
            self._end(batch, batch.listening.pop(heard), 0, heard.result())
        for task in [task for task in batch.running if task in done]:
            turn, lane = batch.running.pop(task)
            if (attempt := task.result()) is None:
                batch.scheduler.put_back(turn)
            elif names := self._lanes.doubted_agents(batch.scheduler.order[turn], attempt.result):
                batch.attempts[turn], batch.doubted[turn] = attempt, (lane, names)
            else:
                self._end(batch, turn, lane, attempt)
        batch.unsaved &= batch.attempts.keys()
        if batch.hold and (not done or len(batch.unsaved) > _MOST_UNSAVED):
            while batch.unsaved:
                batch.hold(self._completed(batch.attempts[batch.unsaved.pop()]))

    def _end(self, batch: _Batch, turn: int, lane: int, attempt: Attempt) -> None:
        """A result that late events may still change is neither reported nor saved."""
        if attempt.listener:
            batch.scheduler.listen(turn)
            batch.listening[asyncio.create_task(self._lanes.hear_out(lane, attempt))] = turn
        else:
            batch.attempts[turn] = attempt
            batch.scheduler.finish(turn, attempt.result)
            batch.unsaved.add(turn)

    async def _examine(self, batch: _Batch, turn: int) -> None:
        lane, names = batch.doubted.pop(turn)
        if not batch.scheduler.is_wanted(turn):
            batch.scheduler.put_back(turn)
            return
        attempt = await self._lanes.examine(first := batch.attempts[turn], names)
        self._end(batch, turn, lane if attempt is first else 0, attempt)

    def _completed(self, attempt: Attempt) -> Attempt:
        """Adds the server's name, and the flags for running the case again."""
        result = replace(attempt.result, server=self._server.name) if self._server else attempt.result
        if is_noteworthy(result):
            result = replace(result, server_flags=self._job.server_flags, run_flags=self._job.run_flags)
        return replace(attempt, result=result)


def _limits(specs: Mapping[str, AgentSpec], workers: int) -> dict[str, int]:
    """An agent that can run twice may run once in each worker. So may one that somebody else started."""
    limits = {name: workers for name, spec in specs.items() if isinstance(spec.launcher, TcpLauncher)}
    declared = {name: spec.processes for name, spec in specs.items() if spec.processes}
    return limits | {name: 1 if count == 1 else max(count, workers) for name, count in declared.items()}
