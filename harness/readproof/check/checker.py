"""Judging a history: which findings it has, and who is blamed for them."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from readproof.catalogue.model import WIRE, Requirement
from readproof.check.blame import side_of_miss
from readproof.check.model import Breach, Model
from readproof.engine.history import History, Judge, Missed, Settled, Side, StepBegan
from readproof.engine.results import Finding, Mismatch
from readproof.wire.frames import Frame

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


class Checker(Judge):
    """Judges one history, as it grows. All that it keeps is what the model has said of it so far."""

    def __init__(self, model: Model, requirements: Mapping[str, Requirement]) -> None:
        self._model = model
        self._requirements = requirements
        self._said: dict[tuple[int, ...], list[Breach]] = {}
        self._given_up: set[Hashable] = set()

    def awaited(self, history: History) -> set[Side]:
        return {
            each.side
            for each in self._breaches(history)
            if each.may_come and _sign(each) not in self._given_up
        }

    def stop_waiting(self, history: History) -> None:
        self._given_up.update(map(_sign, self._breaches(history)))

    def has_failed(self, history: History) -> bool:
        return any(map(self._is_must, self._breaches(history)))

    def check(self, history: History) -> Judgement:
        """Returns the steps' own findings and the model's: the server's first, and each device's first."""
        settled = (each for each in history.entries if isinstance(each, Settled))
        breaches = [b for each in settled for b in self._breaches(history, each)] + self._breaches(history)
        if any(each.side == "server" for each in breaches):  # An SDK cannot pass on what it was never given.
            breaches = [each for each in breaches if each.side == "server" or not each.may_come]
        breaches.sort(key=lambda each: (not self._is_must(each), each.side != "server"))
        misses = [entry for entry in history.entries if isinstance(entry, Missed)]
        firsts: dict[str, Breach] = {}
        for breach in () if history.was_cut_short else breaches:
            # After a step's warning, what is missing or only unadvised is likely to have the same cause.
            if not misses or (self._is_must(breach) and not breach.may_come):
                firsts.setdefault("" if breach.side == "server" else breach.party, breach)
        found: list[tuple[Finding, Missed | Breach]] = [(miss.finding, miss) for miss in misses]
        found += [(finding_of(history, each, self._requirements), each) for each in firsts.values()]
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

    def _breaches(self, history: History, up_to: Settled | None = None) -> list[Breach]:
        key = (up_to.index, len(up_to.online)) if up_to else (len(history.entries), len(history.online))
        if key not in self._said:
            self._said[key] = list(self._model(_before(history, up_to) if up_to else history))
        return self._said[key]

    def _is_must(self, breach: Breach) -> bool:
        return self._requirements[breach.requirement].level == "must"


def _sign(breach: Breach) -> Hashable:
    return breach.requirement, breach.party, breach.problem, breach.detail


def _before(history: History, settled: Settled) -> History:
    """The history as it stood at a `settle`, when frames that were released later were still held."""
    entries = [
        structs.replace(each, arrived=None)
        if isinstance(each, Frame) and (each.arrived or 0) > settled.index
        else each
        for each in history.entries[: settled.index]
    ]
    return structs.replace(history, entries=entries, online=settled.online)


def _cause_of(miss: Missed, breaches: Sequence[Breach]) -> Breach | None:
    """The breach that explains a step's failure. What is only missing counts if the step waited for it."""
    waiting = miss.finding.device if miss.finding.timed_out else None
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
            Mismatch("", breach.problem, f"{breach.detail}; {breach.requirement} is checked in every case"),
        ),
        requirement=breach.requirement,
        evidence=tuple(sorted(each.index for each in breach.evidence)),
        timed_out=breach.may_come,
    )
