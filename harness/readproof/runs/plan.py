"""Planning a run: from a selection and a roster to the journal's header."""

import platform
from collections.abc import Sequence
from dataclasses import dataclass

from readproof import __version__
from readproof.catalogue.loading import built_in_cases
from readproof.catalogue.model import Case, Run
from readproof.engine.results import Result, Status
from readproof.files.digests import digest
from readproof.runs.fingerprints import Fingerprints
from readproof.runs.journal import Fingerprint, Header, now
from readproof.runs.known import KnownFailures
from readproof.runs.roster import Roster
from readproof.runs.selection import Narrow, Selection, expand, select, shuffled, skipped_before, take_shard


@dataclass(frozen=True)
class Plan:
    header: Header
    runs: list[Run]
    """What is to be run or reused, in order."""
    fingerprints: dict[str, Fingerprint]


def make_plan(
    cases: Sequence[Case],
    selection: Selection,
    roster: Roster,
    known: KnownFailures,
    narrow: Narrow,
    *,
    command: str,
    run_id: str,
) -> Plan:
    all_shards = select(cases, roster, selection, narrow)
    skipped = skipped_before(all_shards, selection.start_from)
    fingerprinter = Fingerprints(roster, known)
    fingerprints = {run.id: fingerprinter.of(run) for run in all_shards}
    runs = take_shard(all_shards, selection.shard)
    skip_reason = f"skipped by --from {selection.start_from}"
    orphans = known.orphans(cases)
    header = Header(
        command=command,
        run_id=run_id,
        started=now(),
        environment={
            "readproof": __version__,
            "python": platform.python_version(),
            "platform": platform.platform(),
        },
        agents=tuple(roster.agents),
        planned=tuple(
            Result.of(run, Status.NOT_RUN, skip_reason if run.id in skipped else "") for run in runs
        ),
        narrowed=_why_narrow(all_shards, selection, roster),
        gate_failures=tuple(known.orphans([*built_in_cases(), *cases]) if orphans else ()),
        shard=selection.shard,
        selection=digest(fingerprints),
    )
    return Plan(
        header, shuffled([run for run in runs if run.id not in skipped], selection.shuffle), fingerprints
    )


def _why_narrow(runs: list[Run], selection: Selection, roster: Roster) -> tuple[str, ...]:
    reasons = [f"{error.cause}, so it was left out" for error in roster.left_out]
    if selection.paths and not any(run.case.is_built_in for run in runs):
        return (*reasons, "the run held only the given case files, not the built-in catalogue")
    catalogue = [case for case in built_in_cases() if case.profile in (selection.profiles or [case.profile])]
    chosen = {run.id for run in runs if run.case.is_built_in}
    if missing := sum(run.id not in chosen for run in expand(catalogue, roster)):
        reasons.append(f"the selection leaves out {missing} of the catalogue's runs")
    return tuple(reasons)
