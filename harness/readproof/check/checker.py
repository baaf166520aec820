"""Judging a history: which findings it has, and who is blamed for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from readproof.catalogue.model import WIRE, Requirement
from readproof.check.blame import side_of_miss
from readproof.check.model import Breach
from readproof.engine.history import History, Missed, Side, StepBegan
from readproof.engine.results import Finding, Mismatch

SUBJECT = "model"
"""The subject of a finding that comes from the model, and not from a step's own expectation."""


@dataclass(frozen=True)
class Judgement:
    findings: tuple[Finding, ...] = ()
    side: Side = ""
    """Who broke the worst finding's rule. It is empty if the frames cannot tell."""
    culprit: str = ""
    """The agent, if that side is an SDK."""
    cause: Breach | None = None
    """What the model found behind a step's own failure."""

    @property
    def worst(self) -> Finding:
        return min(self.findings, key=lambda finding: finding.level != "must")


def check(history: History, breaches: Sequence[Breach], requirements: Mapping[str, Requirement]) -> Judgement:
    """Judges a history, given what its model found in it. Each cause gives one finding."""

    def is_must(breach: Breach) -> bool:
        return requirements[breach.requirement].level == "must"

    if any(each.side == "server" for each in breaches):  # An SDK cannot hand over what it was never given.
        breaches = [each for each in breaches if each.side == "server" or not each.may_come]
    breaches = sorted(breaches, key=lambda each: (not is_must(each), each.side != "server"))
    misses = [entry for entry in history.entries if isinstance(entry, Missed)]
    found: list[tuple[Finding, Missed | Breach]] = [(miss.finding, miss) for miss in misses]
    if not history.was_cut_short:
        # After a step's warning, what is missing or only unadvised is likely to have the same cause.
        news = [each for each in breaches if not (misses and (each.may_come or not is_must(each)))]
        firsts: dict[str, Breach] = {}
        for breach in news:
            firsts.setdefault("" if breach.side == "server" else breach.party, breach)
        found += [(finding_of(history, each, requirements), each) for each in firsts.values()]
    if not found:
        return Judgement()

    judgement = Judgement(tuple(finding for finding, _ in found))
    source, cause = dict(found)[judgement.worst], None
    if isinstance(source, Breach):
        side, party = source.side, source.party
    elif not source.side and (cause := _cause_of(source, breaches)):
        side, party = cause.side, cause.party
    else:
        side, party = side_of_miss(history, source), source.finding.device
    culprit = history.devices[party].agent if side == "sdk" and party in history.devices else ""
    return replace(judgement, side=side, culprit=culprit, cause=cause)


def _cause_of(miss: Missed, breaches: Sequence[Breach]) -> Breach | None:
    """The breach that explains a step's failure. What is only missing counts if the step waited for it."""
    waiting = miss.finding.device if miss.has_waited else None
    return next((each for each in breaches if not each.may_come or each.party == waiting), None)


def finding_of(history: History, breach: Breach, requirements: Mapping[str, Requirement]) -> Finding:
    step = breach.evidence[0].step
    lines = (each.line for each in history.entries if isinstance(each, StepBegan) and each.step == step)
    return Finding(
        level=requirements[breach.requirement].level,
        step=step,
        line=next(lines, 0),
        device=breach.party,
        agent=history.devices[breach.party].agent if breach.side == "sdk" else history.server or WIRE,
        subject=SUBJECT,
        mismatches=(
            Mismatch("", breach.problem, f"{breach.detail}; {breach.requirement} holds in every case"),
        ),
        requirement=breach.requirement,
        evidence=tuple(sorted(each.index for each in breach.evidence)),
    )
