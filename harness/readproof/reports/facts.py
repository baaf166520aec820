"""What every report says about the run itself."""

from collections import Counter

from readproof.catalogue.model import WIRE
from readproof.engine.results import Result, Status
from readproof.reports import workload
from readproof.runs.outcome.verdict import Outcome
from readproof.values import printable, redact

PAIRS = "SDK pairs"
REFERENCE = "reference"


def run_facts(outcome: Outcome) -> dict[str, str]:
    header = outcome.header
    facts = {
        "verdict": "; ".join([outcome.verdict, *outcome.reasons]),
        "covers": outcome.scope,
        "requirements checked": checked_text(outcome),
        "notes": "; ".join(outcome.notes),
        "run id": header.run_id,
        "command": header.command,
        "started": header.started,
        "ended": outcome.ended,
        **header.environment,
    }
    for agent in header.agents:
        sdk = agent.hello.sdk
        notes = ["readproof's own sample"] * agent.sample + [f"image {agent.image}"] * bool(agent.image)
        facts[f"agent {agent.name}"] = ", ".join([f"{sdk.name} {sdk.version}", *notes])
    if server := header.server:
        facts[f"server {server.name}"] = ", ".join(
            [
                *(f"{gateway.domain} at {gateway.url}" for gateway in server.gateways),
                *([f"version {server.version}"] if server.version else ()),
                f"hooks: {' '.join(server.hooks) or 'none'}",
            ]
        )
        facts["quiet period"] = f"{server.quiet_ms} ms, or twice the server's lag if that is longer"
        facts |= workload.figures(outcome)
    return {printable(name): printable(redact(value)) for name, value in facts.items() if value}


def checked_text(outcome: Outcome) -> str:
    sides = {"sdk": "SDKs", "server": "the server"}
    return ", ".join(
        f"{each.checked} of {each.of} for {sides[side]}" for side, each in outcome.coverage.items()
    )


def server_column(result: Result) -> str:
    return result.server or REFERENCE


def tallies(outcome: Outcome) -> dict[str, Counter[Status]]:
    """Counts statuses by agent. Runs of several SDKs have a row of their own, and so has the server."""
    header = outcome.header
    names = (
        *(agent.name for agent in header.agents),
        PAIRS,
        header.server.name if header.server else REFERENCE,
    )
    rows = {name: Counter[Status]() for name in names}
    for result in outcome.results:
        name = PAIRS if len(set(result.lineup)) > 1 else result.lineup[0]
        rows[server_column(result) if name == WIRE or result.blames_server else name][result.status] += 1
    return {name: counts for name, counts in rows.items() if counts}
