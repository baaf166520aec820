"""Running one case and judging it: the engine records a history, and the checker reads it."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from readproof.agents.protocol import Agent
from readproof.agents.session import Session
from readproof.catalogue.model import SCENARIO_TAG, SWEPT_TAG, WIRE, CaseInstance
from readproof.catalogue.requirements import requirements_of
from readproof.check.checker import Checker, Judgement, finding_of
from readproof.check.model import Breach
from readproof.engine.case_runner import StepWatcher, check_late_frames, close_sdks, hang_up, run_case
from readproof.engine.context import CaseContext, CaseSetup
from readproof.engine.history import History
from readproof.engine.judging import broken
from readproof.engine.profile import OpenCase, Profile
from readproof.engine.results import Result, Status
from readproof.engine.rules_fired import check_rules_fired, is_frame_optional
from readproof.engine.steps.frames import RuleNeverFired
from readproof.errors import CaseError
from readproof.profiles import model_of
from readproof.runs.traces import line_of, save_trace, with_evidence

_NOBODY = "the frames do not show whether the server or an SDK is at fault, so neither is blamed"
_EXPECTATION = "the SDK passed on what the reference answered, so check the step's expectation"
_LATE = "it came after the case's last step"


@dataclass
class CaseRun:
    server: str
    """The name of the user's server, or an empty string for the reference."""
    keep_evidence: bool
    traces: Path | None
    """The report folder, if histories are to be saved."""
    traces_all: bool
    excuse: Callable[[CaseInstance, Result], Result]
    on_failure: Callable[[Result], Awaitable[None]] | None
    listening: asyncio.Task[Result | None] | None = None
    """Set if the case still listens for late events. It ends with the result that replaces the first."""

    async def result(
        self, profile: Profile, setup: CaseSetup, sessions: Mapping[str, Session], watch: StepWatcher
    ) -> Result:
        case = await profile.open_case(setup)
        for session in sessions.values():
            session.log.on_lines = partial(case.context.note_log, session.name)
        try:
            return await self.run_open(case, setup, sessions, watch)
        except asyncio.CancelledError:
            await hang_up(case)
            raise
        finally:
            for session in sessions.values():
                session.log.on_lines = None

    async def run_open(
        self, case: OpenCase, setup: CaseSetup, sessions: Mapping[str, Agent], watch: StepWatcher
    ) -> Result:
        instance, context = setup.instance, case.context
        try:
            result = await run_and_check(case, sessions, watch)
        except Exception as error:
            result = replace(broken(instance, error, f"step {context.step.number}: "), line=context.step.line)
            # An SDK is free not to reach a point of the sweep, or to be in a state that no move fits.
            is_point = SWEPT_TAG in instance.case.tags and isinstance(error, CaseError)
            if is_point or (isinstance(error, RuleNeverFired) and is_frame_optional(context)):
                result = replace(result, status=Status.UNSUPPORTED, hint="")
        status, result = result.status, await self._concluded(context, result)
        context.tap.is_listening = (
            status in (Status.PASSED, Status.WARNED) and context.server.keep_connections()
        )
        end = len(context.history.entries)
        has_closed = await close_sdks(context)
        failure = next((session.failure for session in sessions.values() if session.failure), None)
        if context.tap.is_listening and not failure:
            await context.server.undo()
            self.listening = asyncio.create_task(self._listen(case, status))
        else:
            await hang_up(case)
        is_stuck = not has_closed and result.findings  # What got stuck in the case is stuck still.
        if failure and result.status is not Status.ERROR and not is_stuck:
            broke = replace(broken(instance, failure), findings=result.findings, server=self.server)
            return self._saved(context, with_evidence(context, broke))
        return self._saved(context, result, end)

    def _saved(self, context: CaseContext, result: Result, end: int | None = None) -> Result:
        is_wanted = self.traces_all or not result.status.is_clean
        return save_trace(self.traces, context, result, end) if self.traces and is_wanted else result

    async def _concluded(self, context: CaseContext, result: Result) -> Result:
        instance = context.instance
        if result.status is Status.PASSED and SCENARIO_TAG in instance.case.tags:
            result = replace(result, trace=tuple(map(line_of, context.tap.frames)))
        elif not result.status.is_clean or self.keep_evidence:
            result = with_evidence(context, result)
        result = self.excuse(instance, replace(result, server=self.server))
        if self.on_failure and result.status.fails_the_run:
            await self.on_failure(result)
        return result

    async def _listen(self, case: OpenCase, status: Status) -> Result | None:
        """Judge the server again whenever it sends more. None if the case has fared no worse."""
        context, late = case.context, None
        try:
            while status is not Status.FAILED and await context.server.hears_more():
                result = _late_result(context)
                if result.status not in (status, Status.PASSED):
                    status, late = (
                        result.status,
                        replace(result, hint="; ".join(filter(None, [result.hint, _LATE]))),
                    )
            return late and self._saved(context, await self._concluded(context, late))
        finally:
            await hang_up(case)


def _late_result(context: CaseContext) -> Result:
    """The SDKs are closed by now, so only what the server has sent is judged."""
    profile = context.instance.case.profile

    def breaches(history: History) -> list[Breach]:
        return [each for each in model_of(profile)(history) if each.side == "server" and not each.may_come]

    check_late_frames(context)
    return _result_of(context, Checker(breaches, requirements_of(profile)).check(context.history_so_far()))


async def run_and_check(case: OpenCase, agents: Mapping[str, Agent], watch: StepWatcher) -> Result:
    """Raises if something broke, or if the case asks for the impossible."""
    context = case.context
    profile = context.instance.case.profile
    checker = Checker(model_of(profile), requirements_of(profile))
    try:
        judgement = checker.check(await run_case(case, agents, watch, checker))
    except CaseError:
        # A server's fault may be why the case could not go on.
        judgement = checker.check(context.history_so_far())
        if judgement.side != "server" or judgement.worst.timed_out or not judgement.worst.evidence:
            raise
    result = _result_of(context, judgement)
    if result.status is Status.PASSED:
        check_rules_fired(context)
    return result


def _result_of(context: CaseContext, judgement: Judgement) -> Result:
    instance, server = context.instance, context.server.name
    result = replace(
        Result.of(instance, Status.PASSED), observations=tuple(context.observations), load=context.load
    )
    if not judgement.findings:
        return result
    findings = [context.shown(each) for each in judgement.findings]
    worst = findings[judgement.findings.index(judgement.worst)]
    blamed, hint = _blame(instance, server, judgement)
    requirements = requirements_of(instance.case.profile)
    if cause := judgement.cause:
        hint = context.relabel(f"the model found that {cause.problem} ({cause.requirement})")
        context.history.cause = context.shown(finding_of(context.history, cause, requirements))
    if worst.level == "should" and context.history.was_cut_short:  # Its later steps have checked nothing.
        result = replace(
            result, covers=tuple(each for each in result.covers if requirements[each].level != "must")
        )
    if server and blamed == server:
        findings = [replace(each, agent=server) for each in findings]
        result = replace(result, observations=())  # A parity table would show the fault in an SDK's column.
    return replace(
        result,
        status=Status.FAILED if worst.level == "must" else Status.WARNED,
        reason=f"{worst.where}: {worst.mismatches[0].text}",
        line=worst.line or result.line,
        blamed=blamed,
        hint=hint,
        findings=tuple(findings),
    )


def _blame(instance: CaseInstance, server: str, judgement: Judgement) -> tuple[str, str]:
    """Who is blamed, and a hint if it is nobody."""
    side, worst, sdks = judgement.side, judgement.worst, instance.sdks
    if side == "sdk":
        return judgement.culprit, ""
    if server:
        return (server, "") if side else ("", _NOBODY)
    if side and (judgement.cause or worst.evidence or not sdks):
        return "", ""  # The reference is at fault.
    if side and not instance.case.is_built_in:
        return "", _EXPECTATION
    # Nothing is wrong with the reference's frames, so a lone SDK answers also for what the raw client saw.
    return sdks[0] if len(sdks) == 1 else "" if worst.agent == WIRE else worst.agent, ""
