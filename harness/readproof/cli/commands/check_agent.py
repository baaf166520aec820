"""`readproof check-agent`."""

from typing import Annotated

import typer
from typer import Argument

from readproof.cli import options
from readproof.cli.checking import check


def check_agent(
    spec: Annotated[str, Argument(metavar="SPEC")], timeout_scale: options.TimeoutScale = 1.0
) -> None:
    """Try an agent's control protocol, operation by operation, and say what is wrong."""
    raise typer.Exit(check(spec, timeout_scale))


COMMANDS = {"check-agent": check_agent}
