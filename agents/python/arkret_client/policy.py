"""The receipt policy that is in force for a Strand."""

from arkret_client.formats import Json, stream_of
from arkret_client.timeline import Timeline

DEFAULTS = {"disclosure": "optional", "visibility": "members", "scope_overrides_allowed": True}
VISIBILITIES = ["public", "members", "private"]
"""From the loosest to the strictest."""
_TEXT_FIELDS = {"disclosure": ["required", "optional", "disabled"], "visibility": VISIBILITIES}


class Policies:
    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline

    def effective(self, strand_id: str) -> Json:
        return self.of_scope(self.timeline.scope_of(strand_id))

    def of_scope(self, scope_ref: Json) -> Json:
        policy = DEFAULTS | self.declared(scope_ref["realm_id"])
        if scope_ref["kind"] == "circle" and policy["scope_overrides_allowed"]:
            policy = self.stricter(policy, self.declared(stream_of(scope_ref)))
        locked = policy["disclosure"] != "optional"
        return {"disclosure": policy["disclosure"], "visibility": policy["visibility"], "locked": locked}

    def declared(self, stream: str) -> Json:
        commits = self.timeline.of_kind("ak.realm.read_receipt_policy")
        payloads = [commit.event["payload"] for commit in commits if commit.stream == stream]
        return next((payload for payload in reversed(payloads) if self.is_valid(payload)), {})

    def is_valid(self, payload: Json) -> bool:
        return bool(payload) and all(self.is_valid_field(name, value) for name, value in payload.items())

    def is_valid_field(self, name: str, value: object) -> bool:
        return (
            isinstance(value, bool)
            if name == "scope_overrides_allowed"
            else value in _TEXT_FIELDS.get(name, [])
        )

    def stricter(self, realm: Json, circle: Json) -> Json:
        """The chapter does not rank disclosures, so a Circle may only turn `optional` into `disabled`."""
        is_disabled = realm["disclosure"] == "optional" and circle.get("disclosure") == "disabled"
        visibility = max(realm["visibility"], circle.get("visibility", "public"), key=VISIBILITIES.index)
        return {"disclosure": "disabled" if is_disabled else realm["disclosure"], "visibility": visibility}
