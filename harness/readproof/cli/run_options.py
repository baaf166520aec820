"""The flags that `run` and `sweep` share."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, get_origin

from typer import Option

from readproof.catalogue.requirements import profile_names
from readproof.cli import options
from readproof.cli.servers import ServerChoice, choose_server
from readproof.reports.writing import report_folder
from readproof.runs.outcome.journal import Shard, reopen_journal
from readproof.runs.planning.selection import Selection


class Traces(StrEnum):
    FAILURES = "failures"
    ALL = "all"


@dataclass(kw_only=True)
class RunOptions:
    """Each `Annotated` field is a flag of both commands. Only `run` sets the others."""

    agents: options.Agents = None
    servers: options.Servers = None
    allow_remote: options.AllowRemote = False
    server_ca: options.ServerCa = None
    resolve: options.Resolve = None
    quiet_ms: options.QuietMs = None
    profiles: options.Profiles = None
    keyword: options.Keyword = ""
    tags: options.Tags = ""
    workers_asked: options.Workers = "1"
    shard: options.Shard = ""
    docker: options.Docker = False
    out: options.Out = Path("reports")
    run_id: Annotated[str, Option(metavar="LABEL", help="A label for the reports.")] = ""
    keep_going: Annotated[bool, Option("--keep-going", help="Do not stop at the first failure.")] = False
    resume: Annotated[bool, Option("--resume", help="Reuse the results in --out that still hold.")] = False
    complete: options.Complete = False
    known_failures: options.KnownFailures = None
    record_failures: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write the failures to this known-failures file; implies --keep-going."),
    ] = None
    trace: Annotated[Traces, Option(case_sensitive=False, help="Whose histories to keep for the viewer.")] = (
        Traces.FAILURES
    )
    sdk_log: Annotated[bool, Option("--sdk-log", help="Turn on each SDK's own debug log.")] = False
    timeout_scale: options.TimeoutScale = 1.0
    verbose: options.Verbose = False
    pause_on_failure: bool = False
    by_name: Path | None = None
    allure: bool = False

    def __post_init__(self) -> None:
        self.keep_going |= self.record_failures is not None

    @cached_property
    def server(self) -> ServerChoice | None:
        return choose_server(self.servers, self.allow_remote, self.server_ca, self.quiet_ms, self.resolve)

    @cached_property
    def workers(self) -> int:
        return options.worker_count(self.workers_asked, self.pause_on_failure or self.by_name is not None)

    @contextmanager
    def selecting(self, paths: Sequence[Path] | None) -> Iterator[Selection]:
        """Holds the report folder, so that a wrong flag leaves no earlier verdict there."""
        with report_folder(self.out):
            if self.shard:
                reopen_journal(self.out)
            profiles = options.chosen("profile", self.profiles, profile_names())
            if self.server:
                profiles, self.agents = (
                    self.server.profiles(profiles),
                    [*self.server.agents(self.agents or ())],
                )
            shard = Shard(*options.shard_of(self.shard)) if self.shard else None
            yield Selection(paths or (), profiles, keyword=self.keyword, tags=self.tags, shard=shard)


def with_run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the shared flags, which it receives as its first argument."""
    shared = [
        inspect.Parameter(
            each.name, inspect.Parameter.KEYWORD_ONLY, default=each.default, annotation=each.type
        )
        for each in fields(RunOptions)
        if get_origin(each.type) is Annotated
    ]

    def flattened(**given: Any) -> None:
        command(RunOptions(**{each.name: given.pop(each.name) for each in shared}), **given)

    _, *own = inspect.signature(command).parameters.values()
    flattened.__doc__ = command.__doc__
    flattened.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    return flattened
