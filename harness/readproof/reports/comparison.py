"""A comparison of two runs, in the terminal, in Markdown for a pull request, and in HTML."""

import html
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rich.text import Text

from readproof.engine.results import Result, Status
from readproof.files.writing import write_own_file
from readproof.reports.html import template
from readproof.reports.traces import viewer_link
from readproof.resources import shown_path
from readproof.runs.comparing.changes import Change, Comparison, Kind
from readproof.runs.comparing.reading import FinishedRun
from readproof.runs.outcome.causes import error_of
from readproof.values import counted, printable, shorten

_STYLES = {Kind.REGRESSED: "bold red", Kind.MENDED: "bold green", Kind.CHANGED: "bold yellow"}
_MOST_RUNS = 50
_MOST_MARKDOWN = 60_000
"""GitHub refuses a comment of more than 65,536 characters."""
_TITLE = "readproof compare: "


@dataclass(frozen=True)
class _Cause:
    kind: Kind
    heading: str
    details: list[str]
    runs: list[tuple[str, Change]]
    """A line for each run."""

    def lines(self) -> list[str]:
        more = [f"and {len(self.runs) - _MOST_RUNS} more, which compare.html lists"]
        return [
            *self.details,
            *(line for line, _ in self.runs[:_MOST_RUNS]),
            *more * (len(self.runs) > _MOST_RUNS),
        ]


def terminal_text(comparison: Comparison) -> Text:
    text = Text("".join(f"{line}\n" for line in _sides(comparison)))
    for cause in _causes(comparison):
        text.append(f"\n{cause.kind.upper()}", _STYLES.get(cause.kind, "bold"))
        text.append("\n  ".join([f" {cause.heading}", *cause.lines()]) + "\n")
    return text.append(f"\n{_tally(comparison)}", "bold")


def write_comparison(folder: Path, comparison: Comparison) -> list[Path]:
    pages = {folder / "compare.md": _markdown(comparison), folder / "compare.html": _html(comparison, folder)}
    for path, page in pages.items():
        write_own_file("compare", path, page, lambda content: _TITLE.encode() in content[:1000])
    return list(pages)


def _markdown(comparison: Comparison) -> str:
    def block(lines: list[str]) -> str:
        return "<pre>" + "\n".join(map(html.escape, lines)) + "</pre>"

    page, causes = f"## {_TITLE}{_tally(comparison)}\n\n{block(_sides(comparison))}\n", _causes(comparison)
    for index, cause in enumerate(causes):
        summary = f"<summary><b>{cause.kind}</b> {html.escape(cause.heading)}</summary>"
        state = " open" if cause.kind is Kind.REGRESSED else ""
        part = f"\n<details{state}>{summary}{block(cause.lines())}</details>\n"
        if len(page) + len(part) > _MOST_MARKDOWN:
            return f"{page}\ncompare.html has {counted(len(causes) - index, 'more cause')}.\n"
        page += part
    return page


def _html(comparison: Comparison, folder: Path) -> str:
    def link(change: Change) -> str:
        sides = ((comparison.old.folder, change.old), (comparison.new.folder, change.new))
        runs = [(place, result) for place, result in sides if result and result.history]
        runs.sort(key=lambda run: run[1] is not change.telling)
        return viewer_link(folder, *runs) if runs else ""

    return template("compare.html")(
        title=_TITLE + _tally(comparison), sides=_sides(comparison), causes=_causes(comparison), link=link
    )


def _sides(comparison: Comparison) -> list[str]:
    def side(run: FinishedRun) -> str:
        agents = ", ".join(agent.description for agent in run.agents)
        return printable(f"{shown_path(run.folder)}, {counted(len(run.results), 'run')} with {agents}")

    return [f"old: {side(comparison.old)}", f"new: {side(comparison.new)}"]


def _tally(comparison: Comparison) -> str:
    counts = {Kind.REGRESSED: 0} | {kind: sum(map(len, each)) for kind, each in comparison.causes.items()}
    same = f"{comparison.unchanged} unchanged"
    if not comparison.unchanged and {*comparison.causes} <= {Kind.ONLY_OLD, Kind.ONLY_NEW}:
        same = "the two sides have no run in common"
    return ", ".join([*(f"{count} {kind}" for kind, count in counts.items()), same])


def _causes(comparison: Comparison) -> list[_Cause]:
    causes = []
    for kind, groups in comparison.causes.items():
        for changes in groups:
            first = changes[0]
            heading = f"{counted(len(changes), 'run')}: {_story(first.telling)}"
            runs = [(printable(_run_line(each)), each) for each in changes]
            causes.append(_Cause(kind, printable(heading), [*map(printable, _details(kind, first))], runs))
    return causes


def _details(kind: Kind, change: Change) -> Iterator[str]:
    if change.telling.status is Status.KNOWN and change.telling.findings:
        yield f"known: {shorten(change.telling.reason, 500)}"
    if kind is Kind.CHANGED and change.old:
        yield f"before: {_story(change.old)}"


def _story(result: Result) -> str:
    """How a run ended, in a line."""
    finding = result.worst_finding
    if not finding or result.status is Status.ERROR:
        return shorten(result.reason or result.status, 500)
    mismatch = finding.mismatches[0]
    story = ": ".join(filter(None, [result.blamed, finding.where, mismatch.text, error_of(mismatch)]))
    return shorten(story, 500) + f" ({finding.requirement})" * bool(finding.requirement)


def _run_line(change: Change) -> str:
    sides = [each for each in (change.old, change.new) if each]
    ends = (f"{each.status}{f' {each.rate}' if each.rate and each.rate.failures else ''}" for each in sides)
    return f"{sides[-1].id}  {' -> '.join(ends)}"
