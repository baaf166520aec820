"""The hooks, methods, second domain and functions for lack of which a run left a `must` unchecked."""

import re
from collections.abc import Iterator, Mapping, Sequence

from readproof.catalogue.requirements import requirements_of
from readproof.engine.results import Result, Status
from readproof.runs.outcome.journal import Header
from readproof.values import counted

SECOND_DOMAIN = "second domain"
_SERVER_LACKS = re.compile(
    rf"server (?P<owner>.*) has no (?:hook for: |method: |(?={SECOND_DOMAIN}))(?P<names>.*)"
)
_AGENT_LACKS = re.compile(r"(?P<owner>.*) does not have: (?P<names>.*\..*)")
"""These read the reason of an unsupported run. Only a function has a dot in its name."""

Lacks = Mapping[str, Sequence[str]]
"""What is lacking, by the name of the agent or the server."""


def unaccepted(header: Header, results: Sequence[Result]) -> Iterator[str]:
    """For each agent or server whose lacks no known-failures file accepts: why the verdict is partial."""
    for owner, lists in _by_owner(results).items():
        new = [rest for each in lists if (rest := each - {*header.accepted_lacks.get(owner, ())})]
        if new:
            yield (
                f"{counted(len(new), 'run')} left a must unchecked, since {owner} lacks: "
                f"{', '.join(sorted(set().union(*new)))}; --record-failures FILE accepts that"
            )


def outdated(header: Header, results: Sequence[Result]) -> Iterator[str]:
    """A remark on accepted lacks that are over. Left in the file, they would hide a relapse."""
    for owner, accepted in header.accepted_lacks.items():
        if over := sorted(_present(owner, header, results) & {*accepted}):
            yield f"{owner} no longer lacks: {', '.join(over)}; remove that from its `lacks`"


def updated(earlier: Lacks, header: Header, results: Sequence[Result]) -> Lacks:
    """The earlier lacks, without those that the run shows to be over, and with those that it found."""
    lacks = {owner: {*names} - _present(owner, header, results) for owner, names in earlier.items()}
    for owner, lists in _by_owner(results).items():
        lacks.setdefault(owner, set()).update(*lists)
    return {owner: sorted(names) for owner, names in lacks.items() if names}


def _by_owner(results: Sequence[Result]) -> dict[str, list[set[str]]]:
    """What each unsupported run lacked. An SDK's traits are left out, as the protocols make them optional."""
    lacks: dict[str, list[set[str]]] = {}
    for result in (each for each in results if each.status is Status.UNSUPPORTED):
        found = (_AGENT_LACKS if result.is_vector else _SERVER_LACKS).fullmatch(result.reason)
        if found and (result.is_vector or _checks_a_must(result)):
            lacks.setdefault(found["owner"], []).append({*found["names"].split(", ")})
    return lacks


def _checks_a_must(result: Result) -> bool:
    requirements = requirements_of(result.profile)
    return {requirements[name].level for name in result.covers if name in requirements} != {"should"}


def _present(owner: str, header: Header, results: Sequence[Result]) -> set[str]:
    if (server := header.server) and server.name == owner:
        return {*server.hooks, *[SECOND_DOMAIN] * (len(server.gateways) > 1)}
    passed = (each for each in results if each.is_vector and each.status is Status.PASSED)
    return {function for result in passed if result.lineup == (owner,) for function in result.tags}
