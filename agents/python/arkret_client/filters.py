"""The user's push rules and blocklist. The Station cannot read them, so the client applies them."""

from arkret_client.account_data import AccountData
from arkret_client.formats import Json

PUSH_RULES, BLOCKLIST = "ak.push_rules", "ak.account.blocklist"


class Filters:
    def __init__(self, data: AccountData) -> None:
        self.data = data

    def revision(self) -> int:
        return sum(self.data.revisions.get(key, 0) for key in (PUSH_RULES, BLOCKLIST))

    def is_blocked(self, actor_id: Json) -> bool:
        return any(
            entry["target"].get("actor_id") == actor_id and "notifications" in entry["applies_to"]
            for entry in self.data.values.get(BLOCKLIST, {}).get("entries", ())
        )

    def is_muted(self, strand_id: str) -> bool:
        """The sample knows one kind of rule, which silences a Strand."""
        condition = {"kind": "field_match", "field": "strand_id", "pattern": strand_id}
        return any(
            rule["enabled"] and rule["conditions"] == [condition] and "dont_notify" in rule["actions"]
            for rule in self.data.values.get(PUSH_RULES, {}).get("rules", ())
        )
