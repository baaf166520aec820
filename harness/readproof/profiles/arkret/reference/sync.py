"""Account subscribe: each stream gets what changed in the account's view since its last delta."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from readproof.profiles.arkret.reference.account_data import AccountData
from readproof.profiles.arkret.reference.cursors import Cursors
from readproof.profiles.arkret.reference.deltas import (
    PAGE_SIZE,
    account_baseline,
    current,
    realm_baseline,
    realm_entry,
    stream_row,
    to_device,
)
from readproof.profiles.arkret.reference.devices import Caller, Send
from readproof.profiles.arkret.reference.notifications import Notifications
from readproof.profiles.arkret.reference.problems import ProblemError
from readproof.profiles.arkret.reference.store import Commit, Store
from readproof.values import Json, JsonObject

ROUND_FRAMES = 16
"""A catch-up is one round, and what does not fit in it follows its `catchup_complete`."""


@dataclass
class View:
    """All that one account may know."""

    commits: dict[str, Commit] = field(default_factory=dict)
    counts: dict[str, JsonObject] = field(default_factory=dict)
    """By Realm, with an entry for each that the account is in."""
    cursors: dict[bytes, JsonObject] = field(default_factory=dict)
    data: dict[str, JsonObject] = field(default_factory=dict)
    rows: dict[str, JsonObject] = field(default_factory=dict)
    floors: dict[str, int] = field(default_factory=dict)
    """By stream, the first position from which the account may read messages."""


@dataclass
class AccountStream:
    caller: Caller
    counted_realms: Collection[str] | None
    told: View = field(default_factory=View)
    unsent: Sequence[JsonObject] = ()
    """The deltas that `told` counts, but that lie behind the cursor from which the stream resumes."""
    needs_baseline: bool = False
    needs_catchup: bool = False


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
        self._positions: dict[tuple[Caller, Json], tuple[View, Sequence[JsonObject]]] = {}
        """The `told` and `unsent` of each cursor that a device was given."""

    def subscribe(
        self,
        caller: Caller,
        send: Send,
        counted_realms: Collection[str] | None,
        after: str = "",
        catchup: str = "true",
    ) -> None:
        """Without `after` the device gets the final state, however many changes led to it."""
        told, unsent = self.position(caller, after) if after else (View(), ())
        self.streams[send] = AccountStream(caller, counted_realms, told, unsent, not after, catchup == "true")
        self.publish()

    def position(self, caller: Caller, cursor: str) -> tuple[View, Sequence[JsonObject]]:
        if (caller, cursor) not in self._positions:
            raise ProblemError("cursor_integrity_invalid", "this device was given no such cursor")
        told, floors = self._positions[caller, cursor][0], self.floors(caller.owner)
        if any(floors.get(stream, floor) != floor for stream, floor in told.floors.items()):
            raise ProblemError("cursor_integrity_invalid", "the user has since left a scope and joined again")
        return self._positions[caller, cursor]

    def floors(self, owner: str) -> dict[str, int]:
        return {
            name: each.members[owner] for name, each in self.store.scopes.items() if owner in each.members
        }

    def acknowledge(self, caller: Caller, params: JsonObject) -> JsonObject:
        """Each baseline holds every cursor, so there is no queue to prune."""
        return {"pruned_count": 0}

    def publish(self) -> None:
        for send, stream in self.streams.items():
            for frame in self.frames(stream):
                send(frame)

    def frames(self, stream: AccountStream) -> list[JsonObject]:
        before, after = stream.told, self.view(stream)
        pages = itertools.zip_longest(
            self.realm_pages(stream.caller.owner, before, after),
            _pages(_changed(before.cursors, after.cursors)),
            _pages(_changed(before.data, after.data)),
            _pages(self.items(before, after)),
            _pages(self.realm_list(before, after)),
            fillvalue=(),
        )
        frames = [*stream.unsent, *(self.delta(stream.caller, *page) for page in pages)]
        if not frames and (stream.needs_baseline or stream.needs_catchup):  # No round is without a delta.
            frames = [self.delta(stream.caller, (), (), (), (), ())]
        snapshot = next(self._revisions) if stream.needs_baseline else 0
        for count, delta in enumerate(frames, 1):
            delta |= {"baseline": account_baseline(snapshot, count == len(frames))} if snapshot else {}
            self._positions[stream.caller, delta.get("cursor")] = after, frames[count:]
        if stream.needs_catchup:
            last = frames[: ROUND_FRAMES - 1][-1]
            frames.insert(ROUND_FRAMES - 1, {"kind": "catchup_complete", "cursor": last.get("cursor")})
        stream.told, stream.unsent, stream.needs_baseline, stream.needs_catchup = after, (), False, False
        return frames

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
        return View(commits, counts, cursors, data, self.notifications.rows(owner), self.floors(owner))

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
                state = self.state(list(heads.values()), before, after)
                yield {realm_id: realm_entry(last, heads.values()) | state | unread}

    def state(self, heads: Sequence[Commit], before: View, after: View) -> JsonObject:
        """A Realm's new `current` rows. When its streams are others than before, all rows as a baseline."""
        old, new = (
            [each for each in view.commits.values() if each.realm_id == heads[0].realm_id]
            for view in (before, after)
        )
        if {each.stream for each in old} == {each.stream for each in heads}:
            return {"current": current(heads, new[len(old) :])}
        rows = current(heads, new)
        return {"current": rows, "baseline": realm_baseline(rows, next(self._revisions))}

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
