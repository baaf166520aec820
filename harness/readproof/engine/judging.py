"""The result of a case that broke, which needs no checker."""

import traceback
from dataclasses import replace
from pathlib import Path

from readproof.agents.protocol import AgentError
from readproof.catalogue.model import WIRE, CaseInstance
from readproof.engine.results import Result, Status
from readproof.engine.server import ServerError
from readproof.errors import BrokenError, CaseError, LackError


def broken(instance: CaseInstance, error: BaseException, where: str = "") -> Result:
    if isinstance(error, BrokenError):
        agent = error.agent if isinstance(error, AgentError) and error.agent != WIRE else ""
        culprit = error.server if isinstance(error, ServerError) else agent
        stderr = {culprit: error.output} if error.output else {}
        result = Result.of(instance, Status.ERROR, where + error.cause)
        return replace(result, blamed=culprit, hint=error.hint, stderr=stderr)
    if isinstance(error, LackError):
        return Result.of(instance, Status.UNSUPPORTED, str(error))
    if isinstance(error, CaseError):
        return replace(
            Result.of(instance, Status.ERROR, f"{where}{error}"), hint="this is no fault of the SDK"
        )
    origin = traceback.extract_tb(error.__traceback__)[-1]
    reason = f"{where}readproof itself broke: {error!r} at {Path(origin.filename).name}:{origin.lineno}"
    return replace(
        Result.of(instance, Status.ERROR, reason), hint="this is no fault of the SDK; please report it"
    )
