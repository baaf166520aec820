"""What every report says about the run itself."""

from collections import Counter

from readproof.catalogue.model import WIRE
from readproof.engine.results import Status
from readproof.runs.verdict import Outcome
from readproof.values import printable, redact

PAIRS = "SDK pairs"
REFERENCE = "reference"


def run_facts(outcome: Outcome) -> dict[str, str]:
    header = outcome.header
    facts = {
        "verdict": "; ".join([outcome.verdict, *outcome.reasons]),
        "covers": outcome.scope,
        "notes": "; ".join(header.notes),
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
    return {printable(name): printable(redact(value)) for name, value in facts.items() if value}


def tallies(outcome: Outcome) -> dict[str, Counter[Status]]:
    """By agent. Runs of several SDKs, and checks of the reference alone, are credited to none."""
    rows = {
        name: Counter[Status]()
        for name in (*(agent.name for agent in outcome.header.agents), PAIRS, REFERENCE)
    }
    for result in outcome.results:
        name = PAIRS if len(set(result.lineup)) > 1 else result.lineup[0]
        rows[REFERENCE if name == WIRE else name][result.status] += 1
    return {name: counts for name, counts in rows.items() if counts}
