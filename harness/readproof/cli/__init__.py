"""The `readproof` command."""

import gc
import sys
from importlib import import_module
from typing import Annotated

import typer

from readproof import __version__
from readproof.errors import ExitCode, ReadproofError
from readproof.system import collect_garbage_rarely, interrupt_on_termination, outlive_closed_output

app = typer.Typer(
    help="Test whether messaging SDKs handle multi-device read state correctly.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)

_COMMANDS = {
    "run": "Run the cases against SDKs or a server.",
    "sweep": "Find the bugs that no case is written for.",
    "compare": "Show what regressed between two runs.",
    "new-agent": "Write an agent for your SDK.",
    "check-agent": "Check that an agent speaks the control protocol.",
    "agents": "Show the agents, and what they need.",
    "serve": "Run the reference server alone.",
    "vectors": "Run Arkret's test vectors.",
    "explore": "Try random histories.",
    "merge": "Join the shards of a run.",
    "list": "List the cases.",
    "explain": "Show a case or a requirement.",
    "lint": "Check case files without running them.",
    "coverage": "Show which requirements the cases cover.",
    "faults": "Score readproof itself against seeded faults.",
}
"""In the order of `--help`: those for users before those for working on readproof."""


def _add_commands(first: str) -> None:
    """Add the command that the first argument names, or else all. Importing one takes a noticeable time."""
    for name in () if first == "--version" else [first] if first in _COMMANDS else _COMMANDS:
        module = import_module(f"{__name__}.commands.{name.replace('-', '_')}")
        app.command(name, short_help=_COMMANDS[name])(module.COMMAND)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"readproof {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    outlive_closed_output()
    interrupt_on_termination()
    collect_garbage_rarely()
    try:
        _add_commands("".join(sys.argv[1:2]))
        app(prog_name="readproof")
    except ReadproofError as error:
        from readproof.cli.output import show_error

        show_error(error)
        sys.exit(error.exit_code)
    except KeyboardInterrupt:
        sys.exit(ExitCode.INTERRUPTED)
    finally:
        gc.freeze()  # This spares a last, useless sweep at exit.
