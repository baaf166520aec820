"""Account subscribe: each stream is sent how the account's view differs from what it has been told."""

import itertools
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from readproof.profiles.arkret.reference.part import Caller, Part, Send
from readproof.values import Json, JsonObject

if TYPE_CHECKING:
    from readproof.profiles.arkret.reference.station import Station

View = dict[tuple[str, Json], Json]
"""Values by section and key."""


@dataclass
class AccountStream:
    caller: Caller
    counted_realms: Collection[str] | None
    told: View = field(default_factory=dict)


class Sync(Part):
    def __init__(self, station: "Station") -> None:
        super().__init__(station)
        self.streams: dict[Send, AccountStream] = {}
        self._positions = itertools.count(1)

    def subscribe(self, caller: Caller, send: Send, counted_realms: Collection[str] | None) -> None:
        """A catch-up holds the final state only, however many changes led to it."""
        self.streams[send] = AccountStream(caller, counted_realms)
        self.publish()
        send({"kind": "catchup_complete", "cursor": self.next_cursor()})

    def next_cursor(self) -> str:
        return f"ak:cursor:{next(self._positions)}"

    def publish(self) -> None:
        for send, stream in self.streams.items():
            told, stream.told = stream.told, self.view(stream)
            if stream.told != told:
                send(self.delta(stream.caller.owner, told, stream.told))

    def view(self, stream: AccountStream) -> View:
        station, owner = self.station, stream.caller.owner
        commits = {each.id: each.as_json() for each in station.realms.readable(owner)}
        realms = {commit["event"]["realm_id"] for commit in commits.values()}
        sections: dict[str, dict[Json, Json]] = {
            "commits": commits,
            "realms": {realm: self.realm_summary(stream, realm) for realm in realms},
            "cursors": station.cursors.visible_to(owner),
            "data": station.account_data.visible_to(owner),
            "rows": station.notifications.rows(owner),
            "rules": {"notification_rules": station.notifications.rules[owner]},
        }
        return {(name, key): value for name, section in sections.items() for key, value in section.items()}

    def realm_summary(self, stream: AccountStream, realm_id: str) -> JsonObject:
        notifications, owner = self.station.notifications, stream.caller.owner
        if stream.counted_realms is not None and realm_id not in stream.counted_realms:
            return {}
        return {
            "unread_notifications": notifications.counts(owner, realm_id),
            "checkpoints": notifications.checkpoints(owner, realm_id),
        }

    def delta(self, owner: str, before: View, after: View) -> JsonObject:
        def changed(section: str) -> dict[Json, Json]:
            return {
                at[1]: value for at, value in after.items() if at[0] == section and before.get(at) != value
            }

        def gone(section: str) -> dict[Json, Json]:
            return {at[1]: value for at, value in before.items() if at[0] == section and at not in after}

        realms = {realm: dict(summary) for realm, summary in changed("realms").items()}
        for commit in changed("commits").values():
            realms.setdefault(commit["event"]["realm_id"], {}).setdefault("commits", []).append(commit)
        reason = self.station.notifications.removal_reason
        items = [{"id": name, "action": "upsert", "data": row} for name, row in changed("rows").items()]
        for name, row in gone("rows").items():
            items.append({"id": name, "action": "remove", "data": {"reason": reason(owner, row)}})
        return {
            "kind": "delta",
            "cursor": self.next_cursor(),
            "realms": realms | {realm: {"left": True} for realm in gone("realms")},
            "to_device": {"messages": [cursor_update(marker) for marker in changed("cursors").values()]},
            "account_data": {"events": list(changed("data").values())},
            "notifications": {"items": items},
            **changed("rules"),
        }


def cursor_update(marker: JsonObject) -> JsonObject:
    return {
        "kind": "ak.read_cursor.update",
        "content": {"schema": "ak.schema.read_cursor_update.v1", **marker},
    }
