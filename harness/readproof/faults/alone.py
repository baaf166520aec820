"""What the model kills with every expectation ignored, and what the sweep kills with no case at all."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import zip_longest
from math import log
from random import Random
from typing import Literal

from readproof.catalogue.model import CaseInstance
from readproof.faults.library import Graft, library, profile_of
from readproof.faults.trials import (
    KILL_TIMEOUT_SCALE,
    Trial,
    cases_for,
    is_kill,
    recorded_sweep,
    runs_of,
    worker,
    written_cases,
)
from readproof.files.document import Document
from readproof.resources import FIXTURES
from readproof.runs.known.causes import outline

Judge = Literal["model", "sweep"]

SUBJECTS: dict[Judge, str] = {
    "model": "AUN-(ORDER|QUERY|MAP|TARGET|TOPIC|EVENT|CACHE|SYNC|RECV|UNREAD)"
    "|AK-(CURSOR|MERGE|SYNC|THREAD|UNREAD|RECEIPT|NOTIF|STREAM)",
    "sweep": "AUN-(RECV|IDENT|SYNC|CONN-(08|1|2)|CACHE-13|XSDK-04)|AK-(DEBOUNCE|ADMIT|SYNC|STREAM)",
}
"""The requirements whose faults each is measured on: positions, events, deliveries and counts for the model,
and for the sweep timing, reconnects, fetching and identity."""

_killers = defaultdict[str, list[CaseInstance]](list)
"""The points that have killed a fault in this process, by profile. They are likely to kill the next."""


def is_subject(judge: Judge, graft: Graft) -> bool:
    if graft.kind == "variations" or graft.batch:
        return judge == "sweep" and graft.kind != "references"
    return bool(re.match(SUBJECTS[judge], graft.breaks)) and (judge == "model" or graft.kind == "clients")


def try_alone(name: str, judge: Judge, most: int, scale: float) -> Trial:
    """Tries up to `most` runs. For a legal variation, a hit is a false alarm."""
    graft = library()[name]
    is_legal = graft.kind == "variations"
    runs = _without_expectations(graft) if judge == "model" else _points(graft, scale)
    for _, instance in zip(range(most), runs, strict=False):
        result = worker().run(instance, graft, scale * KILL_TIMEOUT_SCALE / 2)
        if result.status.is_clean or not (is_legal or is_kill(graft, result)):
            continue
        if result.worst_finding and result.worst_finding.timed_out:  # The machine may only have been busy.
            result = worker().run(instance, graft, scale * (1 if is_legal else KILL_TIMEOUT_SCALE * 2))
        if not result.status.is_clean if is_legal else is_kill(graft, result):
            _killers[instance.case.profile].insert(0, instance)
            return Trial(name, instance.case.id, result.reason)
    return Trial(name, "", "")


def _without_expectations(fault: Graft) -> Iterator[CaseInstance]:
    rows = (row for case in cases_for(fault) for row in written_cases()[case])
    return (replace(instance, is_model_only=True) for row in rows for instance in runs_of(row))


def _points(graft: Graft, scale: float) -> Iterator[CaseInstance]:
    """The scenarios and their points, likely ones first. A variation's own frames give its points."""
    swept = recorded_sweep(profile_of(graft), graft.name * (graft.kind == "variations"), scale)
    scenarios, points = [each for each, _ in swept], [point for _, own in swept for point in own]
    points = Random(graft.name).sample(points, len(points))
    last_time = [each for each in (*scenarios, *points) if each.case.id == _last_killers().get(graft.name)]
    orders = [
        last_time,
        _nearest(scenarios, graft),
        _nearest(points, graft),
        _killers[profile_of(graft)],
        points,
    ]
    return iter({each.id: each for turn in zip_longest(*orders) for each in turn if each}.values())


@cache
def _last_killers() -> dict[str, str]:
    return dict(Document(FIXTURES / "faults" / "killing-points.yaml").value)


def _nearest(runs: Sequence[CaseInstance], graft: Graft) -> list[CaseInstance]:
    """Puts first those that share the rarest steps with a case that claims the graft's requirement."""
    own = {each.id: frozenset(outline(each.case.steps)) for each in runs}
    counts = Counter(step for steps in own.values() for step in steps)
    claiming = (row for case in cases_for(graft) for row in written_cases()[case])
    wanted = {frozenset(outline(row.steps)) for row in claiming if graft.breaks in row.covers}
    seen, distances = Counter[frozenset[str]](), {}
    for name, steps in own.items():
        shared = (sum(log(len(runs) / counts[step]) for step in steps & each) for each in wanted)
        seen[steps] += 1  # Runs with the same kinds of step are likely to end alike.
        distances[name] = -max(shared, default=0) / seen[steps]
    return sorted(runs, key=lambda each: distances[each.id])
