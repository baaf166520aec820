"""`readproof explain`."""

from typing import Annotated

import typer
import yaml

from readproof.catalogue.loading import load_cases
from readproof.catalogue.model import Requirement
from readproof.catalogue.requirements import all_requirements
from readproof.cli import options
from readproof.cli.output import say
from readproof.errors import UsageError, suggest


def explain(
    name: Annotated[str, typer.Argument(metavar="CASE|REQUIREMENT")],
    paths: options.Paths = None,
) -> None:
    """Show a case with its requirements, or a requirement with its cases."""
    cases, requirements = load_cases(paths or ()), all_requirements()
    if requirement := requirements.get(name.upper()):
        _show_requirement(requirement)
        say(f"  binds: {requirement.binds}; source: {requirement.source}", "dim")
        for case in cases:
            if requirement.id in case.covers:
                say(f"  {case.full_id}  {case.title}")
        return
    named = [case for case in cases if case.is_named(name.partition("[")[0])]
    if not named:
        choices = [*requirements, *(case.id for case in cases)]
        raise UsageError(f"'{name}' is neither a case nor a requirement", suggest(name, choices))
    case = named[0]
    say(f"{case.full_id}    {case.location}:{case.line}", "bold")
    say(case.title)
    for covered in case.covers:
        _show_requirement(requirements[covered])
    say()
    body = {key: value for key, value in case.source.items() if key not in ("id", "title", "phase", "covers")}
    for line in yaml.safe_dump(
        body, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110
    ).splitlines():
        say(line)
    if named[1:]:
        say(f"other rows: {', '.join(other.id for other in named[1:])}", "dim")


def _show_requirement(requirement: Requirement) -> None:
    say(f"{requirement.id} ({requirement.level})  {requirement.text}")
    for label, note in (("waived", requirement.waived), ("modelled", requirement.modelled)):
        if note:
            say(f"  {label}: {note}", "yellow")


COMMAND = explain
