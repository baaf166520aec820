"""From what happened in a case to its result, and to who is blamed for it."""

import traceback
from dataclasses import replace
from pathlib import Path

from readproof.agents.protocol import AgentError
from readproof.catalogue.model import WIRE, CaseInstance
from readproof.engine.context import CaseContext
from readproof.engine.results import Finding, Mismatch, Result, Status, TraceLine
from readproof.engine.server import ServerError
from readproof.errors import BrokenError, CaseError
from readproof.values import shorten

TRACE_FRAMES = 150
TRACE_CHARACTERS = 1500


def judged(context: CaseContext) -> Result:
    result = replace(Result.of(context.instance, Status.PASSED), observations=tuple(context.observations))
    if not context.findings:
        return result
    worst = _worst(tuple(context.findings))
    # With one SDK in the case, blame it for what the raw client saw.
    sdks = context.instance.sdks
    blamed = sdks[0] if len(sdks) == 1 else worst.agent
    result = replace(
        result,
        status=Status.FAILED if worst.level == "must" else Status.WARNED,
        reason=f"{worst.where}: {worst.mismatches[0].text}",
        line=worst.line,
        blamed="" if blamed == WIRE else blamed,
        findings=tuple(context.findings),
    )
    server = context.server.name
    return _charged_to(server, result) if server and (not sdks or worst.agent == server) else result


def broken(instance: CaseInstance, error: BaseException, where: str = "") -> Result:
    if isinstance(error, BrokenError):
        agent = error.agent if isinstance(error, AgentError) and error.agent != WIRE else ""
        culprit = error.server if isinstance(error, ServerError) else agent
        stderr = {culprit: error.output} if error.output else {}
        result = Result.of(instance, Status.ERROR, where + error.cause)
        return replace(result, blamed=culprit, hint=error.hint, stderr=stderr)
    if isinstance(error, CaseError):
        return replace(
            Result.of(instance, Status.ERROR, f"{where}{error}"), hint="this is no fault of the SDK"
        )
    origin = traceback.extract_tb(error.__traceback__)[-1]
    reason = f"{where}readproof itself broke: {error!r} at {Path(origin.filename).name}:{origin.lineno}"
    return replace(
        Result.of(instance, Status.ERROR, reason), hint="this is no fault of the SDK; please report it"
    )


def is_blame_open(result: Result, server: str) -> bool:
    """Whether only a run on the reference can tell if a user's server caused the result."""
    if result.status is Status.ERROR:
        return not result.blamed
    return bool(result.findings) and result.blamed != server


def compared(result: Result, on_reference: Result, server: str) -> Result:
    """Blames the server if the same agents get past the step at fault on the reference."""
    if on_reference.status is Status.ERROR:
        return result
    if result.status is Status.ERROR:
        step, _, problem = result.reason.partition(": ")
        number = int(step.removeprefix("step ")) if step.startswith("step ") else 0
        finding = Finding("must", number, result.line, "", server, "", (Mismatch("", problem or step),))
        result = replace(result, status=Status.FAILED, findings=(finding,))
    worst = _worst(result.findings)
    for finding in on_reference.findings:
        is_same = (finding.step, finding.level) == (worst.step, worst.level)
        if is_same or (finding.level == "must" and finding.step <= worst.step):
            return replace(on_reference, hint="this is the same run on the reference, where it also fails")
    hint = "the same run gets past this step on readproof's reference"
    return replace(_charged_to(server, result), hint=hint)


def _charged_to(server: str, result: Result) -> Result:
    findings = tuple(replace(finding, agent=server) for finding in result.findings)
    # A parity table would show the server's fault in an SDK's column.
    return replace(result, blamed=server, findings=findings, observations=())


def _worst(findings: tuple[Finding, ...]) -> Finding:
    return next((finding for finding in findings if finding.level == "must"), findings[0])


def trace_of(context: CaseContext) -> tuple[TraceLine, ...]:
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
