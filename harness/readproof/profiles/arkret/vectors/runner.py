"""Asking agents to compute each vector, and judging their answers."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest

from readproof.agents.pool import MAX_ERRORS_IN_A_ROW, AgentPool
from readproof.agents.protocol import AgentError, Reply
from readproof.agents.session import Session
from readproof.catalogue.model import CaseInstance
from readproof.engine.context import STEP_SECONDS
from readproof.engine.matching import Matcher
from readproof.engine.results import Finding, Mismatch, Result, Status
from readproof.profiles.arkret.vectors.model import Call, Vector
from readproof.values import redact, show

FEATURE = "vectors"


async def run_vectors(
    instances: Sequence[CaseInstance],
    vectors: Mapping[str, Vector],
    pool: AgentPool,
    timeout_scale: float,
    take: Callable[[CaseInstance, Result], None],
) -> None:
    """Runs each instance, and hands its result to `take`. `vectors` is by case id."""
    try:
        for instance in instances:
            started = time.monotonic()
            result = await _run(instance, vectors[instance.case.id], pool, STEP_SECONDS * timeout_scale)
            take(instance, replace(result, duration_ms=round((time.monotonic() - started) * 1000)))
    finally:
        await pool.close()


async def _run(instance: CaseInstance, vector: Vector, pool: AgentPool, seconds: float) -> Result:
    (name,) = instance.lineup
    if vector.skipped:
        return Result.of(instance, Status.UNSUPPORTED, vector.skipped)
    if pool.has_given_up_on(name):
        reason = f"gave up on agent {name} after {MAX_ERRORS_IN_A_ROW} errors in a row"
        return Result.of(instance, Status.NOT_RUN, reason)
    sessions: list[Session] = []
    try:
        sessions.append(session := await pool.session(name))
        session.log.begin_case()
        return await _compute(instance, vector, session, seconds)
    except AgentError as error:
        output = error.output or "".join(each.log.tail() for each in sessions)
        result = Result.of(instance, Status.ERROR, error.cause)
        return replace(result, blamed=name, hint=error.hint, stderr={name: output} if output else {})
    finally:
        await pool.end_case(sessions)


async def _compute(instance: CaseInstance, vector: Vector, session: Session, seconds: float) -> Result:
    if FEATURE not in session.hello.traits:
        return Result.of(instance, Status.UNSUPPORTED, f"{session.name} does not have: {FEATURE}")
    lacking: dict[str, None] = {}
    for number, call in enumerate(vector.calls, 1):
        reply = await session.ask("compute", seconds, function=call.function, params=call.params)
        kind = reply.error["kind"] if reply.error else ""
        if reply.error and kind == "adapter":
            raise AgentError(session.name, f"broke in {call.function}: {redact(reply.error['message'])}")
        if kind == "unimplemented":
            lacking[call.function] = None
        elif mismatches := _mismatches(call, reply):
            subject = f"{call.function} ({call.variant})" if call.variant else call.function
            finding = Finding("must", number, instance.case.line, "", session.name, subject, mismatches)
            result = Result.of(instance, Status.FAILED, f"{finding.where}: {mismatches[0].text}")
            return replace(result, blamed=session.name, findings=(finding,))
    if lacking:
        return Result.of(instance, Status.UNSUPPORTED, f"{session.name} does not have: {', '.join(lacking)}")
    return Result.of(instance, Status.PASSED)


def _mismatches(call: Call, reply: Reply) -> tuple[Mismatch, ...]:
    if reply.error:
        return (Mismatch("", "the call failed", redact(reply.error["message"])),)
    if call.is_long and isinstance(reply.result, str) and reply.result != call.expected:
        alike = [one == other for one, other in zip_longest(call.expected, reply.result)]
        start = max(0, alike.index(False) - 10)
        wanted, got = (show(text[start : start + 24]) for text in (call.expected, reply.result))
        return (Mismatch("", f"from character {start + 1}, expected {wanted}, got {got}"),)
    mismatches = Matcher().mismatches(call.expected, reply.result)
    if mismatches and not mismatches[-1].detail:
        mismatches[-1] = replace(mismatches[-1], detail=f"given {show(call.params)}")
    return tuple(mismatches)
