"""The admission of receipt policies, the only shared events that a client may submit here."""

from readproof.profiles.arkret.reference.devices import Caller, Devices
from readproof.profiles.arkret.reference.formats import scope_id
from readproof.profiles.arkret.reference.problems import ProblemError, require_schema
from readproof.profiles.arkret.reference.store import Scope, Store
from readproof.values import JsonObject

INHERITED_POLICY = "ak.realm.read_receipt_policy"
SCOPE_POLICY = "ak.scope.read_receipt_policy"


class Policies:
    def __init__(self, store: Store, devices: Devices) -> None:
        self.store = store
        self.devices = devices
        self.kind = INHERITED_POLICY
        """The event kind of the revision in force."""

    def submit(self, caller: Caller, params: JsonObject) -> JsonObject:
        event = params["event"]
        self.devices.require_signed(caller, event)
        self.admit(caller, event)
        if earlier := self.store.commits.get(event["event_id"]):
            return {"status": "duplicate", "commit": earlier.record}
        return {"status": "committed", "commit": self.store.append(self.stream_of(event), event).record}

    def stream_of(self, event: JsonObject) -> Scope:
        return self.store.scopes[scope_id(event["scope_ref"])]

    def admit(self, caller: Caller, event: JsonObject) -> None:
        if event["kind"] != self.kind:
            raise ProblemError("unsupported_event_kind", f"this Station takes only {self.kind} here")
        self.check_payload(event["payload"])
        scope = self.store.joined(caller.owner, event["scope_ref"])
        if scope.ref["realm_id"] != event["realm_id"]:
            raise ProblemError("param_invalid", "the event and its scope name different Realms")
        if not self.may_set(caller, scope):
            raise ProblemError("capability_denied", "only the scope's controller sets its policy")
        if scope.ref["kind"] == "circle" and not self.allows_overrides(event["realm_id"]):
            raise ProblemError("capability_denied", "this Realm allows no Circle a policy of its own")

    def check_payload(self, payload: JsonObject) -> None:
        require_schema(f"payload:{self.kind}", payload)

    def may_set(self, caller: Caller, scope: Scope) -> bool:
        return caller.owner == scope.controller

    def allows_overrides(self, realm_id: str) -> bool:
        events = (commit.event for commit in reversed(self.store.scopes[realm_id].commits))
        latest: JsonObject = next(
            (event["payload"] for event in events if event["kind"] == INHERITED_POLICY), {}
        )
        return bool(latest.get("scope_overrides_allowed", True))
