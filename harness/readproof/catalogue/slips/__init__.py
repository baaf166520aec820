"""Finding an author's slips: steps that are well formed, but cannot fail or would blame an SDK unjustly."""

import re

from readproof.catalogue.model import Case
from readproof.catalogue.slips.common import entries, is_one_keystroke_apart
from readproof.catalogue.slips.flow import flow_slips
from readproof.catalogue.slips.naming import naming_slips
from readproof.catalogue.slips.patterns import pattern_slips
from readproof.catalogue.slips.references import reference_slips
from readproof.catalogue.slips.unsent import unsent_slips
from readproof.errors import FileError

_SEARCHES = (naming_slips, reference_slips, pattern_slips, unsent_slips, flow_slips)
_IF_MEANT = "it is meant, add `deliberate: true` to the step"


def check_for_slips(case: Case) -> None:
    if {"int64", "safe-number"} <= {*case.requires}:
        raise FileError(case.path, case.line, "no SDK is both int64 and safe-number, so the case never runs")
    _check_users(case)
    for slip in (slip for search in _SEARCHES for slip in search(case)):
        if not slip.step.is_deliberate:
            joint = " If" if slip.hint.endswith("?") else "; if" if slip.hint else "if"
            raise FileError(case.path, slip.step.line, slip.cause, f"{slip.hint}{joint} {_IF_MEANT}")


def _check_users(case: Case) -> None:
    """Options under a misspelt name make a second user, and leave the real one without them."""
    written = case.source.get("users", {})
    plain = [user for user in case.users if user not in written]
    idle = written.keys() - {device.user for device in case.devices.values()}
    if not (plain and idle):
        return
    texts = [value for _, value in entries([case.source["steps"], case.source["devices"]])]
    words = {word for text in texts if isinstance(text, str) for word in re.findall(r"\w+", text)}
    for name in sorted(idle - words):
        for user in plain:
            if (
                written[name]
                and not name[-1].isdecimal()
                and is_one_keystroke_apart(name.lower(), user.lower())
            ):
                raise FileError(
                    case.path, case.line, f"nothing uses the user '{name}'", f"did you mean '{user}'?"
                )
