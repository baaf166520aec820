"""`readproof list`, `lint`, `explain` and `coverage`: their options."""

from typing import Annotated

import typer

from readproof.cli import options


def list_cases(
    paths: options.Paths = None,
    profiles: options.Profiles = None,
    phases: options.Phases = None,
    keyword: options.Keyword = "",
    tags: options.Tags = "",
) -> None:
    """List cases, with their titles and tags."""
    from readproof.catalogue.model import PHASES
    from readproof.catalogue.requirements import profile_names
    from readproof.cli.browsing import show_cases
    from readproof.runs.selection import Selection

    profile_list = options.chosen("profile", profiles, profile_names())
    show_cases(Selection(paths or (), profile_list, options.chosen("phase", phases, PHASES), keyword, tags))


def lint(paths: options.Paths = None) -> None:
    """Check case files without running them."""
    from readproof.cli.browsing import lint_files

    raise typer.Exit(lint_files(paths or ()))


def explain(
    name: Annotated[str, typer.Argument(metavar="CASE|REQUIREMENT")],
    paths: options.Paths = None,
) -> None:
    """Show a case with its requirements, or a requirement with its cases."""
    from readproof.cli.browsing import explain_name

    explain_name(name, paths or ())


def coverage(
    paths: options.Paths = None,
    profiles: options.Profiles = None,
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help="List the covered requirements too.")
    ] = False,
) -> None:
    """Show which requirements are covered, waived and missing."""
    from readproof.catalogue.requirements import profile_names
    from readproof.cli.browsing import show_coverage

    show_coverage(paths or (), options.chosen("profile", profiles, profile_names()), verbose)


COMMANDS = {"list": list_cases, "lint": lint, "explain": explain, "coverage": coverage}
