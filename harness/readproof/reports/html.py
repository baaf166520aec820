"""report.html: one page that needs nothing else. The list of results is drawn from data, a part at a time."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from readproof.engine.results import Result, Status
from readproof.reports.facts import run_facts, tallies
from readproof.reports.failures import rerun_command
from readproof.reports.grids import pair_grids, requirement_grids
from readproof.reports.parity import parity_tables
from readproof.runs.outcome.verdict import Outcome
from readproof.values import Json, JsonObject, printable


@cache
def template(name: str = "page.html") -> Callable[..., str]:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["printable"] = printable
    return environment.get_template(name).render


def render(outcome: Outcome) -> str:
    return template()(
        outcome=outcome,
        statuses=list(Status),
        agents={agent.name: agent.description for agent in outcome.header.agents},
        server=outcome.header.server.name if outcome.header.server else "",
        facts=run_facts(outcome),
        tallies=tallies(outcome),
        requirement_grids=requirement_grids(outcome.results),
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
    }
    if result.status is Status.PASSED:
        return entry
    details: JsonObject = {
        "reason": result.reason,
        "hint": result.hint,
        "place": f"{result.file}:{result.line}",
        "rerun": rerun_command(result, outcome.header.agents),
        "findings": [
            {
                "where": each.where,
                "step": each.step,
                "mismatches": [[m.text, m.detail] for m in each.mismatches],
            }
            for each in result.findings
        ],
        "trace": [vars(line) for line in result.trace],
        "stderr": [line for tail in result.stderr.values() for line in tail.splitlines()[-40:]],
    }
    return entry | {name: _printable_throughout(value) for name, value in details.items()}


def _printable_throughout(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _printable_throughout(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_printable_throughout(item) for item in value]
    return printable(value) if isinstance(value, str) else value
