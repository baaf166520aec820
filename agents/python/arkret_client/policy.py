"""The receipt policy that is in force for a Strand, under either revision of section 2.5."""

from abc import ABC, abstractmethod

from arkret_client.formats import Json, stream_of
from arkret_client.rules import scope_policy
from arkret_client.rules.policy import DEFAULTS, inherited, is_inherited_payload, is_payload
from arkret_client.timeline import Timeline


class Policies(ABC):
    kind: str
    """The event that sets a policy."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline

    @abstractmethod
    def resolve(self, scope_ref: Json) -> Json: ...

    def effective(self, strand_id: str) -> Json:
        return self.of_scope(self.timeline.scope_of(strand_id))

    def of_scope(self, scope_ref: Json) -> Json:
        policy = self.resolve(scope_ref)
        return {**policy, "locked": policy["disclosure"] != "optional"}

    def payloads(self, stream: str) -> list[Json]:
        return [each.event["payload"] for each in self.timeline.of_kind(self.kind) if each.stream == stream]


class InheritedPolicies(Policies):
    kind = "ak.realm.read_receipt_policy"

    def resolve(self, scope_ref: Json) -> Json:
        circle = self.declared(stream_of(scope_ref)) if scope_ref["kind"] == "circle" else {}
        return self.stricter(self.declared(scope_ref["realm_id"]), circle)

    def declared(self, stream: str) -> Json:
        return next(filter(self.is_valid, reversed(self.payloads(stream))), {})

    def is_valid(self, payload: Json) -> bool:
        return is_inherited_payload(payload)

    def stricter(self, realm: Json, circle: Json) -> Json:
        return inherited(realm, circle)


class ScopePolicies(Policies):
    kind = "ak.scope.read_receipt_policy"

    def resolve(self, scope_ref: Json) -> Json:
        """The Station's `current` row holds, if a baseline covers the scope and its stream has no gap."""
        stream, rows = stream_of(scope_ref), self.timeline.policy_rows
        latest = rows.get(stream, {}).get("value", DEFAULTS)
        is_verified = stream in rows and self.timeline.is_whole(stream) and self.is_valid(latest)
        return DEFAULTS | latest if is_verified else scope_policy.CLOSED

    def is_valid(self, payload: Json) -> bool:
        return is_payload(payload)


REVISIONS: dict[str, type[Policies]] = {
    InheritedPolicies.kind: InheritedPolicies,
    ScopePolicies.kind: ScopePolicies,
}
