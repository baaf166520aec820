"""Account data: signed, encrypted values, each written whole by compare-and-set."""

import re
from collections import defaultdict

from readproof.profiles.arkret.reference.devices import Caller, Devices
from readproof.profiles.arkret.reference.formats import realm_ref
from readproof.profiles.arkret.reference.problems import ProblemError
from readproof.values import JsonObject

_UUID7 = "[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"
_TOKEN = "[A-Za-z0-9_-]{44}"
_KEY_TAILS = {
    "ak.notifications.inbox": f"ak:notification_projection:{_TOKEN}|ak:notification:{_UUID7}",
    "ak.views.private": f"ak:view:({_TOKEN}|{_UUID7})",
}
"""The namespaces whose keys must end in a whole typed id."""


class AccountData:
    def __init__(self, devices: Devices) -> None:
        self.devices = devices
        self.events: defaultdict[str, dict[str, JsonObject]] = defaultdict(dict)
        """The latest write, by owner and key. A tombstone stays, so that a revision never goes back."""
        self.outcomes: dict[str, JsonObject] = {}
        """What each write was answered, by event id, for an exact retry."""

    def visible_to(self, owner: str) -> dict[str, JsonObject]:
        return self.events[owner]

    def revision(self, owner: str, key: str) -> int:
        return _revision_after(self.events[owner][key]) if key in self.events[owner] else 0

    def listing(self, caller: Caller, _: JsonObject) -> JsonObject:
        entries = (_outcome(event) for _, event in sorted(self.visible_to(caller.owner).items()))
        return {"account_data_entries": [entry for entry in entries if "content" in entry]}

    def get(self, caller: Caller, params: JsonObject) -> JsonObject:
        current = self.current(caller.owner, params["account_data_key"])
        if "current_entry" not in current:
            raise ProblemError("not_found", "this key holds no value", details=current)
        return dict(current["current_entry"])

    def current(self, owner: str, key: str) -> JsonObject:
        details = {"account_data_key": key, "current_revision": self.revision(owner, key)}
        entry = _outcome(self.events[owner][key]) if key in self.events[owner] else {}
        return {**details, "current_entry": entry} if "content" in entry else details

    def write(self, caller: Caller, params: JsonObject) -> JsonObject:
        """Replace or delete. The schema of each operation says whether the event may be a tombstone."""
        event, key = params["set_event"]["event"], params["account_data_key"]
        self.devices.require_signed(caller, event)
        self.check_key(key)
        self.check_binding(caller, key, event)
        if event["event_id"] not in self.outcomes:
            self.compare(caller.owner, key, event["payload"]["expected_server_revision"])
            self.events[caller.owner][key] = event
            self.outcomes[event["event_id"]] = _outcome(event)
        return self.outcomes[event["event_id"]]

    def check_key(self, key: str) -> None:
        for namespace, tail in _KEY_TAILS.items():
            if f"{key}.".startswith(f"{namespace}.") and not re.fullmatch(tail, key[len(namespace) + 1 :]):
                raise ProblemError("param_invalid", f"a key of {namespace} ends in a whole id of its kind")

    def check_binding(self, caller: Caller, key: str, event: JsonObject) -> None:
        payload, realm_id = event["payload"], caller.control_realm_id
        if (payload["key"], event["realm_id"], event["scope_ref"]) != (key, realm_id, realm_ref(realm_id)):
            raise ProblemError("param_invalid", "the event must name this key and the account's own Realm")
        aad = payload.get("encrypted_payload", {}).get("aad", {})
        is_bound = (aad.get("actor_id"), aad.get("account_data_key")) == (caller.actor_id, key)
        if not (is_bound or "tombstone" in payload):
            raise ProblemError("param_invalid", "the value must be encrypted for this account and this key")

    def compare(self, owner: str, key: str, expected: int) -> None:
        if expected != (revision := self.revision(owner, key)):
            detail = f"the entry is at revision {revision}"
            raise ProblemError("cas_conflict", detail, details=self.current(owner, key))


def _revision_after(event: JsonObject) -> int:
    return int(event["payload"]["expected_server_revision"]) + 1


def _outcome(event: JsonObject) -> JsonObject:
    payload = event["payload"]
    outcome = {"account_data_key": payload["key"], "revision": _revision_after(event)}
    if "tombstone" in payload:
        return outcome
    updated_at = payload.get("updated_at", event["created_at"])
    return {**outcome, "content": payload.get("encrypted_payload"), "updated_at": updated_at}
