"""`readproof vectors`: its options."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from readproof.cli import options


def vectors(
    paths: Annotated[
        list[Path], Argument(metavar="PATH...", help="Arkret's fixture files, or a checkout of its spec.")
    ],
    agents: Annotated[list[str], Option("--agent", metavar="SPEC", help="As for run; repeatable.")],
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
    """Run Arkret's own test vectors against agents' pure functions, with no server."""
    from readproof.cli.running_vectors import VectorOptions, execute
    from readproof.reports.writing import report_folder

    chosen = VectorOptions(
        agents, keyword, out, known_failures or (), record_failures, timeout_scale, verbose
    )
    with report_folder(out):
        outcome = execute(paths, chosen)
    raise typer.Exit(outcome.exit_code(complete))


COMMANDS = {"vectors": vectors}
