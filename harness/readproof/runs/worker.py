"""A worker runs cases, keeping its agents and listeners between them."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from readproof.activity import ActivitySignal
from readproof.agents.channel import Launcher
from readproof.agents.pool import MAX_ERRORS_IN_A_ROW, AgentPool
from readproof.agents.session import Session
from readproof.agents.started import StartedAgents
from readproof.catalogue.model import CaseInstance
from readproof.catalogue.requirements import requirements_of
from readproof.engine.case_runner import StepWatcher, unwatched
from readproof.engine.context import CaseSetup
from readproof.engine.hosting import Hosting
from readproof.engine.judging import broken
from readproof.engine.profile import ProfileStarter
from readproof.engine.results import Result, Status
from readproof.engine.server import ServerUnderTest
from readproof.runs.case_run import CaseRun
from readproof.runs.lane import Lane
from readproof.runs.lookahead import Lookahead

SERVER_CASES_AT_ONCE = 16
CASES_PER_LANE = 20
"""Fewer would not repay the start of another agent process."""


@dataclass(frozen=True)
class Settings:
    timeout_scale: float = 1.0
    hosting: Hosting = field(default_factory=Hosting)
    server: ServerUnderTest | None = None
    """A user's server, in place of the reference."""
    logs: Path | None = None
    keep_evidence: bool = False
    """Keep the wire trace and the agents' stderr of cases that pass, too."""
    excuse: Callable[[CaseInstance, Result], Result] = lambda _, result: result
    """Applies the known failures."""
    on_failure: Callable[[Result], Awaitable[None]] | None = None
    """Called while the failed case's servers and devices are still up."""
    before_case: Callable[[Session], Awaitable[None]] | None = None
    announce: Callable[[str], None] = lambda _: None
    """Shows what a long wait is for."""


class Worker:
    def __init__(
        self,
        launchers: Mapping[str, Launcher],
        start_profile: ProfileStarter,
        settings: Settings,
        started: StartedAgents | None = None,
    ) -> None:
        self._start_profile = start_profile
        self._settings = settings
        self._started = started or StartedAgents()
        self._runner, activity = self._started.runner, self._started.activity
        self._lanes = [Lane(activity, AgentPool(launchers, activity, settings.timeout_scale, settings.logs))]
        self._free_lanes: asyncio.Queue[Lane] = asyncio.Queue()
        self._starting = asyncio.Lock()
        self._lookahead: Lookahead | None = None
        self._server_errors_in_a_row = 0

    def start_agents(self, names: Collection[str]) -> None:
        self._runner.run(self._lanes[0].pool.start_ahead(names, self._started))

    def expect(self, instances: Sequence[CaseInstance], processes: int = 1) -> None:
        """Name the coming runs, so that some can start early. Each agent may have this many processes."""
        settings, first = self._settings, self._lanes[0]
        lanes = min(processes, len(instances) // CASES_PER_LANE)
        if settings.on_failure or settings.keep_evidence:
            return
        if server := settings.server:
            # These mostly wait for quiet periods, and each has its own accounts and connections.
            self._lookahead = Lookahead(
                [each for each in instances if not each.sdks],
                lambda each: self._timed(first, each, unwatched, settings.timeout_scale),
                SERVER_CASES_AT_ONCE,
                lambda each: server.is_disturbed_by(each.case),
            )
        elif lanes > 1 and settings.hosting == Hosting():
            self._lanes += [first.sibling() for _ in range(lanes - 1)]
            for lane in self._lanes:
                self._free_lanes.put_nowait(lane)
            self._lookahead = Lookahead(instances, self._in_free_lane, lanes)

    def run(self, instance: CaseInstance, watch: StepWatcher = unwatched, timeout_scale: float = 0) -> Result:
        server = self._settings.server
        if server and self._server_errors_in_a_row >= MAX_ERRORS_IN_A_ROW:
            reason = f"gave up on server {server.name} after {MAX_ERRORS_IN_A_ROW} errors in a row"
            return Result.of(instance, Status.NOT_RUN, reason)
        result = self._runner.run(
            self._in_turn(instance, watch, timeout_scale or self._settings.timeout_scale)
        )
        if server and result.status not in (Status.UNSUPPORTED, Status.NOT_RUN):
            is_broken = result.status is Status.ERROR and result.blamed == server.name
            self._server_errors_in_a_row = self._server_errors_in_a_row + 1 if is_broken else 0
        return result

    def close(self) -> None:
        with self._runner:
            self._runner.run(self._close())

    async def _close(self) -> None:
        if self._lookahead:
            await self._lookahead.cancel()
        await asyncio.gather(self._started.end_sessions(), *(lane.close() for lane in self._lanes))
        if ingress := self._settings.hosting.ingress:
            await ingress.close()
        if self._settings.server:
            await self._settings.server.close()

    async def _in_turn(self, instance: CaseInstance, watch: StepWatcher, scale: float) -> Result:
        early = await self._lookahead.reach(instance) if self._lookahead else None
        if early or len(self._lanes) > 1:
            return early or await self._in_free_lane(instance)
        return await self._timed(self._lanes[0], instance, watch, scale)

    async def _in_free_lane(self, instance: CaseInstance) -> Result:
        lane = await self._free_lanes.get()
        try:
            return await self._timed(lane, instance, unwatched, self._settings.timeout_scale)
        finally:
            self._free_lanes.put_nowait(lane)

    async def _timed(self, lane: Lane, instance: CaseInstance, watch: StepWatcher, scale: float) -> Result:
        try:
            async with self._starting:
                if (name := instance.case.profile) not in lane.profiles:
                    lane.profiles[name] = await self._start_profile(name, self._settings.hosting)
        except Exception as error:
            return broken(instance, error)
        started = time.monotonic()
        result = await self._run(lane, instance, watch, scale)
        return replace(result, duration_ms=round((time.monotonic() - started) * 1000))

    async def _run(self, lane: Lane, instance: CaseInstance, watch: StepWatcher, scale: float) -> Result:
        if self._settings.server and (need := self._settings.server.unmet_need(instance.case)):
            return Result.of(instance, Status.UNSUPPORTED, need)
        for name in filter(lane.pool.has_given_up_on, instance.sdks):
            reason = f"gave up on agent {name} after {MAX_ERRORS_IN_A_ROW} errors in a row"
            return Result.of(instance, Status.NOT_RUN, reason)
        sessions: dict[str, Session] = {}
        try:
            for name in instance.sdks:
                sessions[name] = await lane.pool.session(name)
                sessions[name].log.begin_case()
                if self._settings.before_case:
                    await self._settings.before_case(sessions[name])
            if lacking := _lacking(instance, sessions):
                return self._settings.excuse(instance, Result.of(instance, Status.UNSUPPORTED, lacking))
            # Nothing that an agent does can concern a case without one, and such cases may run side by side.
            activity = lane.activity if sessions else ActivitySignal()
            setup = CaseSetup(
                instance, activity, scale, announce=self._settings.announce, traits=_shared_traits(sessions)
            )
            settings = self._settings
            run = CaseRun(
                settings.server.name if settings.server else "",
                settings.keep_evidence,
                settings.excuse,
                settings.on_failure,
            )
            result = await run.result(lane.profiles[instance.case.profile], setup, sessions, watch)
        except Exception as error:
            return broken(instance, error)
        await lane.pool.end_case(sessions.values())
        if result.status is not Status.PASSED or self._settings.keep_evidence:
            stderr = {name: tail for name, session in sessions.items() if (tail := session.log.tail())}
            result = replace(result, stderr=result.stderr | stderr)
        return replace(result, covers=_binding(instance, sessions))


def _lacking(instance: CaseInstance, sessions: Mapping[str, Session]) -> str:
    for name, session in sessions.items():
        if missing := [trait for trait in instance.case.requires if trait not in session.hello.traits]:
            return f"{name} does not have: {', '.join(missing)}"
    return ""


def _shared_traits(sessions: Mapping[str, Session]) -> frozenset[str]:
    traits = [frozenset(session.hello.traits) for session in sessions.values()]
    return frozenset.intersection(*traits) if traits else frozenset()


def _binding(instance: CaseInstance, sessions: Mapping[str, Session]) -> tuple[str, ...]:
    """The case's requirements, less those that bind only another kind of SDK."""
    traits = {trait for session in sessions.values() for trait in session.hello.traits}
    requirements = requirements_of(instance.case.profile)
    return tuple(name for name in instance.case.covers if not sessions or requirements[name].traits <= traits)
