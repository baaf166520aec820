"""`readproof vectors`."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from readproof.activity import ActivitySignal
from readproof.agents.pool import AgentPool
from readproof.catalogue.filters import narrow
from readproof.catalogue.model import Case, CaseInstance
from readproof.cli import options
from readproof.cli.journalling import JournalledRun
from readproof.cli.output import announce
from readproof.cli.running import check_known_failures, show_files, typed_command
from readproof.engine.results import Result, Status
from readproof.errors import UsageError
from readproof.profiles.arkret.vectors.loading import load_vectors
from readproof.profiles.arkret.vectors.runner import run_vectors
from readproof.reports.writing import report_folder
from readproof.runs.known.excusing import KnownFailures
from readproof.runs.outcome.journal import Header, now, this_environment
from readproof.runs.parties.agent_set import AgentSet, discover_agents
from readproof.runs.planning.plan import Plan


def vectors(
    agents: Annotated[list[str], Option("--agent", metavar="SPEC", help="As for run; repeatable.")],
    paths: Annotated[
        list[Path] | None,
        Argument(metavar="[PATH]...", help="A checkout of Arkret's spec, or fixture files to run alone."),
    ] = None,
    keyword: options.Keyword = "",
    out: options.Out = Path("reports"),
    complete: options.Complete = False,
    known_failures: options.KnownFailures = None,
    record_failures: Annotated[
        Path | None, Option(metavar="FILE", help="Write the failures to this known-failures file.")
    ] = None,
    timeout_scale: options.TimeoutScale = 1.0,
    verbose: options.Verbose = False,
) -> None:
    """Run Arkret's test vectors, and readproof's own, against agents' pure functions, with no server."""
    with report_folder(out):
        found = load_vectors(paths or ())
        cases = [each.case for each in found]
        check_known_failures(known_failures or (), record_failures)
        agent_set = discover_agents(agents, announce, timeout_scale)
        known = KnownFailures(agent_set.specs.values(), known_failures or (), agents=agent_set.agents)
        plan = _plan(cases, agent_set, known, keyword)
        run = JournalledRun(plan, out, verbose)

        def take(instance: CaseInstance, result: Result) -> None:
            run.take(known.judge(instance, result))

        async def drive() -> None:
            launchers = {name: spec.launcher for name, spec in agent_set.specs.items()}
            pool = AgentPool(launchers, ActivitySignal(), timeout_scale, run.logs)
            vectors = {each.case.id: each.vector for each in found}
            await run_vectors(plan.instances, vectors, pool, timeout_scale, take)

        outcome = run.carry_out(lambda: asyncio.run(drive()))
        show_files(out, record_failures, cases, plan, outcome)
    raise typer.Exit(outcome.exit_code(complete))


def _plan(cases: Sequence[Case], agent_set: AgentSet, known: KnownFailures, keyword: str) -> Plan:
    every = [CaseInstance(case, (name,), {}) for case in cases for name in agent_set.specs]
    instances = narrow(every, keyword, "") if keyword else every
    if not instances:
        raise UsageError(f"no vector matches -k {keyword}", "leave out -k and add -v to see their ids")
    left_out = len(every) - len(instances)
    header = Header(
        command=typed_command(),
        started=now(),
        environment=this_environment(),
        agents=tuple(agent_set.agents),
        planned=tuple(Result.of(instance, Status.NOT_RUN) for instance in instances),
        narrowed=(
            *([f"the selection leaves out {left_out} of the fixtures' runs"] if left_out else ()),
            *known.vague(instances),
        ),
        gate_failures=tuple(known.mistakes(cases)),
        accepted_lacks=known.accepted_lacks,
        notes=tuple(known.notes(cases)),
    )
    # Vectors are too quick to be worth resuming, so they need no fingerprints.
    return Plan(header, instances, {instance.id: {} for instance in instances})


COMMAND = vectors
