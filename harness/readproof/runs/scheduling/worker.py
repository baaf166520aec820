"""A worker runs cases in its lanes, which keep their agents and listeners between cases."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from readproof.activity import ActivitySignal
from readproof.agents.channel import Launcher
from readproof.agents.pool import AgentPool
from readproof.agents.protocol import AgentError
from readproof.agents.session import Session
from readproof.agents.started import StartedAgents
from readproof.catalogue.model import SWEPT_TAG, CaseInstance, Step
from readproof.catalogue.requirements import requirements_of
from readproof.engine.case_runner import StepWatcher, unwatched
from readproof.engine.context import CaseSetup
from readproof.engine.hosting import Hosting
from readproof.engine.judging import broken
from readproof.engine.profile import Profile, ProfileStarter
from readproof.engine.results import Result, Status
from readproof.engine.server import ServerUnderTest
from readproof.runs.case_run import CaseRun


@dataclass(frozen=True)
class Settings:
    timeout_scale: float = 1.0
    hosting: Hosting = field(default_factory=Hosting)
    server: ServerUnderTest | None = None
    """A user's server, in place of the reference."""
    logs: Path | None = None
    traces: Path | None = None
    """The report folder, which gets the histories of the cases that do not pass."""
    traces_all: bool = False
    sdk_log: bool = False
    keep_evidence: bool = False
    """Keep the times of steps, and the wire trace and the agents' stderr of cases that pass too."""
    excuse: Callable[[CaseInstance, Result], Result] = lambda _, result: result
    """Applies the known failures."""
    on_failure: Callable[[Result], Awaitable[None]] | None = None
    """Called while the failed case's servers and devices are still up."""
    before_case: Callable[[Session], Awaitable[None]] | None = None
    announce: Callable[[str], None] = lambda _: None
    """Shows what a long wait is for."""


@dataclass
class TimedStep:
    step: Step
    start: float
    stop: float = 0
    status: Status = Status.PASSED


@dataclass
class Attempt:
    """One running of a case. The scheduler decides whether its result is reported."""

    instance: CaseInstance
    result: Result
    steps: list[TimedStep] = field(default_factory=list)
    loaded: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The files that each agent's process had loaded by the end, as far as it tells."""
    unstarted: str = ""
    """The agent that could not be started, if that is why the case did not begin."""
    listener: str = ""
    """Set while late events may still change the result. `Worker.hear_out` finds the case by it."""


@dataclass(frozen=True)
class _Lane:
    """Serves one case at a time. Lanes share no process and no port."""

    pool: AgentPool
    profiles: dict[str, Profile] = field(default_factory=dict)


class Worker:
    def __init__(
        self,
        launchers: Mapping[str, Launcher],
        start_profile: ProfileStarter,
        settings: Settings,
        started: StartedAgents | None = None,
    ) -> None:
        self._launchers = launchers
        self._start_profile = start_profile
        self._settings = settings
        started = started or StartedAgents()
        self.loop = started.runner
        pool = AgentPool(launchers, started.activity, settings.timeout_scale, settings.logs)
        pool.take_over(started)
        self._lanes = {0: _Lane(pool)}
        self._listening: dict[str, asyncio.Task[Result | None]] = {}

    def run(self, instance: CaseInstance, timeout_scale: float = 0) -> Result:
        """Runs one case by itself, for a caller that has nothing to schedule."""
        attempt = self.loop.run(self.attempt(0, instance, timeout_scale))
        return (self.loop.run(self.hear_out(attempt)) if attempt.listener else attempt).result

    async def hear_out(self, attempt: Attempt) -> Attempt:
        """Waits until the case has stopped listening, and returns its final attempt."""
        first = attempt.result
        try:
            late = await self._listening.pop(attempt.listener)
        except Exception as error:
            late = broken(attempt.instance, error)
        if late:
            late = replace(late, covers=first.covers, duration_ms=first.duration_ms, stderr=first.stderr)
        return replace(attempt, result=late or first, listener="")

    async def attempt(self, number: int, instance: CaseInstance, timeout_scale: float = 0) -> Attempt:
        """Runs a case in the lane of this number, which must be free."""
        settings, attempt = self._settings, Attempt(instance, Result.of(instance, Status.NOT_RUN))
        if settings.server and (need := settings.server.unmet_need(instance.case)):
            return Attempt(instance, Result.of(instance, Status.UNSUPPORTED, need))
        if number not in self._lanes:
            # A further process may be waiting for a lock that the first one holds, so it gets less time.
            pool = AgentPool(self._launchers, ActivitySignal(), settings.timeout_scale / 4, settings.logs)
            self._lanes[number] = _Lane(pool)
        lane, sessions = self._lanes[number], dict[str, Session]()
        try:
            if (profile := instance.case.profile) not in lane.profiles:
                lane.profiles[profile] = await self._start_profile(profile, settings.hosting)
            for name in instance.sdks:
                try:
                    sessions[name] = await lane.pool.session(name)
                except AgentError as error:
                    return Attempt(instance, broken(instance, error), unstarted=name)
            started, scale = time.monotonic(), timeout_scale or settings.timeout_scale
            scale *= instance.trial_timeout_scale or 1
            watch = _timer(attempt.steps) if settings.keep_evidence else unwatched
            result = await self._run(lane, attempt, sessions, watch, scale)
            attempt.result = replace(result, duration_ms=round((time.monotonic() - started) * 1000))
        except asyncio.CancelledError:
            await lane.pool.end(sessions)  # Their devices are still open.
            raise
        except Exception as error:
            attempt.result = broken(instance, error)
            await lane.pool.end_case(sessions.values())
        attempt.loaded = {name: session.loaded for name, session in sessions.items()}
        return attempt

    async def _run(
        self,
        lane: _Lane,
        attempt: Attempt,
        sessions: Mapping[str, Session],
        watch: StepWatcher,
        scale: float,
    ) -> Result:
        settings, instance = self._settings, attempt.instance
        for session in sessions.values():
            session.log.begin_case()
            if settings.before_case:
                await settings.before_case(session)
        if lacking := _lacking(instance, sessions):
            return settings.excuse(instance, Result.of(instance, Status.UNSUPPORTED, lacking))
        traits = _shared_traits(sessions)
        announce = (lambda _: None) if SWEPT_TAG in instance.case.tags else settings.announce
        setup = CaseSetup(
            instance, lane.pool.activity, scale, announce=announce, traits=traits, sdk_log=settings.sdk_log
        )
        server = settings.server.name if settings.server else ""
        run = CaseRun(
            server,
            settings.keep_evidence,
            settings.traces,
            settings.traces_all,
            settings.excuse,
            settings.on_failure,
        )
        result = await run.result(lane.profiles[instance.case.profile], setup, sessions, watch)
        if run.listening:
            attempt.listener, self._listening[setup.nonce] = setup.nonce, run.listening
        await lane.pool.end_case(sessions.values())  # This adds a broken agent's last words to its log.
        if result.status is not Status.PASSED or settings.keep_evidence:
            stderr = {name: tail for name, session in sessions.items() if (tail := session.log.tail())}
            result = replace(result, stderr=result.stderr | stderr)
        return replace(result, covers=_binding(result, sessions))

    async def end_agents(self, names: Collection[str]) -> None:
        """Ends their processes in every lane. The next case to need one starts it again."""
        await asyncio.gather(*(lane.pool.end(names) for lane in self._lanes.values()))

    def close(self) -> None:
        with self.loop:
            self.loop.run(self._close())

    async def _close(self) -> None:
        for task in self._listening.values():
            task.cancel()
        await asyncio.gather(*self._listening.values(), return_exceptions=True)
        await self.end_agents(self._launchers)
        for lane in self._lanes.values():
            for profile in lane.profiles.values():
                await profile.close()
        if ingress := self._settings.hosting.ingress:
            await ingress.close()
        if self._settings.server:
            await self._settings.server.close()


def _timer(steps: list[TimedStep]) -> StepWatcher:
    @contextmanager
    def watch(step: Step) -> Iterator[None]:
        steps.append(timed := TimedStep(step, time.time()))
        try:
            yield
        except Exception as error:
            timed.status = Status.FAILED if isinstance(error, AssertionError) else Status.ERROR
            raise
        finally:
            timed.stop = time.time()

    return watch


def _lacking(instance: CaseInstance, sessions: Mapping[str, Session]) -> str:
    for name, session in sessions.items():
        if missing := [trait for trait in instance.case.requires if trait not in session.hello.traits]:
            return f"{name} does not have: {', '.join(missing)}"
    return ""


def _shared_traits(sessions: Mapping[str, Session]) -> frozenset[str]:
    traits = [frozenset(session.hello.traits) for session in sessions.values()]
    return frozenset.intersection(*traits) if traits else frozenset()


def _binding(result: Result, sessions: Mapping[str, Session]) -> tuple[str, ...]:
    """The result's requirements, less those that bind only another kind of SDK."""
    traits = {trait for session in sessions.values() for trait in session.hello.traits}
    requirements = requirements_of(result.profile)
    return tuple(name for name in result.covers if not sessions or requirements[name].traits <= traits)
