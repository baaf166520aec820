"""A run in the terminal: progress and failures as they come, then the verdict."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from readproof.catalogue.model import WIRE, CaseInstance
from readproof.engine.results import Result, Status
from readproof.reports import workload
from readproof.reports.facts import checked_text, tallies
from readproof.reports.failures import STYLES, failure_text, others_text, told_lines
from readproof.reports.parity import ParityTable, parity_tables
from readproof.reports.traces import viewer_url
from readproof.runs.outcome.causes import Causes, is_noteworthy
from readproof.runs.outcome.journal import Header
from readproof.runs.outcome.verdict import Outcome
from readproof.runs.planning.resume import Resumption
from readproof.values import counted, printable

_VERDICT_STYLES = {"pass": "bold green", "partial": "bold yellow", "fail": "bold red"}
_PIPE_WIDTH = 200
_MOST_NAMES = 10


def make_console(stderr: bool = False) -> Console:
    """A console that reads no markup, since many strings come from cases and agents."""
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    return console


def plain_table(*columns: str) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim")
    for column in columns:
        table.add_column(Text(printable(column)), overflow="fold")
    return table


class Terminal:
    def __init__(
        self, console: Console, header: Header, verbose: bool = False, folder: Path = Path()
    ) -> None:
        self._folder = folder
        self._console = console
        self._header = header
        self._verbose = verbose
        self._causes = Causes()
        self._remaining: Counter[str] = Counter()
        self._finished: defaultdict[str, list[Status]] = defaultdict(list)
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._last_result = time.monotonic()
        columns = (TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
        self._progress = Progress(
            *columns, console=console, transient=True, redirect_stdout=False, redirect_stderr=False
        )

    def begin(self, resumption: Resumption, is_resumed: bool) -> None:
        self._say(f"{counted(len(self._header.planned), 'run')} with {self._agents()}")
        if is_resumed:
            self._say(
                f"reusing {counted(len(resumption.reused), 'result')}, running {len(resumption.to_run)}"
            )
            for reason, count in resumption.reasons.items():
                self._say(f"{count:>6}  {reason}")

    @contextmanager
    def progress(self, instances: Sequence[CaseInstance], animated: bool) -> Iterator[None]:
        self._task = self._progress.add_task(instances[0].case.phase if instances else "", total=0)
        self.expect(instances)
        if animated and self._console.is_terminal:
            with self._progress:
                yield
        else:
            yield

    def expect(self, instances: Sequence[CaseInstance]) -> None:
        self._remaining.update(instance.case.phase for instance in instances)
        self._progress.update(self._task, total=self._progress.tasks[-1].completed + self._remaining.total())

    def result(self, result: Result) -> None:
        if not self.tell_if_new(result) and self._verbose:
            line = printable(f" {result.id}  {result.reason}".rstrip())
            self._console.print(Text.assemble((f"{result.status:<11}", STYLES[result.status]), line))
        self._progress.update(self._task, advance=1, description=result.phase)
        self._finished[result.phase].append(result.status)
        self._remaining[result.phase] -= 1
        self._seconds[result.phase] += time.monotonic() - self._last_result
        self._last_result = time.monotonic()
        if not self._remaining[result.phase]:
            tally, seconds = _tally(self._finished[result.phase]), self._seconds[result.phase]
            self._console.print(Text.assemble(f"{result.phase:<12}", tally, (f"  {seconds:.1f} s", "dim")))

    def tell_if_new(self, result: Result) -> bool:
        """Shows a failure in full, unless one with the same cause was shown; `end` lists those."""
        if is_new := is_noteworthy(result) and self._causes.add(result).first is result:
            self.failure(result)
        return is_new

    def failure(self, result: Result) -> None:
        view = f"\n  view   {viewer_url(self._folder, result)}" if result.history else ""
        self._console.print(Text.assemble("\n", failure_text(result, self._header.agents), view, "\n"))

    def end(self, outcome: Outcome) -> None:
        failed_cases = {result.case for result in outcome.results if result.status is Status.FAILED}
        for table in parity_tables(result for result in outcome.results if result.case in failed_cases):
            if table.departs:
                self._parity(table)
        for cause in self._causes.all:
            if cause.results[1:]:
                self._console.print(Text.assemble("\n", others_text(cause)))
        self._known_failures(outcome.results)
        self._unsupported_vectors(outcome.results)
        self._unmet_needs(outcome.results)
        if figures := workload.figures(outcome):
            self._console.print()
            for case, text in figures.items():
                self._say(f"{case}: {text}")
        self._console.print()
        self._by_agent(outcome)
        verdict = Text.assemble("\nverdict: ", (outcome.verdict, _VERDICT_STYLES[outcome.verdict]))
        self._console.print(Text.assemble(verdict, printable(f" for {self._agents()}")))
        checked = [f"requirements checked: {checked_text(outcome)}"] if outcome.coverage else []
        for reason in (outcome.scope, *checked, *outcome.reasons, *outcome.notes):
            self._say(f"  {reason}")

    def _parity(self, parity: ParityTable) -> None:
        self._console.print()
        self._say(f"{parity.case}, step {parity.step}: {parity.subject}", "bold")
        table = plain_table("field", "contract", *parity.agents)
        for row in parity.rows:
            cells = (
                Text(printable(c.text) + " !" * c.departs, "bold red" if c.departs else "") for c in row.cells
            )
            table.add_row(Text(printable(row.field)), Text(printable(row.contract)), *cells)
        self._console.print(table, soft_wrap=False)

    def _known_failures(self, results: Sequence[Result]) -> None:
        causes: defaultdict[tuple[str, str], list[Result]] = defaultdict(list)
        for result in results:
            if result.status is Status.KNOWN:
                causes[result.blamed, result.reason].append(result)
        for (agent, reason), spoilt in causes.items():
            covers = ", ".join(sorted({name for result in spoilt for name in result.covers}))
            count = counted(len(spoilt), "run")
            self._console.print(
                Text.assemble(("\nKNOWN ", STYLES[Status.KNOWN]), printable(f"{agent}, {count}: {covers}"))
            )
            self._say(f"  {reason}")
            if len(causes) == 1:  # Somebody is looking into this one.
                for line, style in told_lines(replace(spoilt[0], reason=""), self._header.agents):
                    self._say(f"  {line}", style)
            if spoilt[0].history:
                self._say(f"  view   {viewer_url(self._folder, spoilt[0])}", "dim")

    def _unsupported_vectors(self, results: Sequence[Result]) -> None:
        by_reason: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for result in results:
            if result.is_vector and result.status is Status.UNSUPPORTED:
                by_reason[result.reason][result.case] = None
        for reason, names in by_reason.items():
            self._say("")
            self._say(f"UNSUPPORTED {counted(len(names), 'vector')}: {reason}")
            for name in list(names)[:_MOST_NAMES]:
                self._say(f"  {name}", "dim")
            if len(names) > _MOST_NAMES:
                self._say(f"  and {len(names) - _MOST_NAMES} more, which -v and report.html list", "dim")

    def _unmet_needs(self, results: Sequence[Result]) -> None:
        """What a user's server would need for more cases to run."""
        lacking: defaultdict[str, list[str]] = defaultdict(list)
        for result in results:
            if result.server and result.status is Status.UNSUPPORTED and set(result.lineup) == {WIRE}:
                need, _, hooks = result.reason.partition(": ")
                lacking[need].append(hooks)
        if lacking:
            self._console.print()
        for need, lists in lacking.items():
            hooks = ", ".join(sorted({hook for listed in lists for hook in listed.split(", ")}))
            self._say(f"UNSUPPORTED {counted(len(lists), 'run')}: {need}{hooks and ': '}{hooks}", "dim")

    def _by_agent(self, outcome: Outcome) -> None:
        rows = tallies(outcome)
        width = max(map(len, rows), default=0) + 2
        for name, counts in rows.items():
            self._console.print(Text.assemble(f"{name:<{width}}", _tally(counts.elements())))

    def _agents(self) -> str:
        """Whom the verdict is about, which leaves out agents that serve no planned profile."""
        profiles = {result.profile for result in self._header.planned}
        named = {name for result in self._header.planned for name in result.lineup}
        tested = (
            agent
            for agent in self._header.agents
            if agent.name in named or profiles & {*agent.hello.profiles}
        )
        server = [f"server {self._header.server.name}"] if self._header.server else []
        return ", ".join([*(agent.description for agent in tested), *server]) or "the reference alone"

    def _say(self, line: str, style: str = "") -> None:
        self._console.print(Text(printable(line), style))


def _tally(statuses: Iterable[Status]) -> Text:
    counts = Counter(statuses)
    return Text(", ").join(Text(f"{counts[s]} {s.replace('_', ' ')}", STYLES[s]) for s in Status if counts[s])
