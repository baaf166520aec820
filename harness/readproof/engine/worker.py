"""A worker runs cases one after another, keeping its agents and listeners between them."""

import asyncio
import time
import traceback
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from readproof.agents.channel import Launcher
from readproof.agents.pool import MAX_ERRORS_IN_A_ROW, AgentPool
from readproof.agents.protocol import AgentError
from readproof.agents.session import Session
from readproof.catalogue.model import WIRE, Run
from readproof.catalogue.requirements import requirements_of
from readproof.engine.playing import StepWatcher, clean_up, play, unwatched
from readproof.engine.profile import CaseError, Hosting, Site, SiteStarter
from readproof.engine.results import Result, Status, TraceLine
from readproof.engine.scene import Scene
from readproof.errors import BrokenError
from readproof.pulse import Pulse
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
    excuse: Callable[[Run, Result], Result] = lambda _, result: result
    """Applies the known failures."""
    on_failure: Callable[[Result], Awaitable[None]] | None = None
    """Called while the failed case's servers and devices are still up."""
    before_case: Callable[[Session], Awaitable[None]] | None = None


class Worker:
    def __init__(
        self, launchers: Mapping[str, Launcher], start_site: SiteStarter, settings: Settings
    ) -> None:
        self._start_site = start_site
        self._settings = settings
        self._runner = asyncio.Runner(loop_factory=new_event_loop)
        self._pulse = Pulse()
        self._pool = AgentPool(launchers, self._pulse, settings.timeout_scale, settings.logs)
        self._sites: dict[str, Site] = {}

    def start_agents(self, names: Iterable[str]) -> None:
        self._runner.run(self._pool.start_ahead(names))

    def run(self, run: Run, watch: StepWatcher = unwatched, timeout_scale: float = 0) -> Result:
        started = time.monotonic()
        self._timeout_scale = timeout_scale or self._settings.timeout_scale
        result = self._runner.run(self._run(run, watch))
        return replace(result, duration_ms=round((time.monotonic() - started) * 1000))

    def close(self) -> None:
        with self._runner:
            self._runner.run(self._close())

    async def _close(self) -> None:
        await self._pool.close()
        for site in self._sites.values():
            await site.close()
        if door := self._settings.hosting.door:
            await door.close()

    async def _run(self, run: Run, watch: StepWatcher) -> Result:
        for name in filter(self._pool.has_given_up_on, run.sdks):
            reason = f"gave up on agent {name} after {MAX_ERRORS_IN_A_ROW} errors in a row"
            return Result.of(run, Status.NOT_RUN, reason)
        sessions: dict[str, Session] = {}
        try:
            for name in run.sdks:
                sessions[name] = await self._pool.session(name)
                sessions[name].log.begin_case()
                if self._settings.before_case:
                    await self._settings.before_case(sessions[name])
            if lacking := _lacking(run, sessions):
                return self._settings.excuse(run, Result.of(run, Status.UNSUPPORTED, lacking))
            result = await self._play(run, sessions, watch)
        except Exception as error:
            return _broken(run, error)
        await self._pool.end_case(sessions.values())
        if result.status is not Status.PASSED or self._settings.keep_evidence:
            stderr = {name: tail for name, session in sessions.items() if (tail := session.log.tail())}
            result = replace(result, stderr=result.stderr | stderr)
        return replace(result, covers=_binding(run, sessions))

    async def _play(self, run: Run, sessions: Mapping[str, Session], watch: StepWatcher) -> Result:
        profile = run.case.profile
        if profile not in self._sites:
            self._sites[profile] = await self._start_site(profile, self._settings.hosting)
        scene = Scene(run, self._pulse, self._timeout_scale)
        await self._sites[profile].set_world(scene)
        try:
            await play(scene, sessions, watch)
            result = self._settings.excuse(run, _judged(scene))
        except Exception as error:
            result = replace(_broken(run, error, f"step {scene.step.number}: "), line=scene.step.line)
        if result.status is not Status.PASSED or self._settings.keep_evidence:
            result = replace(result, trace=_trace(scene))
        if result.status.fails_the_run and self._settings.on_failure:
            await self._settings.on_failure(result)
        await clean_up(scene)
        failure = next((session.failure for session in sessions.values() if session.failure), None)
        if failure and result.status is not Status.ERROR:
            return replace(_broken(run, failure), findings=result.findings, trace=_trace(scene))
        return result


def _lacking(run: Run, sessions: Mapping[str, Session]) -> str:
    for name, session in sessions.items():
        if missing := [trait for trait in run.case.requires if trait not in session.hello.traits]:
            return f"{name} does not have: {', '.join(missing)}"
    return ""


def _binding(run: Run, sessions: Mapping[str, Session]) -> tuple[str, ...]:
    """The case's requirements, less those that bind only another kind of SDK."""
    traits = {"", *(trait for session in sessions.values() for trait in session.hello.traits)}
    requirements = requirements_of(run.case.profile)
    return tuple(name for name in run.case.covers if not sessions or requirements[name].only in traits)


def _judged(scene: Scene) -> Result:
    result = replace(Result.of(scene.run, Status.PASSED), observations=tuple(scene.observations))
    if not scene.findings:
        return result
    worst = next((finding for finding in scene.findings if finding.level == "must"), scene.findings[0])
    # What a raw device saw go wrong beside a single SDK, that SDK caused.
    sdks = scene.run.sdks
    blamed = sdks[0] if len(sdks) == 1 else worst.agent
    return replace(
        result,
        status=Status.FAILED if worst.level == "must" else Status.WARNED,
        reason=f"{worst.where}: {worst.mismatches[0].text}",
        line=worst.line,
        blamed="" if blamed == WIRE else blamed,
        findings=tuple(scene.findings),
    )


def _broken(run: Run, error: Exception, where: str = "") -> Result:
    if isinstance(error, BrokenError):
        agent = error.agent if isinstance(error, AgentError) and error.agent != WIRE else ""
        stderr = {agent: error.output} if error.output else {}
        result = Result.of(run, Status.ERROR, where + error.cause)
        return replace(result, blamed=agent, hint=error.hint, stderr=stderr)
    if isinstance(error, CaseError):
        return Result.of(run, Status.ERROR, f"{where}{error}")
    origin = traceback.extract_tb(error.__traceback__)[-1]
    reason = f"{where}readproof itself broke: {error!r} at {Path(origin.filename).name}:{origin.lineno}"
    return replace(Result.of(run, Status.ERROR, reason), hint="this is no fault of the SDK; please report it")


def _trace(scene: Scene) -> tuple[TraceLine, ...]:
    return tuple(
        TraceLine(
            at_ms=round(frame.at * 1000),
            step=frame.step,
            party=frame.party,
            server=frame.server,
            direction=frame.direction,
            summary=scene.relabel(scene.world.summary(frame)),
            note=frame.note,
            text=shorten(scene.relabel(frame.text), TRACE_CHARACTERS),
        )
        for frame in scene.tap.frames[-TRACE_FRAMES:]
    )
