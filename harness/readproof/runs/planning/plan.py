"""Planning a run: from a selection and the agents to the journal's header."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from readproof.catalogue.loading import built_in_cases, passed_over
from readproof.catalogue.model import Case, CaseInstance
from readproof.engine.results import Result, Status
from readproof.files.digests import digest
from readproof.runs.known.excusing import KnownFailures
from readproof.runs.outcome.journal import Fingerprint, Header, now, this_environment
from readproof.runs.parties.agent_set import AgentSet
from readproof.runs.parties.loaded_files import LoadedFiles
from readproof.runs.parties.servers import ServerInfo
from readproof.runs.planning.fingerprints import Fingerprints
from readproof.runs.planning.selection import (
    Selection,
    expand,
    select,
    shuffled,
    skipped_before,
    skipped_files,
    take_shard,
)


@dataclass(frozen=True)
class Plan:
    header: Header
    instances: list[CaseInstance]
    """What is to be run or reused, in order."""
    fingerprints: dict[str, Fingerprint]
    files: dict[str, LoadedFiles] = field(default_factory=dict)


def make_plan(
    cases: Sequence[Case],
    selection: Selection,
    agent_set: AgentSet,
    known: KnownFailures,
    *,
    command: str,
    run_id: str,
    server: ServerInfo | None = None,
    whole: Sequence[Case] = (),
) -> Plan:
    all_shards = select(cases, agent_set, selection)
    skipped = skipped_before(all_shards, selection.start_from)
    fingerprinter = Fingerprints(agent_set, known, server)
    repeats = {"--repeat": str(selection.repeat)} if selection.repeat > 1 else {}
    fingerprints = {instance.id: fingerprinter.of(instance) | repeats for instance in all_shards}
    instances = take_shard(all_shards, selection.shard)
    skip_reason = f"skipped by --from {selection.start_from}"
    header = Header(
        command=command,
        run_id=run_id,
        started=now(),
        environment=this_environment(),
        agents=tuple(agent_set.agents),
        server=server,
        planned=tuple(
            replace(
                Result.of(instance, Status.NOT_RUN, skip_reason if instance.id in skipped else ""),
                server=server.name if server else "",
            )
            for instance in instances
        ),
        narrowed=(
            *_why_narrow(all_shards, selection, agent_set, whole),
            *_untested_agents(all_shards, agent_set),
            *skipped_files(cases, agent_set, selection),
            *passed_over(selection.paths),
            *known.vague(all_shards),
        ),
        gate_failures=tuple(known.mistakes(cases)),
        notes=tuple(known.notes(cases)),
        accepted_lacks=known.accepted_lacks,
        shard=selection.shard,
        selection=digest(fingerprints),
    )
    return Plan(
        header,
        shuffled([instance for instance in instances if instance.id not in skipped], selection.shuffle),
        fingerprints,
        agent_set.files,
    )


def _untested_agents(instances: list[CaseInstance], agent_set: AgentSet) -> list[str]:
    """Otherwise a built-in beside the user's agent could earn the pass alone."""
    profiles = {instance.case.profile for instance in instances}
    return [
        f"{agent.name} was not tested: it has no profile but {', '.join(agent.hello.profiles)}"
        for agent in agent_set.agents
        if profiles.isdisjoint(agent.hello.profiles)
        and not ((manifest := agent_set.specs[agent.name].manifest) and manifest.is_built_in)
    ]


def _why_narrow(
    instances: list[CaseInstance], selection: Selection, agent_set: AgentSet, whole: Sequence[Case]
) -> tuple[str, ...]:
    reasons = [f"{error.cause}, so it was left out" for error in agent_set.left_out]
    files = {case.path for case in whole}
    chosen = {each.id for each in instances if (each.case.path in files if whole else each.case.is_built_in)}
    if selection.paths and not chosen:
        return (*reasons, "the run held only the given case files, not the built-in catalogue")
    whole = whole or built_in_cases()  # A run of the user's own files need not wait for this.
    catalogue = [case for case in whole if case.profile in (selection.profiles or [case.profile])]
    if missing := sum(instance.id not in chosen for instance in expand(catalogue, agent_set)):
        reasons.append(f"the selection leaves out {missing} of the catalogue's runs")
    return tuple(reasons)
