"""`readproof lint`."""

import typer

from readproof.catalogue.loading import case_files, catalogue_of, count_of, passed_over, read_case_file
from readproof.catalogue.model import Case
from readproof.cli import options
from readproof.cli.output import say, show_error
from readproof.errors import ExitCode, UsageError
from readproof.resources import CASES


def lint(paths: options.Paths = None) -> None:
    """Check case files without running them."""
    # Unlike a run, this goes on after a bad case or file, and names the first problem of each.
    cases: list[Case] = []
    problems: list[UsageError] = []
    for path in case_files(paths or [CASES]):
        try:
            cases += read_case_file(path, problems)
        except UsageError as problem:
            problems.append(problem)
    for remark in passed_over(paths or ()):
        say(remark, "yellow")
    for each in {problem.cause: problem for problem in problems}.values():
        show_error(each)
    if problems:
        raise typer.Exit(ExitCode.USAGE)
    say(f"{count_of(catalogue_of(cases))}: all valid")


COMMAND = lint
