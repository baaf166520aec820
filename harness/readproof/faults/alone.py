"""What the model kills with every expectation ignored, and what the sweep kills with no case at all."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from random import Random
from typing import Literal

from readproof.catalogue.lineups import instances_of
from readproof.catalogue.model import CaseInstance
from readproof.engine.results import Status
from readproof.faults.library import Graft, library, profile_of
from readproof.faults.trials import (
    KILL_TIMEOUT_SCALE,
    Trial,
    cases_for,
    is_kill,
    runs_of,
    worker,
    written_cases,
)
from readproof.faults.worker import FAULTY
from readproof.search.points import points_of
from readproof.search.sweeping import load_scenarios

Judge = Literal["model", "sweep"]

SUBJECTS: dict[Judge, str] = {
    "model": "AUN-(ORDER|QUERY|MAP|TARGET|TOPIC|EVENT|CACHE|SYNC|RECV|UNREAD)"
    "|AK-(CURSOR|MERGE|SYNC|THREAD|UNREAD|RECEIPT|NOTIF|STREAM)",
    "sweep": "AUN-(RECV|IDENT|SYNC|CONN-(08|1|2)|CACHE-13|XSDK-04)|AK-(DEBOUNCE|ADMIT|SYNC|STREAM)",
}
"""The requirements whose faults each is measured on: positions, events, deliveries and counts for the model,
and for the sweep timing, reconnects, fetching and identity."""

_killers: list[CaseInstance] = []
"""The points that have killed a fault in this process. They are likely to kill the next."""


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
        if result.status in (Status.PASSED, Status.UNSUPPORTED) or not (is_legal or is_kill(graft, result)):
            continue
        if result.worst_finding and result.worst_finding.timed_out:  # The machine may only have been busy.
            result = worker().run(instance, graft, scale * (1 if is_legal else KILL_TIMEOUT_SCALE * 2))
        if result.status not in (Status.PASSED, Status.UNSUPPORTED) if is_legal else is_kill(graft, result):
            if judge == "sweep" and instance not in _killers:
                _killers.insert(0, instance)
            return Trial(name, instance.case.id, result.reason)
    return Trial(name, "", "")


def _without_expectations(fault: Graft) -> Iterator[CaseInstance]:
    rows = (row for case in cases_for(fault) for row in written_cases()[case])
    return (replace(instance, is_model_only=True) for row in rows for instance in runs_of(row))


def _points(graft: Graft, scale: float) -> Iterator[CaseInstance]:
    """The scenarios and their points, likely ones first. A variation's own frames give its points."""
    scenarios, points = _sweep_of(profile_of(graft), graft.name * (graft.kind == "variations"), scale)
    likely = [each for each in _killers if each.case.profile == profile_of(graft)]
    yield from likely
    yield from (
        each
        for each in (*scenarios, *Random(graft.name).sample(points, len(points)))
        if each.id not in {one.id for one in likely}
    )


@cache
def _sweep_of(profile: str, variation: str, scale: float) -> tuple[list[CaseInstance], list[CaseInstance]]:
    scenarios = [
        run for each in load_scenarios(()) if each.profile == profile for run in instances_of(each, [FAULTY])
    ]
    recordings = ((each, worker().run(each, library().get(variation), scale)) for each in scenarios)
    return scenarios, [
        point
        for each, result in recordings
        if result.status is Status.PASSED
        for point in points_of(each, result)
    ]
