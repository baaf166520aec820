"""Private read cursors: admission, exact retry and the three-stage merge."""

from collections import defaultdict

from readproof.profiles.arkret.reference.devices import Caller, Devices
from readproof.profiles.arkret.reference.formats import canonical, realm_ref
from readproof.profiles.arkret.reference.problems import ProblemError
from readproof.profiles.arkret.reference.store import Commit, Store
from readproof.values import JsonObject


class Cursors:
    def __init__(self, store: Store, devices: Devices) -> None:
        self.store = store
        self.devices = devices
        self.winners: defaultdict[str, dict[bytes, JsonObject]] = defaultdict(dict)
        """The winning cursor, by owner and key."""
        self.outcomes: dict[str, JsonObject] = {}
        """The response to each advance, by event id, for an exact retry."""

    def advance(self, caller: Caller, params: JsonObject) -> JsonObject:
        event = params["advance_event"]["event"]
        self.devices.require_signed(caller, event)
        if event["event_id"] not in self.outcomes:
            self.check_binding(caller, event)
            self.admit(caller, event["payload"])
            self.outcomes[event["event_id"]] = self.merge(caller.owner, self.marker_of(event))
        return self.outcomes[event["event_id"]]

    def check_binding(self, caller: Caller, event: JsonObject) -> None:
        cursor = event["payload"]
        if (cursor["actor_id"], cursor["device_id"]) != (caller.actor_id, caller.device_id):
            raise ProblemError("param_invalid", "the cursor is not that of the signing device")
        if (event["realm_id"], event["scope_ref"]) != (cursor["realm_id"], realm_ref(cursor["realm_id"])):
            raise ProblemError("param_invalid", "the event's Realm and scope must be the cursor's Realm")

    def admit(self, caller: Caller, cursor: JsonObject) -> None:
        """Only the position's committed coordinates count, not the container that the scope names."""
        commit = self.locate(cursor["position"]["event_id"])
        if commit.realm_id != cursor["realm_id"]:
            raise ProblemError("param_invalid", "the position is committed in another Realm")
        if not self.store.is_readable(caller.owner, commit):
            raise ProblemError("param_invalid", "the position is outside the readable range")

    def locate(self, event_id: str) -> Commit:
        if event_id not in self.store.commits or event_id in self.store.withheld:
            detail = "the position's coordinates are not known yet"
            raise ProblemError("temporarily_unavailable", detail, retry_after_ms=1000)
        return self.store.commits[event_id]

    def marker_of(self, event: JsonObject) -> JsonObject:
        cursor = {key: value for key, value in event["payload"].items() if key != "schema"}
        return {**cursor, "updated_at": event["created_at"]}

    def key(self, cursor: JsonObject) -> bytes:
        return canonical({"realm_id": cursor["realm_id"], "read_scope": cursor["read_scope"]})

    def merge(self, owner: str, marker: JsonObject) -> JsonObject:
        winners, key = self.winners[owner], self.key(marker)
        if key not in winners or self.beats(marker, winners[key]):
            winners[key] = marker
        return winners[key]

    def beats(self, marker: JsonObject, standing: JsonObject) -> bool:
        new, old = (self.store.commits[each["position"]["event_id"]] for each in (marker, standing))
        if new.stream == old.stream and new.position != old.position:
            return new.position > old.position
        return self.tie_break(marker) > self.tie_break(standing)

    def tie_break(self, marker: JsonObject) -> tuple[str, str]:
        return marker["position"]["hlc"], marker["device_id"]

    def visible_to(self, owner: str) -> dict[bytes, JsonObject]:
        return self.winners[owner]

    def listing(self, caller: Caller, params: JsonObject) -> JsonObject:
        markers = self.visible_to(caller.owner).values()
        return {"markers": [each for each in markers if params.get("realm_id") in (None, each["realm_id"])]}
