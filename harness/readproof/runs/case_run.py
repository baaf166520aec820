"""Running one case and judging it."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace

from readproof.agents.session import Session
from readproof.catalogue.model import CaseInstance
from readproof.engine.case_runner import StepWatcher, clean_up, run_case, unwatched
from readproof.engine.context import CaseSetup, new_nonce
from readproof.engine.judging import broken, compared, is_blame_open, judged, trace_of
from readproof.engine.profile import Profile
from readproof.engine.results import Result, Status


@dataclass(frozen=True)
class CaseRun:
    server: str
    """The name of the user's server, or an empty string for the reference."""
    keep_evidence: bool
    excuse: Callable[[CaseInstance, Result], Result]
    on_failure: Callable[[Result], Awaitable[None]] | None

    async def result(
        self, profile: Profile, setup: CaseSetup, sessions: Mapping[str, Session], watch: StepWatcher
    ) -> Result:
        result = await self._run(profile, setup, sessions, watch)
        if self.server and is_blame_open(result, self.server):
            again = replace(setup, nonce=new_nonce(), on_reference=True)
            result = compared(result, await self._run(profile, again, sessions, unwatched), self.server)
        return self.excuse(setup.instance, replace(result, server=self.server))

    async def _run(
        self, profile: Profile, setup: CaseSetup, sessions: Mapping[str, Session], watch: StepWatcher
    ) -> Result:
        instance = setup.instance
        case = await profile.open_case(setup)
        context = case.context
        try:
            await run_case(case, sessions, watch)
            result = judged(context)
        except Exception as error:
            result = replace(broken(instance, error, f"step {context.step.number}: "), line=context.step.line)
        if result.status is not Status.PASSED or self.keep_evidence:
            result = replace(result, trace=trace_of(context))
        if self.on_failure and not setup.on_reference:
            excused = self.excuse(instance, result)
            if excused.status.fails_the_run:
                await self.on_failure(excused)
        await clean_up(case)
        failure = next((session.failure for session in sessions.values() if session.failure), None)
        if failure and result.status is not Status.ERROR:
            return replace(broken(instance, failure), findings=result.findings, trace=trace_of(context))
        return result
