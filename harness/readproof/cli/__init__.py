"""The `readproof` command."""

import gc
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from readproof import __version__
from readproof.cli import commands
from readproof.errors import ExitCode, ReadproofError
from readproof.system import interrupt_on_termination, outlive_closed_output

app = typer.Typer(
    help="Test whether messaging SDKs handle multi-device read state correctly.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _add_commands(arguments: Sequence[str]) -> None:
    """Add the command that the arguments name, or else all. Importing one takes a noticeable time."""
    names = sorted((module.name for module in pkgutil.iter_modules(commands.__path__)), key="run".__ne__)
    first = "".join(arguments[:1])
    chosen = [name for name in names if name.replace("_", "-") == first]
    for module in () if first == "--version" else chosen or names:
        for name, function in import_module(f"{commands.__name__}.{module}").COMMANDS.items():
            app.command(name)(function)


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
    gc.set_threshold(200_000)  # Cases and results are many and long-lived, so frequent sweeps find little.
    try:
        _add_commands(sys.argv[1:])
        app(prog_name="readproof")
    except ReadproofError as error:
        from readproof.cli.output import show_error

        show_error(error)
        sys.exit(error.exit_code)
    except KeyboardInterrupt:
        sys.exit(ExitCode.INTERRUPTED)
    finally:
        gc.freeze()  # This spares a last, useless sweep at exit.
