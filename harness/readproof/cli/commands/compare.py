"""`readproof compare`."""

from pathlib import Path
from typing import Annotated

import typer

from readproof.cli.output import console, say
from readproof.errors import ExitCode
from readproof.reports.comparison import terminal_text, write_comparison
from readproof.resources import shown_path
from readproof.runs.comparing.changes import Kind, compare_runs
from readproof.runs.comparing.reading import read_run


def compare(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The report folder of the baseline.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The report folder to judge.")],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder for compare.md and compare.html.")
    ] = Path("reports"),
) -> None:
    """List what regressed, was mended or fails in another way. Exit 1 if anything regressed."""
    comparison = compare_runs(read_run(old), read_run(new))
    console().print(terminal_text(comparison))
    say(f"reports: {', '.join(map(shown_path, write_comparison(out, comparison)))}", "dim")
    raise typer.Exit(ExitCode.FAILED if Kind.REGRESSED in comparison.causes else ExitCode.OK)


COMMAND = compare
