"""Which runs a command asks for."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from readproof.catalogue.lineups import runs_of
from readproof.catalogue.model import PHASES, Case, Run
from readproof.errors import UsageError, suggest
from readproof.runs.journal import Shard
from readproof.runs.roster import Roster

Narrow = Callable[[list[Run], str, str], list[Run]]
"""Applies `-k` and `-m`."""


@dataclass(frozen=True)
class Selection:
    paths: Sequence[Path] = ()
    profiles: Sequence[str] = ()
    phases: Sequence[str] = ()
    keyword: str = ""
    tags: str = ""
    shard: Shard | None = None
    start_from: str = ""
    shuffle: int | None = None

    def admits(self, case: Case) -> bool:
        return case.profile in (self.profiles or [case.profile]) and case.phase in (self.phases or PHASES)


def expand(cases: Sequence[Case], roster: Roster) -> list[Run]:
    return [
        run
        for case in cases
        for run in runs_of(case, roster.serving(case.profile), roster.partner_for(case.profile))
    ]


def needs_partner(cases: Sequence[Case], roster: Roster) -> bool:
    return any(case.matrix and len(roster.serving(case.profile)) == 1 for case in cases)


def select(cases: Sequence[Case], roster: Roster, selection: Selection, narrow: Narrow) -> list[Run]:
    """The runs of all shards together, in phase order."""
    for profile in selection.profiles:
        if not roster.serving(profile):
            raise UsageError(f"none of the agents supports the profile {profile}")
    runs = expand([case for case in cases if selection.admits(case)], roster)
    if runs and (selection.keyword or selection.tags):
        runs = narrow(runs, selection.keyword, selection.tags)
    if not runs:
        raise UsageError("the selection matches no case", "`readproof list` shows the cases with their tags")
    return runs


def take_shard(runs: list[Run], shard: Shard | None) -> list[Run]:
    """Dealt out like cards, agent by agent, so that each shard gets its share of the slow ones."""
    if shard is None:
        return runs
    dealt = sorted(runs, key=lambda run: (run.lineup, run.id))[shard.index - 1 :: shard.count]
    ids = {run.id for run in dealt}
    return [run for run in runs if run.id in ids]


def skipped_before(runs: list[Run], start: str) -> set[str]:
    """The ids of the runs that `--from` passes over."""
    if not start:
        return set()
    for index, run in enumerate(runs):
        is_phase_reached = start.lower() in PHASES[: PHASES.index(run.case.phase) + 1]
        if is_phase_reached or start == run.id or run.case.is_named(start):
            return {skipped.id for skipped in runs[:index]}
    names = [*PHASES, *(run.case.id for run in runs)]
    hint = "" if start.lower() in PHASES else suggest(start, names)
    raise UsageError(f"--from {start} names no phase or case of this selection", hint)


def shuffled(runs: list[Run], seed: int | None) -> list[Run]:
    if seed is None:
        return runs
    return sorted(random.Random(seed).sample(runs, len(runs)), key=lambda run: PHASES.index(run.case.phase))
