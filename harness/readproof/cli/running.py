"""`readproof run`: plan, run, journal, report."""

import asyncio
import contextlib
import gc
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from readproof.agents.started import StartedAgents
from readproof.catalogue.loading import built_in_cases, load_cases
from readproof.catalogue.model import Case
from readproof.cli.journalling import JournalledRun
from readproof.cli.output import announce, say, show_error
from readproof.cli.run_options import RunOptions
from readproof.engine.results import Result
from readproof.reports import allure
from readproof.resources import shown_path
from readproof.runs.known.excusing import KnownFailures
from readproof.runs.known.file import NO_REASON_YET, read_known_file
from readproof.runs.known.recording import record_failures
from readproof.runs.outcome.verdict import Outcome
from readproof.runs.parties.agent_set import AgentSet, add_partner, discover_agents
from readproof.runs.parties.environment import open_environment
from readproof.runs.parties.servers import open_server
from readproof.runs.planning.plan import Plan, make_plan
from readproof.runs.planning.selection import Selection, needs_partner
from readproof.runs.scheduling.job import Job, start_worker
from readproof.runs.scheduling.lanes import Host
from readproof.runs.scheduling.repeats import run_repeatedly
from readproof.runs.scheduling.runner import Runner, Taker
from readproof.runs.scheduling.worker import Attempt
from readproof.system import enter_pressed, import_aiohttp_quickly, join_command
from readproof.values import counted, redact

NO_TIMEOUTS = 1e6
"""The timeout scale of `--no-timeouts`."""


def execute(selection: Selection, options: RunOptions) -> Outcome:
    """The caller holds the report folder."""
    cases = load_cases(selection.paths)
    with planned_run(cases, selection, options) as (plan, agent_set):
        outcome = _carry_out(plan, agent_set, options, selection.repeat)
    show_files(options.out, options.record_failures, cases, plan, outcome)
    show_how_to_go_on(outcome, options)
    return outcome


@contextlib.contextmanager
def planned_run(
    cases: Sequence[Case], selection: Selection, options: RunOptions, whole: Sequence[Case] = ()
) -> Iterator[tuple[Plan, AgentSet]]:
    """Starts the agents and the server. A `pass` needs all of `whole`, which is by default the catalogue."""
    check_known_failures(options.known_failures or (), options.record_failures)
    gc.freeze()  # Neither the cases nor the modules are ever garbage.
    import_aiohttp_quickly()
    with (
        open_environment(options.docker, options.by_name, announce) as environment,
        contextlib.closing(StartedAgents()) as started,
    ):
        # Other workers start agents of their own, and a container is greeted with no network.
        kept = started if options.workers <= 1 and not options.docker else None
        agent_set = discover_agents(options.agents or (), announce, options.timeout_scale, environment, kept)
        for error in agent_set.left_out:
            show_error(error, "left out")
        if needs_partner(cases, agent_set, selection):
            add_partner(agent_set, announce, options.timeout_scale)
        deployment = options.server.deployment if options.server else None
        known = KnownFailures(
            agent_set.specs.values(), options.known_failures or (), deployment, agent_set.agents
        )
        with open_server(deployment, options.timeout_scale, announce) as server:
            plan = make_plan(
                cases,
                selection,
                agent_set,
                known,
                command=typed_command(),
                run_id=options.run_id,
                server=server,
                whole=whole,
            )
            yield plan, agent_set


def show_how_to_go_on(outcome: Outcome, options: RunOptions) -> None:
    if not options.record_failures and (outcome.verdict == "fail" or outcome.interrupted):
        say(f"continue: {typed_command('--resume')}")


def check_known_failures(given: Sequence[Path], to_record: Path | None) -> None:
    """A bad file is named before any agent is built."""
    for path in [*given, *([to_record] if to_record and to_record.exists() else [])]:
        read_known_file(path)


def typed_command(*extra: str) -> str:
    words = [*sys.argv[1:], *(word for word in extra if word not in sys.argv)]
    return join_command(["readproof", *map(redact, words)])


def _carry_out(plan: Plan, agent_set: AgentSet, options: RunOptions, repeat: int) -> Outcome:
    run = JournalledRun(plan, options.out, options.verbose, options.resume, options.trace == "all")

    def drive() -> Result | None:
        if not (instances := run.resumption.to_run):
            return None
        workers = min(options.workers, len(instances) * repeat)
        with open_runner(run, agent_set, options, workers) as (runner, report):
            if repeat > 1:
                return run_repeatedly(runner, instances, repeat, report, options.keep_going)
            return runner.run(instances, report, options.keep_going, run.hold)

    return run.carry_out(drive, not options.pause_on_failure)


@contextlib.contextmanager
def open_runner(
    run: JournalledRun, agent_set: AgentSet, options: RunOptions, workers: int
) -> Iterator[tuple[Runner, Taker]]:
    """Starts the workers. Yields their runner, and a function that adds an attempt to the run's reports."""

    async def pause(result: Result) -> None:
        run.terminal.failure(result)
        say("paused with the servers and devices still up; press Enter to go on", "bold")
        await enter_pressed()

    def report(attempt: Attempt) -> None:
        run.take(attempt.result, attempt.loaded)
        if session and job.allure:
            session.report(attempt)

    job = Job(
        agents=tuple(agent_set.agents),
        specs=tuple(spec.text for spec in agent_set.specs.values()),
        known_failures=tuple(map(str, options.known_failures or ())),
        timeout_scale=options.timeout_scale,
        allure=str((options.out / allure.FOLDER).absolute()) if options.allure else "",
        logs=str(run.logs),
        traces=str(options.out.absolute()),
        traces_all=options.trace == "all",
        sdk_log=options.sdk_log,
        environment=agent_set.environment,
        deployment=options.server.deployment if options.server else None,
        server_flags=options.server.flags if options.server else (),
    )
    with contextlib.ExitStack() as stack:
        session = None
        hosts: list[Host]
        if workers > 1 or options.allure:  # Only these need pytest, which is slow to import.
            from readproof.plugin.background import BackgroundSession

            session = stack.enter_context(BackgroundSession(job, workers))
        if session and workers > 1:
            hosts, loop = [*session.workers], stack.enter_context(asyncio.Runner())
        else:
            on_failure = pause if options.pause_on_failure else None
            worker = start_worker(job, agent_set.specs, on_failure, agent_set.started)
            hosts, loop = [stack.enter_context(contextlib.closing(worker))], worker.loop
        reused = [entry.result for entry in run.resumption.reused]
        is_debugged = options.pause_on_failure or options.timeout_scale >= NO_TIMEOUTS
        yield Runner(job, agent_set.specs, hosts, loop, reused, overlaps=not is_debugged), report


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
        lacks = sum(map(len, read_known_file(to_record).lacks.values()))
        more = f" and {counted(lacks, 'lack')}" if lacks else ""
        say(f"recorded: {counted(len(entries), 'failure')}{more} in {shown_path(to_record)}{plea}")
