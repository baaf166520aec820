"""The versions of an SDK that a known failure holds for, such as `>=0.5.21, <0.6`."""

import operator
import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from readproof.agents.specs import split_version
from readproof.runs.parties.agent_set import AgentInfo

Ranges = tuple[str, ...]
"""Alternatives, each with terms that must all hold. With none, every version is meant."""

Versions = Mapping[str, str]
"""The version of each agent in a run, by the agent's name."""

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def versions_of(agents: Iterable[AgentInfo]) -> Versions:
    return {each.name: split_version(each.name)[1] or each.hello.sdk.version for each in agents}


def includes(ranges: Ranges, version: str) -> bool:
    return not ranges or any(all(_holds(term, version) for term in each.split(",")) for each in ranges)


def excluding(ranges: Ranges, version: str) -> Ranges | None:
    """None if no version is left."""
    if not ranges:
        return (f"!={version}",)
    others = (each for each in ranges if each.lstrip("= ") != version)
    return tuple(f"{each}, !={version}" if includes((each,), version) else each for each in others) or None


def _holds(term: str, version: str) -> bool:
    bound = term.lstrip("<>=! ").strip()
    sign = term[: term.index(bound)].strip()
    if sign in _ORDERS:
        ours, theirs = _numbers(version), _numbers(bound)
        return bool(ours and theirs and _ORDERS[sign](ours, theirs))
    return fnmatchcase(version.removeprefix("v"), bound.removeprefix("v")) != (sign == "!=")


def _numbers(version: str) -> list[int]:
    """A pre-release counts as its release. A branch or a commit has no place in the order, and no numbers."""
    found = re.match(r"v?([0-9]{1,20}(?:(?:\.[0-9]{1,20})+|$))", version)
    return [*map(int, found[1].split(".")), *[0] * 8][:8] if found else []
