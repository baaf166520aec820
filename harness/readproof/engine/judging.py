"""The parts of a result that need no checker: an error, and the wire trace."""

import traceback
from dataclasses import replace
from pathlib import Path

from readproof.agents.protocol import AgentError
from readproof.catalogue.model import SCENARIO_TAG, WIRE, CaseInstance
from readproof.engine.context import CaseContext
from readproof.engine.results import Result, Status, TraceLine
from readproof.engine.server import ServerError
from readproof.errors import BrokenError, CaseError

TRACE_FRAMES = 150
TRACE_CHARACTERS = 1500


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


def trace_of(context: CaseContext) -> tuple[TraceLine, ...]:
    """The last frames, or all of a scenario that the sweep records."""
    frames = context.tap.frames
    first = max(len(frames) - TRACE_FRAMES, 0)
    return tuple(
        TraceLine(
            at_ms=round(frame.at * 1000),
            step=frame.step,
            party=frame.party,
            server=frame.server,
            direction=frame.direction,
            summary=context.relabel(context.proxy.summary(frame)) if frame.number >= first else "",
            note=frame.note,
            text=context.excerpt(frame.text, TRACE_CHARACTERS) if frame.number >= first else "",
            kind=frame.kind,
            name=frame.name,
        )
        for frame in frames[0 if SCENARIO_TAG in context.instance.case.tags else first :]
    )
