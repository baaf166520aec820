"""Errors that end a command with a cause and a hint instead of a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from enum import IntEnum
from pathlib import Path

from readproof.resources import shown_path


class ExitCode(IntEnum):
    OK = 0
    FAILED = 1
    USAGE = 2
    BROKEN = 3
    INTERRUPTED = 130


class ReadproofError(Exception):
    exit_code: ExitCode

    def __init__(self, cause: str, hint: str = "", output: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.hint = hint
        self.output = output


class UsageError(ReadproofError):
    """The command line or an input file is wrong."""

    exit_code = ExitCode.USAGE


class FileError(UsageError):
    def __init__(self, path: Path, line: int, cause: str, hint: str = "") -> None:
        super().__init__(f"{shown_path(path)}:{line}: {cause}", hint)


class BrokenError(ReadproofError):
    """The environment or an agent broke; this says nothing about conformance."""

    exit_code = ExitCode.BROKEN


class CaseError(Exception):
    """The case asks for something impossible, such as a frame for a device that is offline."""


class LackError(CaseError):
    """The case uses something optional that the server or an SDK does not have, so the run is unsupported."""


def suggest(word: object, choices: Iterable[str]) -> str:
    """A hint that names the choice nearest to a misspelt word, or lists the choices if they are few."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    if nearest := get_close_matches(str(word).lower(), by_lower_case, n=1):
        return f"did you mean '{by_lower_case[nearest[0]]}'?"
    return f"choose from: {', '.join(by_lower_case.values())}" if 0 < len(by_lower_case) <= 24 else ""
