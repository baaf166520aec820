"""The plaintext of a user's push rules and blocklist, which travel as encrypted account data."""

from collections.abc import Sequence

from readproof.values import JsonObject


def push_rules(muted_strands: Sequence[str]) -> JsonObject:
    rules = [
        {
            "rule_id": f"override.mute-{number}",
            "kind": "override",
            "enabled": True,
            "evaluation_locus": "client",
            "conditions": [{"kind": "field_match", "field": "strand_id", "pattern": strand_id}],
            "actions": ["dont_notify"],
        }
        for number, strand_id in enumerate(muted_strands)
    ]
    return {"rules": rules}


def blocklist(actors: Sequence[JsonObject], now: str) -> JsonObject:
    entries = [
        {
            "entry_id": f"ak:block:01964137-0000-7000-8000-{number:012}",
            "target": {"kind": "actor", "actor_id": actor_id},
            "mode": "block",
            "applies_to": ["messages", "mentions", "notifications"],
            "created_at": now,
        }
        for number, actor_id in enumerate(actors)
    ]
    return {"entries": entries}
