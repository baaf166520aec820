"""summary.md, for a CI job's summary page."""

import html
import re
from collections.abc import Iterable

from readproof.engine.results import Status
from readproof.errors import ReadproofError
from readproof.reports.facts import run_facts, tallies
from readproof.reports.failures import failure_text, others_text
from readproof.runs.outcome.verdict import Outcome
from readproof.values import counted, printable, redact

_MOST_CAUSES = 20


def render(outcome: Outcome) -> str:
    rows = tallies(outcome)
    statuses = [status for status in Status if any(counts[status] for counts in rows.values())]
    names = {agent.name: agent.description for agent in outcome.header.agents}
    lines = [
        f"## readproof: {outcome.verdict}",
        "",
        *(f"- {_text(reason)}" for reason in (outcome.scope, *outcome.reasons, *outcome.notes)),
        "",
    ]
    lines += _table(
        ["", *(status.replace("_", " ") for status in statuses)],
        ([names.get(name, name), *(str(counts[s] or "") for s in statuses)] for name, counts in rows.items()),
    )
    causes = sorted(outcome.causes.all, key=lambda cause: not cause.first.status.fails_the_run)
    for cause in causes[:_MOST_CAUSES]:
        first, *others = cause.results
        more = f" and {counted(len(others), 'more run')}" if others else ""
        summary = html.escape(printable(f"{first.status}: {first.id}{more}"))
        texts = [failure_text(first, outcome.header.agents), *([others_text(cause)] if others else ())]
        story = html.escape("\n".join(text.plain for text in texts))
        lines += [f"<details><summary>{summary}</summary><pre>{story}</pre></details>", ""]
    if causes[_MOST_CAUSES:]:
        lines += [f"report.html has {counted(len(causes) - _MOST_CAUSES, 'more cause')}.", ""]
    return "\n".join([*lines, *_table(["The run", ""], run_facts(outcome).items())])


def render_error(error: ReadproofError) -> str:
    """The summary of a run that ended before it had a verdict."""
    lines = (f"- {_text(redact(line))}\n" for line in (error.cause, error.hint) if line)
    return f"## readproof: error\n\n{''.join(lines)}"


def _table(columns: list[str], rows: Iterable[Iterable[str]]) -> list[str]:
    heading, *body = (f"| {' | '.join(map(_text, row))} |" for row in (columns, *rows))
    return [heading, "| --- " * len(columns) + "|", *body, ""]


def _text(value: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~#!$@]", lambda mark: f"&#{ord(mark[0])};", printable(value))
