"""Finding an author's slips: steps that are well formed, but cannot fail or would blame an SDK unjustly."""

from itertools import chain

from readproof.catalogue.model import Case
from readproof.catalogue.slips.flow import flow_slips
from readproof.catalogue.slips.naming import naming_slips
from readproof.catalogue.slips.patterns import pattern_slips
from readproof.catalogue.slips.references import reference_slips
from readproof.errors import FileError

_IF_MEANT = "if it is meant, add `deliberate: true` to the step"


def check_for_slips(case: Case) -> None:
    if {"int64", "safe-number"} <= {*case.requires}:
        raise FileError(case.path, case.line, "no SDK is both int64 and safe-number, so the case never runs")
    for slip in chain(naming_slips(case), reference_slips(case), pattern_slips(case), flow_slips(case)):
        if not slip.step.is_deliberate:
            hint = f"{slip.hint}{' ' if slip.hint.endswith('?') else '; '}" if slip.hint else ""
            meant = _IF_MEANT.replace("if", "If", 1) if slip.hint.endswith("?") else _IF_MEANT
            raise FileError(case.path, slip.step.line, slip.cause, hint + meant)
