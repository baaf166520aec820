"""report.html: a run on one page. The list of results is drawn from data, a part at a time."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

from readproof.engine.results import Result, Status
from readproof.reports import workload
from readproof.reports.facts import run_facts, tallies
from readproof.reports.failures import told_lines
from readproof.reports.grids import pair_grids, requirement_grids
from readproof.reports.parity import parity_tables
from readproof.runs.outcome.verdict import Outcome
from readproof.values import JsonObject, printable

_PAGES = Path(__file__).parent / "page"
_TONES = {"red": "failed", "bold red": "failed", "yellow": "warned", "dim": "faint"}


@cache
def template(name: str = "page.html") -> Callable[..., str]:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined
    from markupsafe import Markup

    environment = Environment(
        loader=FileSystemLoader(_PAGES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["printable"] = printable
    # Unlike an include, this does not compile the scripts and styles as templates, which is slow.
    environment.globals["inline"] = lambda *names: Markup(
        "".join((_PAGES / each).read_text("utf-8") for each in names)
    )
    return environment.get_template(name).render


def render(outcome: Outcome) -> str:
    return template()(
        outcome=outcome,
        statuses=list(Status),
        agents={agent.name: agent.description for agent in outcome.header.agents},
        server=outcome.header.server.name if outcome.header.server else "",
        facts=run_facts(outcome),
        plot=workload.render(outcome),
        tallies=tallies(outcome),
        requirement_grids=requirement_grids(outcome.results, not outcome.header.narrowed),
        pair_grids=pair_grids(outcome.results),
        parity_tables=sorted(parity_tables(outcome.results), key=lambda table: not table.departs),
        results=[_entry(result, outcome) for result in outcome.results],
    )


def _entry(result: Result, outcome: Outcome) -> JsonObject:
    entry: JsonObject = {
        "id": result.id,
        "title": printable(result.title),
        "status": result.status,
        "phase": result.phase,
        "lineup": result.lineup,
        "covers": result.covers,
        "reused": result.reused,
        "history": result.history,
    }
    if result.status is Status.PASSED:
        return entry
    # Its title and requirements are on the page already, and its evidence is in the viewer.
    brief = replace(result, trace=()) if result.history else result
    lines = [[text, _TONES.get(style, "")] for text, style in told_lines(brief, outcome.header.agents)]
    return entry | {"place": f"{result.file}:{result.line}", "lines": lines}
