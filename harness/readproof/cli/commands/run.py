"""`readproof run`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from readproof.catalogue.model import PHASES
from readproof.cli import options
from readproof.cli.run_options import RunOptions, with_run_options
from readproof.cli.running import NO_TIMEOUTS, execute
from readproof.errors import UsageError


@with_run_options
def run(
    chosen: RunOptions,
    paths: options.Paths = None,
    phases: options.Phases = None,
    by_name: Annotated[
        Path | None,
        Option(
            metavar="CA_FILE",
            help="For an SDK that needs real host names: listen on port 443, and write the certificate here.",
        ),
    ] = None,
    start_from: Annotated[str, Option("--from", metavar="PHASE|CASE", help="Skip all before this.")] = "",
    repeat: Annotated[
        int, Option(min=1, max=10_000, metavar="N", help="Make each run N times, and give its failure rate.")
    ] = 1,
    allure: Annotated[bool, Option("--allure", help="Also write Allure results.")] = False,
    no_timeouts: Annotated[bool, Option("--no-timeouts", help="Wait for ever, for a debugger.")] = False,
    pause_on_failure: Annotated[
        bool, Option("--pause-on-failure", help="Keep the servers and devices up until Enter is pressed.")
    ] = False,
    shuffle: Annotated[
        int | None, Option(metavar="SEED", help="Shuffle the cases within each phase.")
    ] = None,
) -> None:
    """Run cases against agents, phase by phase."""
    chosen = replace(chosen, pause_on_failure=pause_on_failure, by_name=by_name, allure=allure)
    if no_timeouts:
        chosen.timeout_scale = NO_TIMEOUTS
    with chosen.selecting(paths) as selection:
        if pause_on_failure and chosen.workers > 1:
            raise UsageError("--pause-on-failure needs a single worker", "leave out -n")
        if by_name and (chosen.workers > 1 or chosen.docker):
            raise UsageError("--by-name has one port 443, for a single worker", "leave out -n and --docker")
        phases = options.chosen("phase", phases, PHASES)
        outcome = execute(
            replace(selection, repeat=repeat, phases=phases, start_from=start_from, shuffle=shuffle), chosen
        )
    raise typer.Exit(outcome.exit_code(chosen.complete))


COMMAND = run
