"""What the deltas of one account stream add up to."""

from collections import defaultdict

from readproof.profiles.arkret.model.shapes import Account, Actor, Cursor, Delta, Row, read, retyped
from readproof.profiles.arkret.model.world import World
from readproof.values import Json, JsonObject, integer_at, objects_at, text_at


class View:
    def __init__(self, world: World) -> None:
        self.world = world
        self.streams: defaultdict[str, dict[str, Row]] = defaultdict(dict)
        """The commits of each stream, by event id."""
        self.lengths: dict[str, int] = {}
        self.redacted: set[str] = set()
        self.notifications: dict[str, Json] = {}
        self.counts: dict[str, dict[str, int]] = {}
        self.data: dict[str, tuple[int, JsonObject | None]] = {}
        """The revision and the value of each account data key."""
        self.changes = 0
        self.realms: dict[str, str] = {}

    def take(self, delta: Delta, account: Account) -> list[Cursor]:
        """Returns the well-formed cursor updates, which have to be merged."""
        for realm, entry in delta.realms.items():
            for row in entry.committed_events:
                self.add(row)
            for window in entry.streams or ():
                self._extend(realm, window.stream_ref.stream, window.next_position)
            if entry.streams is not None and not entry.streams_limited:
                self._keep(realm, {window.stream_ref.stream for window in entry.streams})
            if entry.unread_notifications is not None:
                self.counts[realm] = entry.unread_notifications
        for removal in objects_at(delta.realm_list_changes, "removals"):
            self._keep(text_at(removal, "realm_id"), set())
            self.counts.pop(text_at(removal, "realm_id"), None)
        for item in objects_at(delta.notifications, "items"):
            self.changes += 1
            self.notifications[text_at(item, "id")] = (
                item.get("data") if item.get("action") == "upsert" else None
            )
        for event in objects_at(delta.account_data, "events"):
            if read(event.get("actor_id"), Actor) == Actor(account) and self.world.is_genuine(event):
                self.write(event["payload"])
        messages = [each.get("device_message") for each in objects_at(delta.to_device, "deliveries")]
        updates = [each for each in messages if each and text_at(each, "kind") == "ak.read_cursor.update"]
        return [cursor for each in updates if (cursor := read(each.get("content"), Cursor))]

    def add(self, row: Row) -> None:
        commit, stream = row.commit, row.commit.stream_ref.stream
        self.changes += self.streams[stream].get(commit.event_ref) != row
        self.streams[stream][commit.event_ref] = row
        self._extend(commit.stream_ref.realm_id, stream, commit.stream_position + 1)
        if row.event.get("kind") == "ak.message.redact" and self.world.is_genuine(row.event):
            self.redacted.add(retyped(row.event["payload"]["message_id"], "event"))

    def write(self, payload: JsonObject) -> None:
        revision = integer_at(payload, "expected_server_revision") + 1
        self.store(text_at(payload, "key"), revision, self.world.opened(payload.get("encrypted_payload")))

    def store(self, key: str, revision: int, value: JsonObject | None) -> None:
        if revision > self.data.get(key, (0,))[0]:
            self.changes += 1
            self.data[key] = revision, value

    def row(self, event_id: str) -> Row | None:
        committed = self.world.rows.get(event_id)
        return committed and self.streams.get(committed.commit.stream_ref.stream, {}).get(event_id)

    def _extend(self, realm: str, stream: str, length: int) -> None:
        self.realms[stream], self.lengths[stream] = realm, max(length, self.lengths.get(stream, 0))

    def _keep(self, realm: str, streams: set[str]) -> None:
        for stream in [each for each in self.lengths if self.realms[each] == realm and each not in streams]:
            self.changes += 1
            self.streams.pop(stream, None)
            del self.lengths[stream]
