"""A worker runs cases one after another, keeping its agents and listeners between them."""

import asyncio
import time
import traceback
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from readproof.activity import ActivitySignal
from readproof.agents.channel import Launcher
from readproof.agents.pool import MAX_ERRORS_IN_A_ROW, AgentPool
from readproof.agents.protocol import AgentError
from readproof.agents.session import Session
from readproof.catalogue.model import WIRE, CaseInstance
from readproof.catalogue.requirements import requirements_of
from readproof.engine.case_runner import StepWatcher, clean_up, run_case, unwatched
from readproof.engine.context import CaseContext, CaseSetup
from readproof.engine.hosting import Hosting
from readproof.engine.profile import Profile, ProfileStarter
from readproof.engine.results import Result, Status, TraceLine
from readproof.errors import BrokenError, CaseError
from readproof.system import new_event_loop
from readproof.values import shorten

TRACE_FRAMES = 150
TRACE_CHARACTERS = 1500


@dataclass(frozen=True)
class Settings:
    timeout_scale: float = 1.0
    hosting: Hosting = field(default_factory=Hosting)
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
        self, launchers: Mapping[str, Launcher], start_profile: ProfileStarter, settings: Settings
    ) -> None:
        self._start_profile = start_profile
        self._settings = settings
        self._runner = asyncio.Runner(loop_factory=new_event_loop)
        self._activity = ActivitySignal()
        self._pool = AgentPool(launchers, self._activity, settings.timeout_scale, settings.logs)
        self._profiles: dict[str, Profile] = {}

    def start_agents(self, names: Iterable[str]) -> None:
        self._runner.run(self._pool.start_ahead(names))

    def run(self, instance: CaseInstance, watch: StepWatcher = unwatched, timeout_scale: float = 0) -> Result:
        started = time.monotonic()
        self._timeout_scale = timeout_scale or self._settings.timeout_scale
        result = self._runner.run(self._run(instance, watch))
        return replace(result, duration_ms=round((time.monotonic() - started) * 1000))

    def close(self) -> None:
        with self._runner:
            self._runner.run(self._close())

    async def _close(self) -> None:
        await self._pool.close()
        for profile in self._profiles.values():
            await profile.close()
        if ingress := self._settings.hosting.ingress:
            await ingress.close()

    async def _run(self, instance: CaseInstance, watch: StepWatcher) -> Result:
        for name in filter(self._pool.has_given_up_on, instance.sdks):
            reason = f"gave up on agent {name} after {MAX_ERRORS_IN_A_ROW} errors in a row"
            return Result.of(instance, Status.NOT_RUN, reason)
        sessions: dict[str, Session] = {}
        try:
            for name in instance.sdks:
                sessions[name] = await self._pool.session(name)
                sessions[name].log.begin_case()
                if self._settings.before_case:
                    await self._settings.before_case(sessions[name])
            if lacking := _lacking(instance, sessions):
                return self._settings.excuse(instance, Result.of(instance, Status.UNSUPPORTED, lacking))
            result = await self._run_case(instance, sessions, watch)
        except Exception as error:
            return _broken(instance, error)
        await self._pool.end_case(sessions.values())
        if result.status is not Status.PASSED or self._settings.keep_evidence:
            stderr = {name: tail for name, session in sessions.items() if (tail := session.log.tail())}
            result = replace(result, stderr=result.stderr | stderr)
        return replace(result, covers=_binding(instance, sessions))

    async def _run_case(
        self, instance: CaseInstance, sessions: Mapping[str, Session], watch: StepWatcher
    ) -> Result:
        profile = instance.case.profile
        if profile not in self._profiles:
            self._profiles[profile] = await self._start_profile(profile, self._settings.hosting)
        case = await self._profiles[profile].open_case(
            CaseSetup(instance, self._activity, self._timeout_scale, announce=self._settings.announce)
        )
        context = case.context
        try:
            await run_case(case, sessions, watch)
            result = self._settings.excuse(instance, _judged(context))
        except Exception as error:
            result = replace(
                _broken(instance, error, f"step {context.step.number}: "), line=context.step.line
            )
        if result.status is not Status.PASSED or self._settings.keep_evidence:
            result = replace(result, trace=_trace(context))
        if result.status.fails_the_run and self._settings.on_failure:
            await self._settings.on_failure(result)
        await clean_up(case)
        failure = next((session.failure for session in sessions.values() if session.failure), None)
        if failure and result.status is not Status.ERROR:
            return replace(_broken(instance, failure), findings=result.findings, trace=_trace(context))
        return result


def _lacking(instance: CaseInstance, sessions: Mapping[str, Session]) -> str:
    for name, session in sessions.items():
        if missing := [trait for trait in instance.case.requires if trait not in session.hello.traits]:
            return f"{name} does not have: {', '.join(missing)}"
    return ""


def _binding(instance: CaseInstance, sessions: Mapping[str, Session]) -> tuple[str, ...]:
    """The case's requirements, less those that bind only another kind of SDK."""
    traits = {"", *(trait for session in sessions.values() for trait in session.hello.traits)}
    requirements = requirements_of(instance.case.profile)
    return tuple(name for name in instance.case.covers if not sessions or requirements[name].only in traits)


def _judged(context: CaseContext) -> Result:
    result = replace(Result.of(context.instance, Status.PASSED), observations=tuple(context.observations))
    if not context.findings:
        return result
    worst = next((finding for finding in context.findings if finding.level == "must"), context.findings[0])
    # With one SDK in the case, blame it for what the raw client saw.
    sdks = context.instance.sdks
    blamed = sdks[0] if len(sdks) == 1 else worst.agent
    return replace(
        result,
        status=Status.FAILED if worst.level == "must" else Status.WARNED,
        reason=f"{worst.where}: {worst.mismatches[0].text}",
        line=worst.line,
        blamed="" if blamed == WIRE else blamed,
        findings=tuple(context.findings),
    )


def _broken(instance: CaseInstance, error: Exception, where: str = "") -> Result:
    if isinstance(error, BrokenError):
        agent = error.agent if isinstance(error, AgentError) and error.agent != WIRE else ""
        stderr = {agent: error.output} if error.output else {}
        result = Result.of(instance, Status.ERROR, where + error.cause)
        return replace(result, blamed=agent, hint=error.hint, stderr=stderr)
    if isinstance(error, CaseError):
        return replace(
            Result.of(instance, Status.ERROR, f"{where}{error}"), hint="this is no fault of the SDK"
        )
    origin = traceback.extract_tb(error.__traceback__)[-1]
    reason = f"{where}readproof itself broke: {error!r} at {Path(origin.filename).name}:{origin.lineno}"
    return replace(
        Result.of(instance, Status.ERROR, reason), hint="this is no fault of the SDK; please report it"
    )


def _trace(context: CaseContext) -> tuple[TraceLine, ...]:
    return tuple(
        TraceLine(
            at_ms=round(frame.at * 1000),
            step=frame.step,
            party=frame.party,
            server=frame.server,
            direction=frame.direction,
            summary=context.relabel(context.proxy.summary(frame)),
            note=frame.note,
            text=shorten(context.relabel(frame.text), TRACE_CHARACTERS),
        )
        for frame in context.tap.frames[-TRACE_FRAMES:]
    )
