"""`readproof run`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from readproof.catalogue.model import PHASES
from readproof.catalogue.requirements import profile_names
from readproof.cli import options
from readproof.cli.running import NO_TIMEOUTS, RunOptions, execute
from readproof.cli.servers import choose_server
from readproof.errors import UsageError
from readproof.reports.writing import report_folder
from readproof.runs.outcome.journal import Shard, reopen_journal
from readproof.runs.planning.selection import Selection


def run(
    paths: options.Paths = None,
    agents: options.Agents = None,
    servers: options.Servers = None,
    allow_remote: options.AllowRemote = False,
    server_ca: options.ServerCa = None,
    resolve: options.Resolve = None,
    quiet_ms: options.QuietMs = None,
    profiles: options.Profiles = None,
    phases: options.Phases = None,
    keyword: options.Keyword = "",
    tags: options.Tags = "",
    workers: options.Workers = "1",
    shard: options.Shard = "",
    docker: options.Docker = False,
    by_name: Annotated[
        Path | None,
        Option(
            metavar="CA_FILE",
            help="For an SDK that needs real host names: listen on port 443, and write the certificate here.",
        ),
    ] = None,
    out: options.Out = Path("reports"),
    run_id: options.RunId = "",
    keep_going: options.KeepGoing = False,
    resume: options.Resume = False,
    start_from: Annotated[str, Option("--from", metavar="PHASE|CASE", help="Skip all before this.")] = "",
    complete: options.Complete = False,
    known_failures: options.KnownFailures = None,
    record_failures: options.RecordFailures = None,
    allure: Annotated[bool, Option("--allure", help="Also write Allure results.")] = False,
    timeout_scale: options.TimeoutScale = 1.0,
    no_timeouts: Annotated[bool, Option("--no-timeouts", help="Wait for ever, for a debugger.")] = False,
    pause_on_failure: Annotated[
        bool, Option("--pause-on-failure", help="Keep the servers and devices up until Enter is pressed.")
    ] = False,
    shuffle: Annotated[
        int | None, Option(metavar="SEED", help="Shuffle the cases within each phase.")
    ] = None,
    verbose: options.Verbose = False,
) -> None:
    """Run cases against agents, phase by phase."""
    with report_folder(out):
        if shard:
            reopen_journal(out)
        count = options.worker_count(workers, is_single=pause_on_failure or by_name is not None)
        if pause_on_failure and count > 1:
            raise UsageError("--pause-on-failure needs a single worker", "leave out -n")
        if by_name and (count > 1 or docker):
            raise UsageError("--by-name has one port 443, for a single worker", "leave out -n and --docker")
        server = choose_server(servers, allow_remote, server_ca, quiet_ms, resolve)
        profiles = options.chosen("profile", profiles, profile_names())
        selection = Selection(
            paths=paths or (),
            profiles=server.profiles(profiles) if server else profiles,
            phases=options.chosen("phase", phases, PHASES),
            keyword=keyword,
            tags=tags,
            shard=Shard(*options.shard_of(shard)) if shard else None,
            start_from=start_from,
            shuffle=shuffle,
        )
        run_options = RunOptions(
            agents=server.agents(agents or ()) if server else agents or (),
            server=server,
            out=out,
            run_id=run_id,
            workers=count,
            keep_going=keep_going or record_failures is not None,
            resume=resume,
            known_failures=known_failures or (),
            record_failures=record_failures,
            timeout_scale=NO_TIMEOUTS if no_timeouts else timeout_scale,
            pause_on_failure=pause_on_failure,
            docker=docker,
            by_name=by_name,
            allure=allure,
            verbose=verbose,
        )
        outcome = execute(selection, run_options)
    raise typer.Exit(outcome.exit_code(complete))


COMMANDS = {"run": run}
