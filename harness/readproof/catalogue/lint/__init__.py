"""Finding an author's slips: steps that are well formed, but cannot fail or would blame an SDK unjustly."""

import re
from itertools import product

from readproof.catalogue.lint.flow import flow_slips
from readproof.catalogue.lint.naming import naming_slips
from readproof.catalogue.lint.patterns import pattern_slips
from readproof.catalogue.lint.reading import in_order, parts_of
from readproof.catalogue.lint.references import reference_slips
from readproof.catalogue.lint.spelling import is_one_keystroke_apart
from readproof.catalogue.model import Case
from readproof.errors import FileError

_SEARCHES = (naming_slips, reference_slips, pattern_slips, flow_slips)
_IF_MEANT = "it is meant, add `deliberate: true` to the step"


def check_for_slips(case: Case) -> None:
    if {"int64", "safe-number"} <= {*case.requires}:
        raise FileError(case.path, case.line, "no SDK is both int64 and safe-number, so the case never runs")
    _check_users(case)
    steps = list(in_order(case.steps))
    for slip in (slip for search in _SEARCHES for slip in search(case, steps)):
        if not slip.step.is_deliberate:
            joint = " If" if slip.hint.endswith("?") else "; if" if slip.hint else "if"
            raise FileError(case.path, slip.step.line, slip.cause, f"{slip.hint}{joint} {_IF_MEANT}")


def _check_users(case: Case) -> None:
    """Refuse options under a misspelt name, which make a second user and leave the real one without them."""
    written = case.source.get("users", {})
    plain = [user for user in case.users if user not in written]
    idle = written.keys() - {device.user for device in case.devices.values()}
    for name, user in product(sorted(idle), plain):
        if written[name] and not name[-1].isdecimal() and is_one_keystroke_apart(name.lower(), user.lower()):
            texts = (part.value for part in parts_of([case.source["steps"], case.source["devices"]]))
            if not any(isinstance(text, str) and name in re.findall(r"\w+", text) for text in texts):
                raise FileError(
                    case.path, case.line, f"nothing uses the user '{name}'", f"did you mean '{user}'?"
                )
