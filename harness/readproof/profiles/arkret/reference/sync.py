"""Account subscribe: each stream gets what changed in the account's view since its last delta."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from readproof.profiles.arkret.reference.account_data import AccountData
from readproof.profiles.arkret.reference.cursors import Cursors
from readproof.profiles.arkret.reference.deltas import PAGE_SIZE, realm_entry, stream_row, to_device
from readproof.profiles.arkret.reference.devices import Caller, Send
from readproof.profiles.arkret.reference.notifications import Notifications
from readproof.profiles.arkret.reference.store import Commit, Store
from readproof.values import Json, JsonObject


@dataclass
class View:
    """All that one account may know."""

    commits: dict[str, Commit] = field(default_factory=dict)
    counts: dict[str, JsonObject] = field(default_factory=dict)
    """By Realm, with an entry for each that the account is in."""
    cursors: dict[bytes, JsonObject] = field(default_factory=dict)
    data: dict[str, JsonObject] = field(default_factory=dict)
    rows: dict[str, JsonObject] = field(default_factory=dict)


@dataclass
class AccountStream:
    caller: Caller
    counted_realms: Collection[str] | None
    told: View = field(default_factory=View)


class Sync:
    def __init__(
        self, store: Store, cursors: Cursors, data: AccountData, notifications: Notifications
    ) -> None:
        self.store = store
        self.cursors = cursors
        self.data = data
        self.notifications = notifications
        self.streams: dict[Send, AccountStream] = {}
        self._revisions = itertools.count(1)

    def subscribe(self, caller: Caller, send: Send, counted_realms: Collection[str] | None) -> None:
        """A catch-up holds the final state only, however many changes led to it."""
        self.streams[send] = AccountStream(caller, counted_realms)
        self.publish()
        send({"kind": "catchup_complete", "cursor": f"ak:cursor:{next(self._revisions)}"})

    def acknowledge(self, caller: Caller, params: JsonObject) -> JsonObject:
        """Each catch-up holds every cursor, so there is no queue to prune."""
        return {"pruned_count": 0}

    def publish(self) -> None:
        for send, stream in self.streams.items():
            before, after = stream.told, self.view(stream)
            stream.told = after
            pages = itertools.zip_longest(
                self.realm_pages(stream.caller.owner, before, after),
                _pages(_changed(before.cursors, after.cursors)),
                _pages(_changed(before.data, after.data)),
                _pages(self.items(before, after)),
                _pages(self.realm_list(before, after)),
                fillvalue=(),
            )
            for page in pages:
                send(self.delta(stream.caller, *page))

    def view(self, stream: AccountStream) -> View:
        owner, counted = stream.caller.owner, stream.counted_realms
        commits = {commit.id: commit for commit in self.store.streamed_to(owner)}
        counts = {
            realm_id: self.notifications.counts(owner, realm_id)
            if counted is None or realm_id in counted
            else {}
            for realm_id in dict.fromkeys(commit.realm_id for commit in commits.values())
        }
        cursors, data = dict(self.cursors.visible_to(owner)), dict(self.data.visible_to(owner))
        return View(commits, counts, cursors, data, self.notifications.rows(owner))

    def realm_pages(self, owner: str, before: View, after: View) -> Iterator[JsonObject]:
        """Each page is about one Realm, and its last one has the Realm's counts."""
        new = _changed(before.commits, after.commits)
        narrowed = {before.commits[name].realm_id for name in before.commits.keys() - after.commits.keys()}
        for realm_id, counts in after.counts.items():
            rows = [
                stream_row(each, self.store.is_readable(owner, each))
                for each in new
                if each.realm_id == realm_id
            ]
            heads = {each.stream: each for each in after.commits.values() if each.realm_id == realm_id}
            *earlier, last = _pages(rows) or [[]]
            for page in earlier:
                yield {realm_id: realm_entry(page, heads.values(), is_complete=False)}
            if last or realm_id in narrowed or counts != before.counts.get(realm_id):
                unread = {"unread_notifications": counts} if counts else {}
                yield {realm_id: realm_entry(last, heads.values()) | unread}

    def items(self, before: View, after: View) -> list[JsonObject]:
        upserts = [
            {"id": name, "action": "upsert", "data": row}
            for name, row in after.rows.items()
            if row != before.rows.get(name)
        ]
        return upserts + [
            {"id": name, "action": "remove", "data": {"reason": self.notifications.removal_reason(row)}}
            for name, row in before.rows.items()
            if name not in after.rows
        ]

    def realm_list(self, before: View, after: View) -> list[JsonObject]:
        """A row for each Realm that the account joined or left. Only the first kind has a membership."""
        return [
            {"realm_id": realm_id, "revision": next(self._revisions)}
            | ({"activity_position": 0, "membership": "join"} if realm_id in after.counts else {})
            for realm_id in sorted(before.counts.keys() ^ after.counts.keys())
        ]

    def delta(
        self,
        caller: Caller,
        realms: Json,
        markers: Sequence[JsonObject],
        data: Sequence[JsonObject],
        items: Sequence[JsonObject],
        realm_list: Sequence[JsonObject],
    ) -> JsonObject:
        return {
            "kind": "delta",
            "cursor": f"ak:cursor:{next(self._revisions)}",
            "realms": dict(realms),
            "realm_list_changes": {
                "upserts": [row for row in realm_list if "membership" in row],
                "removals": [row for row in realm_list if "membership" not in row],
            },
            "to_device": to_device(markers, caller, self.store.now),
            "account_data": {"events": list(data)},
            "notifications": {"items": list(items)},
        }


def _changed(before: dict[Json, Json], after: dict[Json, Json]) -> list[Json]:
    return [value for key, value in after.items() if before.get(key) is not value]


def _pages(items: list[Json]) -> list[list[Json]]:
    return [items[start : start + PAGE_SIZE] for start in range(0, len(items), PAGE_SIZE)]
