"""`readproof run`: plan, run, journal, report."""

import contextlib
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from readproof.catalogue.loading import built_in_cases, load_cases
from readproof.catalogue.model import Case, CaseInstance
from readproof.cli.output import announce, console, say, show_error
from readproof.engine.results import Result
from readproof.files.writing import writing
from readproof.profiles import profile_module
from readproof.reports import allure
from readproof.reports.terminal import Terminal
from readproof.reports.writing import write_reports
from readproof.resources import shown_path
from readproof.runs.agent_set import AgentSet, add_partner, discover_agents
from readproof.runs.basic_steps import blocker_of
from readproof.runs.environment import open_environment
from readproof.runs.journal import (
    Ending,
    Entry,
    JournalWriter,
    archive_journal,
    now,
    read_journal,
)
from readproof.runs.known import KnownFailures
from readproof.runs.known_file import read_known_failures
from readproof.runs.plan import Plan, make_plan
from readproof.runs.recording import NO_REASON_YET, record_failures
from readproof.runs.resume import Resumption, resume
from readproof.runs.selection import Selection, needs_partner
from readproof.runs.verdict import Outcome, outcome_of
from readproof.runs.workers import Job, WorkerFactory
from readproof.system import enter_pressed, join_command
from readproof.values import redact

LOGS = "logs"


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    agents: Sequence[str]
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
    if not options.resume:  # While the agents start, this process has nothing else to do.
        threading.Thread(target=_import_ahead, args=[{case.profile for case in cases}]).start()
    recorded = (
        [options.record_failures] if options.record_failures and options.record_failures.exists() else []
    )
    for path in [*options.known_failures, *recorded]:  # A bad file is named before any agent is built.
        read_known_failures(path)
    with open_environment(options.docker, options.by_name, announce) as environment:
        agent_set = discover_agents(options.agents, announce, options.timeout_scale, environment)
        for error in agent_set.left_out:
            show_error(error, "left out")
        if needs_partner(cases, agent_set):
            add_partner(agent_set, announce, options.timeout_scale)
        known = KnownFailures(agent_set.specs.values(), options.known_failures)
        plan = make_plan(
            cases, selection, agent_set, known, _narrow, command=typed_command(), run_id=options.run_id
        )
        outcome = _carry_out(plan, agent_set, selection, options)
    _show_next_steps(cases, plan, outcome, options)
    return outcome


def _import_ahead(profiles: set[str]) -> None:
    for profile in profiles:
        profile_module(profile)
    import_module("readproof.plugin.driver")


def typed_command(*extra: str) -> str:
    words = [*sys.argv[1:], *(word for word in extra if word not in sys.argv)]
    return join_command(["readproof", *map(redact, words)])


def _narrow(instances: list[CaseInstance], keyword: str, tags: str) -> list[CaseInstance]:
    from readproof.plugin.driver import narrow

    return narrow(instances, keyword, tags)


def _carry_out(plan: Plan, agent_set: AgentSet, selection: Selection, options: RunOptions) -> Outcome:
    out = options.out
    resumption = (
        resume(plan.instances, plan.fingerprints, read_journal(out))
        if options.resume
        else Resumption(plan.instances)
    )
    if not options.resume:
        archive_journal(out)
    writer = JournalWriter(out, plan.header, resumption.reused, resumption.carried)
    with writing(out):
        allure.restore(out, {entry.result.id for entry in resumption.reused})
    _prepare_logs(out, () if options.resume else agent_set.specs)
    terminal = Terminal(console(), plan.header, options.verbose)
    terminal.begin(resumption, options.resume)

    def take(result: Result) -> None:
        writer.add(Entry(result, plan.fingerprints[result.id]))
        terminal.result(result)

    async def pause(result: Result) -> None:
        terminal.failure(result)
        say("paused with the servers and devices still up; press Enter to go on", "bold")
        await enter_pressed()

    job = Job(
        agents=tuple(agent_set.agents),
        specs=tuple(spec.text for spec in agent_set.specs.values()),
        blockers=tuple(filter(None, (blocker_of(entry.result) for entry in resumption.reused))),
        has_verdict=True,
        paths=tuple(map(str, selection.paths)),
        known_failures=tuple(map(str, options.known_failures)),
        timeout_scale=options.timeout_scale,
        allure=str((out / allure.FOLDER).absolute()) if options.allure else "",
        logs=str((out / LOGS).absolute()),
        environment=agent_set.environment,
    )
    factory = WorkerFactory(job, agent_set.specs, pause if options.pause_on_failure else None)
    try:
        with terminal.progress(resumption.to_run, animated=not options.pause_on_failure):
            stopped_by = _drive(resumption.to_run, factory, take, options)
        writer.end(
            Ending(now(), reason=f"stopped at the first failure, {stopped_by.id}" if stopped_by else "")
        )
    except KeyboardInterrupt:
        writer.end(Ending(now(), interrupted=True, reason="interrupted"))
    outcome = outcome_of(writer.journal)
    write_reports(out, outcome)
    terminal.end(outcome)
    return outcome


def _drive(
    instances: list[CaseInstance], factory: WorkerFactory, take: Callable[[Result], None], options: RunOptions
) -> Result | None:
    """Returns the failure that stopped the run, if one did."""
    if not instances:
        return None
    with contextlib.closing(factory):
        if options.workers <= 1:  # The agents start side by side, while pytest is still being imported.
            factory.worker().start_agents({name for instance in instances for name in instance.sdks})
        from readproof.plugin.driver import Driver

        driver = Driver(factory, take, options.keep_going, options.workers)
        driver.run(instances)
    return driver.stopped_by


def _prepare_logs(out: Path, afresh: Iterable[str]) -> None:
    with writing(out):
        (out / LOGS).mkdir(exist_ok=True)
        for agent in afresh:
            (out / LOGS / f"{agent}.agent.log").unlink(missing_ok=True)


def _show_next_steps(cases: Sequence[Case], plan: Plan, outcome: Outcome, options: RunOptions) -> None:
    say(f"reports: {shown_path(options.out)}", "dim")
    if options.record_failures:
        all_cases = {case.id: case for case in (*built_in_cases(), *cases)}.values()
        entries = record_failures(options.record_failures, list(all_cases), plan.instances, outcome)
        unexplained = sum(entry.reason == NO_REASON_YET for entry in entries)
        plea = f"; {unexplained} still without a reason" if unexplained else ""
        say(f"recorded: {len(entries)} in {shown_path(options.record_failures)}{plea}")
    elif outcome.verdict == "fail" or outcome.interrupted:
        say(f"continue: {typed_command('--resume')}")
