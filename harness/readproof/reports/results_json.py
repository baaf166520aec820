"""results.json, whose schema is fixtures/schemas/results.schema.json."""

import json

import msgspec

from readproof.runs.outcome.verdict import Outcome

FORMAT = 1


def render(outcome: Outcome) -> str:
    header = outcome.header
    run = {
        "id": header.run_id,
        "command": header.command,
        "started": header.started,
        "ended": outcome.ended,
        "environment": header.environment,
        "agents": header.agents,
        "server": header.server,
        "shard": header.shard,
    }
    document = {
        "format": FORMAT,
        "verdict": outcome.verdict,
        "reasons": outcome.reasons,
        "profiles": outcome.profiles,
        "unsupported": outcome.unsupported,
        "coverage": outcome.coverage,
        "notes": outcome.notes,
        "causes": [
            {"cause": cause.headline, "results": [result.id for result in cause.results]}
            for cause in outcome.causes.all
        ],
        "run": run,
    }
    compact = json.dumps(msgspec.to_builtins({**document, "results": outcome.results}))
    return compact + "\n"
