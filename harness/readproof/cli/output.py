"""Printing that all subcommands share."""

from functools import cache

from rich.console import Console
from rich.text import Text

from readproof.errors import ReadproofError
from readproof.reports.terminal import make_console
from readproof.values import printable, redact, shorten

_OUTPUT_LINES = 20


@cache
def console(stderr: bool = False) -> Console:
    return make_console(stderr)


def say(line: str = "", style: str = "") -> None:
    console().print(Text(printable(line), style))


def announce(line: str) -> None:
    console(stderr=True).print(Text(printable(line), "dim"))


def show_error(error: ReadproofError, label: str = "error") -> None:
    text = Text.assemble((f"{label}: ", "bold red"), printable(error.cause))
    for line in redact(error.output).splitlines()[-_OUTPUT_LINES:]:
        text.append(f"\n  | {printable(shorten(line.expandtabs(), 300))}", "dim")
    if error.hint:
        text.append(f"\nhint: {printable(error.hint)}")
    console(stderr=True).print(text)
