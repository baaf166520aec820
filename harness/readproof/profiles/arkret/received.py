"""What one account stream has told its device, and the checks that span its frames."""

from collections.abc import Iterator

from readproof.files.schema import Violation
from readproof.profiles.arkret.reference.devices import Caller
from readproof.profiles.arkret.reference.formats import canonical, scope_id
from readproof.profiles.arkret.reference.store import MESSAGE
from readproof.values import JsonObject


class Received:
    def __init__(self, recipient: Caller) -> None:
        self._recipient = recipient
        self._deltas: list[JsonObject] = []
        self._heads: dict[str, dict[str, JsonObject]] = {}
        """The latest commit, by Realm and stream."""
        self._message_ids: set[str] = set()

    def up_to(self, cursor: str) -> "Received":
        """What a stream that resumes from one of this one's cursors builds on."""
        resumed = Received(self._recipient)
        for delta in self._deltas:
            list(resumed.take(delta))
            if delta.get("cursor") == cursor:
                break
        return resumed

    def take(self, delta: JsonObject) -> Iterator[Violation]:
        self._deltas.append(delta)
        for realm_id, entry in delta["realms"].items():
            for cause in self._follow(self._heads.setdefault(realm_id, {}), entry):
                yield Violation(("params", "realms"), cause)
        for removal in delta["realm_list_changes"]["removals"]:
            self._heads.pop(removal["realm_id"], None)
        if _device_messages(delta) and "acknowledgement_token" not in delta["to_device"]:
            yield Violation(("params", "to_device"), "messages come without an acknowledgement_token")
        own = self._recipient.actor_id["account_id"], self._recipient.device_id
        for message in _device_messages(delta):
            if (message["recipient_account_id"], message["recipient_device_id"]) != own:
                yield Violation(("params", "to_device"), "a message names another recipient")
            if message["device_message_id"] in self._message_ids:
                yield Violation(("params", "to_device"), "two messages have one id")
            self._message_ids.add(message["device_message_id"])

    def _follow(self, heads: dict[str, JsonObject], entry: JsonObject) -> Iterator[str]:
        for commit in (row["commit"] for row in entry["committed_events"]):
            stream = scope_id(commit["stream_ref"])
            if (commit["previous_commit_ref"], commit["stream_position"]) != _after(heads.get(stream)):
                yield f"the commit at {commit['stream_position']} does not follow the last one of its stream"
            heads[stream] = commit
        windows = {scope_id(each["stream_ref"]): each for each in entry["streams"]}
        for stream, window in windows.items():
            claimed = window["head_commit_ref"], window["next_position"]
            if window["complete"] and claimed != _after(heads.get(stream)):
                yield "a complete window does not end at the last commit that was sent"
        for stream in heads.keys() - windows.keys():
            del heads[stream]

    def summary(self, realm_id: str) -> JsonObject:
        """The state that the deltas add up to. From `unread` to `policies` it is that Realm's."""
        realms, unread, messages = set[str](), None, list[str]()
        rows, data, cursors = dict[str, JsonObject](), dict[str, JsonObject](), {}
        policies: dict[str, JsonObject] = {}
        for delta in self._deltas:
            realms |= {row["realm_id"] for row in delta["realm_list_changes"]["upserts"]}
            realms -= {row["realm_id"] for row in delta["realm_list_changes"]["removals"]}
            entry = delta["realms"].get(realm_id, {})
            unread = entry.get("unread_notifications", unread) if realm_id in realms else None
            if entry.get("baseline", {}).get("complete"):
                heads = entry["baseline"]["coverage"]["stream_heads"]
                policies = {scope_id(each["stream_ref"]): {"scope_ref": each["stream_ref"]} for each in heads}
            for row in entry.get("current", {}).get("entries", ()):
                policies.get(scope_id(row["selector"]["scope_ref"]), {}).update(row)
            events = (row.get("event", {}) for row in entry.get("committed_events", ()))
            messages += [event["event_id"] for event in events if event.get("kind") == MESSAGE]
            rows |= {item["id"]: item for item in delta["notifications"]["items"]}
            for marker in (message["content"] for message in _device_messages(delta)):
                cursors[marker["realm_id"], canonical(marker["read_scope"])] = marker
            data |= {event["payload"]["key"]: event["payload"] for event in delta["account_data"]["events"]}
        return {
            "realms": sorted(realms),
            "unread": unread,
            "streams": len(self._heads.get(realm_id, ())),
            "messages": messages,
            "policies": list(policies.values()),
            "rows": [
                {"id": name, **item["data"]} for name, item in rows.items() if item["action"] == "upsert"
            ],
            "markers": list(cursors.values()),
            "account_data": list(data.values()),
        }


def _after(head: JsonObject | None) -> tuple[str | None, int]:
    """The `previous_commit_ref` and the position of the commit that follows."""
    return (head["commit_id"], head["stream_position"] + 1) if head else (None, 0)


def _device_messages(delta: JsonObject) -> list[JsonObject]:
    return [delivery["device_message"] for delivery in delta["to_device"]["deliveries"]]
