"""summary.md, for a CI job's summary page."""

import html
import re
from collections.abc import Iterable

from readproof.engine.results import Status
from readproof.reports.facts import noteworthy, run_facts, tallies
from readproof.reports.failures import failure_text
from readproof.runs.verdict import Outcome
from readproof.values import printable

_MOST_FAILURES = 20


def render(outcome: Outcome) -> str:
    rows = tallies(outcome)
    statuses = [status for status in Status if any(counts[status] for counts in rows.values())]
    names = {agent.name: agent.description for agent in outcome.header.agents}
    lines = [
        f"## readproof: {outcome.verdict}",
        "",
        *(f"- {_text(reason)}" for reason in outcome.reasons),
        "",
    ]
    lines += _table(
        ["", *(status.replace("_", " ") for status in statuses)],
        ([names.get(name, name), *(str(counts[s] or "") for s in statuses)] for name, counts in rows.items()),
    )
    failures = noteworthy(outcome.results)
    for result in failures[:_MOST_FAILURES]:
        summary = html.escape(printable(f"{result.status}: {result.id}"))
        story = html.escape(failure_text(result, outcome.header.agents).plain)
        lines += [f"<details><summary>{summary}</summary><pre>{story}</pre></details>", ""]
    if failures[_MOST_FAILURES:]:
        lines += [f"{len(failures) - _MOST_FAILURES} more are in report.html.", ""]
    return "\n".join([*lines, *_table(["The run", ""], run_facts(outcome).items())])


def _table(columns: list[str], rows: Iterable[Iterable[str]]) -> list[str]:
    heading, *body = (f"| {' | '.join(map(_text, row))} |" for row in (columns, *rows))
    return [heading, "| --- " * len(columns) + "|", *body, ""]


def _text(value: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~#!$@]", lambda mark: f"&#{ord(mark[0])};", printable(value))
