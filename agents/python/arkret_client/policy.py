"""The receipt policy that is in force for a Strand."""

from arkret_client.formats import Json, stream_of
from arkret_client.rules.policy import inherited, is_inherited_payload
from arkret_client.timeline import Timeline


class Policies:
    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline

    def effective(self, strand_id: str) -> Json:
        return self.of_scope(self.timeline.scope_of(strand_id))

    def of_scope(self, scope_ref: Json) -> Json:
        circle = self.declared(stream_of(scope_ref)) if scope_ref["kind"] == "circle" else {}
        policy = self.stricter(self.declared(scope_ref["realm_id"]), circle)
        return {**policy, "locked": policy["disclosure"] != "optional"}

    def declared(self, stream: str) -> Json:
        commits = self.timeline.of_kind("ak.realm.read_receipt_policy")
        payloads = [commit.event["payload"] for commit in commits if commit.stream == stream]
        return next((payload for payload in reversed(payloads) if self.is_valid(payload)), {})

    def is_valid(self, payload: Json) -> bool:
        return is_inherited_payload(payload)

    def stricter(self, realm: Json, circle: Json) -> Json:
        return inherited(realm, circle)
