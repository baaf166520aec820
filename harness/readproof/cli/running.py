"""`readproof run`: plan, run, journal, report."""

import contextlib
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from readproof.agents.started import StartedAgents
from readproof.catalogue.loading import built_in_cases, load_cases
from readproof.catalogue.model import Case, CaseInstance
from readproof.cli.journalling import JournalledRun
from readproof.cli.output import announce, say, show_error
from readproof.cli.preloading import preload_run, preload_servers
from readproof.cli.servers import ServerChoice
from readproof.engine.judging import broken
from readproof.engine.results import Result
from readproof.reports import allure
from readproof.resources import shown_path
from readproof.runs.agent_set import AgentSet, add_partner, discover_agents
from readproof.runs.basic_steps import blocker_of
from readproof.runs.environment import open_environment
from readproof.runs.known import KnownFailures
from readproof.runs.known_file import read_known_failures
from readproof.runs.plan import Plan, make_plan
from readproof.runs.recording import NO_REASON_YET, record_failures
from readproof.runs.selection import Selection, needs_partner
from readproof.runs.servers import open_server
from readproof.runs.stopping import StopRule
from readproof.runs.verdict import Outcome
from readproof.runs.workers import Job, WorkerFactory
from readproof.system import enter_pressed, join_command
from readproof.values import redact


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    agents: Sequence[str]
    server: ServerChoice | None
    out: Path
    run_id: str
    workers: int
    keep_going: bool
    resume: bool
    known_failures: Sequence[Path]
    record_failures: Path | None
    timeout_scale: float
    pause_on_failure: bool
    docker: bool
    by_name: Path | None
    allure: bool
    verbose: bool


def execute(selection: Selection, options: RunOptions) -> Outcome:
    """The caller holds the report folder."""
    cases = load_cases(selection.paths)
    if options.workers <= 1 and not options.resume:
        preload_servers(needs_trust_store=bool(options.server or options.docker))
    check_known_failures(options.known_failures, options.record_failures)
    with (
        open_environment(options.docker, options.by_name, announce) as environment,
        contextlib.closing(StartedAgents()) as started,
    ):
        # Other workers start agents of their own, and a container is greeted with no network.
        kept = started if options.workers <= 1 and not options.docker else None
        agent_set = discover_agents(options.agents, announce, options.timeout_scale, environment, kept)
        for error in agent_set.left_out:
            show_error(error, "left out")
        if needs_partner(cases, agent_set, selection):
            add_partner(agent_set, announce, options.timeout_scale)
        deployment = options.server.deployment if options.server else None
        known = KnownFailures(agent_set.specs.values(), options.known_failures, deployment)
        with open_server(deployment, options.timeout_scale, announce) as server:
            plan = make_plan(
                cases,
                selection,
                agent_set,
                known,
                command=typed_command(),
                run_id=options.run_id,
                server=server,
            )
            outcome = _carry_out(plan, agent_set, selection, options)
    show_files(options.out, options.record_failures, cases, plan, outcome)
    if not options.record_failures and (outcome.verdict == "fail" or outcome.interrupted):
        say(f"continue: {typed_command('--resume')}")
    return outcome


def check_known_failures(given: Sequence[Path], to_record: Path | None) -> None:
    """A bad file is named before any agent is built."""
    for path in [*given, *([to_record] if to_record and to_record.exists() else [])]:
        read_known_failures(path)


def typed_command(*extra: str) -> str:
    words = [*sys.argv[1:], *(word for word in extra if word not in sys.argv)]
    return join_command(["readproof", *map(redact, words)])


def _carry_out(plan: Plan, agent_set: AgentSet, selection: Selection, options: RunOptions) -> Outcome:
    out = options.out
    run = JournalledRun(plan, out, options.verbose, options.resume)

    async def pause(result: Result) -> None:
        run.terminal.failure(result)
        say("paused with the servers and devices still up; press Enter to go on", "bold")
        await enter_pressed()

    job = Job(
        agents=tuple(agent_set.agents),
        specs=tuple(spec.text for spec in agent_set.specs.values()),
        blockers=tuple(filter(None, (blocker_of(entry.result) for entry in run.resumption.reused))),
        has_verdict=True,
        paths=tuple(map(str, selection.paths)),
        known_failures=tuple(map(str, options.known_failures)),
        timeout_scale=options.timeout_scale,
        allure=str((out / allure.FOLDER).absolute()) if options.allure else "",
        logs=str(run.logs),
        environment=agent_set.environment,
        deployment=options.server.deployment if options.server else None,
        server_flags=options.server.flags if options.server else (),
    )
    factory = WorkerFactory(
        job, agent_set.specs, pause if options.pause_on_failure else None, agent_set.started
    )
    return run.carry_out(
        lambda: _drive(run.resumption.to_run, factory, run.take, options), not options.pause_on_failure
    )


def _drive(
    instances: list[CaseInstance], factory: WorkerFactory, take: Callable[[Result], None], options: RunOptions
) -> Result | None:
    """Returns the failure that stopped the run, if one did."""
    if not instances:
        return None
    rule = StopRule(instances, options.keep_going)
    with contextlib.closing(factory):
        if options.workers <= 1:
            preload_run({instance.case.profile for instance in instances})
            factory.expect(instances)
        if options.workers > 1 or options.allure:  # Only these need pytest, which is slow to import.
            from readproof.plugin.driver import Driver

            Driver(factory, take, rule, options.workers).run(instances)
        else:
            for instance in instances:
                try:
                    result = factory.run(instance)
                except Exception as error:
                    result = broken(instance, error)
                take(result)
                if rule.stops_after(result):
                    break
    return rule.stopped_by


def show_files(
    out: Path, to_record: Path | None, cases: Sequence[Case], plan: Plan, outcome: Outcome
) -> None:
    """Says where the reports are, and records the failures if that was asked for."""
    say(f"reports: {shown_path(out)}", "dim")
    if to_record:
        all_cases = {case.id: case for case in (*built_in_cases(), *cases)}.values()
        entries = record_failures(to_record, list(all_cases), plan.instances, outcome)
        unexplained = sum(entry.reason == NO_REASON_YET for entry in entries)
        plea = f"; {unexplained} still without a reason" if unexplained else ""
        say(f"recorded: {len(entries)} in {shown_path(to_record)}{plea}")
