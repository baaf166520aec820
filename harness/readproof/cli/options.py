"""Options that several subcommands take."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from readproof.errors import UsageError, suggest

MAX_WORKERS = 64

Paths = Annotated[
    list[Path] | None,
    Argument(metavar="[PATH]...", help="Case files and folders. Default: the built-in catalogue."),
]
Agents = Annotated[
    list[str] | None,
    Option(
        "--agent",
        metavar="SPEC",
        help="A built-in name, a folder with agent.yaml, NAME=COMMAND or NAME=tcp://HOST:PORT; repeatable. "
        "The first two may end in @VERSION. Default: each built-in that can run here.",
    ),
]
Profiles = Annotated[
    list[str] | None, Option("--profile", metavar="NAME", help="Only this protocol; repeatable.")
]
Phases = Annotated[list[str] | None, Option("--phase", metavar="PHASE", help="Only this phase; repeatable.")]
Keyword = Annotated[str, Option("-k", metavar="EXPR", help="Only cases whose id matches, as in pytest.")]
Tags = Annotated[
    str, Option("-m", metavar="TAGS", help="Only cases with these tags, as in 'group and reconnect'.")
]
Out = Annotated[Path, Option(metavar="DIR", help="The folder for the journal, reports and logs.")]
Docker = Annotated[bool, Option("--docker", help="Run the agents as containers.")]
Servers = Annotated[
    list[str] | None,
    Option(
        "--server",
        metavar="[DOMAIN=]URL|PATH",
        help="Test this AUN server in place of the reference: a ws:// or wss:// gateway, twice for two "
        "domains, or a server.yaml.",
    ),
]
AllowRemote = Annotated[
    bool, Option("--allow-remote", help="Allow a --server that is not on loopback. A run creates accounts.")
]
ServerCa = Annotated[Path | None, Option(metavar="FILE", help="The certificates to trust for --server.")]
Resolve = Annotated[
    list[str] | None, Option(metavar="NAME:ADDRESS", help="The IP address for a host name of --server.")
]
QuietMs = Annotated[
    int | None,
    Option(min=1, max=60_000, metavar="MS", help="How late an event of --server can be. Default: 250."),
]
Shard = Annotated[str, Option(metavar="I/N", help="Run the I-th of N even parts; see merge.")]
Complete = Annotated[bool, Option("--complete", help="Exit 1 if the verdict is only partial.")]
KnownFailures = Annotated[list[Path] | None, Option(metavar="FILE", help="Failures to excuse; repeatable.")]
Workers = Annotated[str, Option("-n", metavar="N|auto", help="Run on N workers, or on one for each core.")]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Print a line for every result.")]
TimeoutScale = Annotated[
    float,
    Option(
        min=0.001, max=1e6, metavar="FACTOR", envvar="READPROOF_TIMEOUT_SCALE", help="Multiply all timeouts."
    ),
]


def worker_count(text: str, is_single: bool = False) -> int:
    """The number that `-n` stands for. With `is_single`, `auto` means one."""
    if text.strip().lower() == "auto":
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return 1 if is_single else min(cores, MAX_WORKERS)
    with suppress(ValueError):
        if 0 <= int(text) <= MAX_WORKERS:
            return max(int(text), 1)
    raise UsageError(f"-n takes auto or a number up to {MAX_WORKERS}, not '{text}'")


def shard_of(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*([0-9]{1,6})\s*/\s*([0-9]{1,6})\s*", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise UsageError(f"--shard {text} is not I/N with I from 1 to N", "the second of three is 2/3")
    return int(found[1]), int(found[2])


def chosen(kind: str, given: Sequence[str] | None, choices: Sequence[str]) -> list[str]:
    """The values of a repeatable option that takes words from a list, in any letter case."""
    words = [word.strip().lower() for each in given or () for word in each.split(",")]
    for word in words:
        if word not in choices:
            raise UsageError(f"unknown {kind} '{word}'", suggest(word, choices))
    return words
