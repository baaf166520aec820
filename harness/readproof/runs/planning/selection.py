"""Which runs a command asks for."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from readproof.agents.specs import PARTNER
from readproof.catalogue.filters import narrow
from readproof.catalogue.lineups import instances_of
from readproof.catalogue.model import PHASES, Case, CaseInstance
from readproof.errors import UsageError, suggest
from readproof.resources import FIXTURES
from readproof.runs.outcome.journal import Shard
from readproof.runs.parties.agent_set import AgentSet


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
    repeat: int = 1

    def admits(self, case: Case) -> bool:
        return case.profile in (self.profiles or [case.profile]) and case.phase in (self.phases or PHASES)


def expand(cases: Sequence[Case], agent_set: AgentSet) -> list[CaseInstance]:
    profiles = {case.profile for case in cases}
    agents = {profile: (agent_set.serving(profile), agent_set.partner_for(profile)) for profile in profiles}
    return [instance for case in cases for instance in instances_of(case, *agents[case.profile])]


def needs_partner(cases: Sequence[Case], agent_set: AgentSet, selection: Selection) -> bool:
    """Whether a lone agent is in a selected matrix, be that with the partner or with itself."""
    matrices = [
        instance
        for case in cases
        if case.matrix and selection.admits(case) and len(agents := agent_set.serving(case.profile)) == 1
        for partner in (PARTNER, "")
        for instance in instances_of(case, agents, partner)
    ]
    return bool(narrow(matrices, selection.keyword, selection.tags))


def select(cases: Sequence[Case], agent_set: AgentSet, selection: Selection) -> list[CaseInstance]:
    """The runs of all shards together, in phase order."""
    for profile in selection.profiles:
        if not agent_set.serving(profile):
            raise UsageError(f"none of the agents supports the profile {profile}")
    instances = expand([case for case in cases if selection.admits(case)], agent_set)
    if instances and (selection.keyword or selection.tags):
        instances = narrow(instances, selection.keyword, selection.tags)
    if not instances and (skipped := skipped_files(cases, agent_set, selection)):
        raise UsageError(f"the selection matches no case: {skipped[0]}")
    if not instances:
        raise UsageError("the selection matches no case", "`readproof list` shows the cases with their tags")
    return instances


def skipped_files(cases: Sequence[Case], agent_set: AgentSet, selection: Selection) -> list[str]:
    """A remark for each case file that the user asked for, and that none of the agents can run."""
    named = {path.resolve() for path in selection.paths}
    files = {
        f"{case.location} was skipped: no agent has the profile {case.profile}": None
        for case in cases
        if (case.path in named or not (case.is_built_in or case.path.is_relative_to(FIXTURES)))
        and selection.admits(case)
        and not agent_set.serving(case.profile)
    }
    return list(files)


def take_shard(instances: list[CaseInstance], shard: Shard | None) -> list[CaseInstance]:
    """The runs are dealt out agent by agent, so that each shard gets its share of the slow ones."""
    if shard is None:
        return instances
    dealt = sorted(instances, key=lambda instance: (instance.lineup, instance.id))[
        shard.index - 1 :: shard.count
    ]
    ids = {instance.id for instance in dealt}
    return [instance for instance in instances if instance.id in ids]


def skipped_before(instances: list[CaseInstance], start: str) -> set[str]:
    """The ids of the runs that `--from` passes over."""
    if not start:
        return set()
    for index, instance in enumerate(instances):
        is_phase_reached = start.lower() in PHASES[: PHASES.index(instance.case.phase) + 1]
        if is_phase_reached or start == instance.id or instance.case.is_named(start):
            return {skipped.id for skipped in instances[:index]}
    names = [*PHASES, *(instance.case.id for instance in instances)]
    hint = "" if start.lower() in PHASES else suggest(start, names)
    raise UsageError(f"--from {start} names no phase or case of this selection", hint)


def shuffled(instances: list[CaseInstance], seed: int | None) -> list[CaseInstance]:
    if seed is None:
        return instances
    return sorted(
        random.Random(seed).sample(instances, len(instances)),
        key=lambda instance: PHASES.index(instance.case.phase),
    )
