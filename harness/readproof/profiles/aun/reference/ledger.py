"""Read positions: each device's record, and the shared position that follows from them."""

from dataclasses import replace

from readproof.profiles.aun.reference.events import Events
from readproof.profiles.aun.reference.groups import Groups
from readproof.profiles.aun.reference.monitoring import Monitor
from readproof.profiles.aun.reference.read_params import Filters, Item
from readproof.profiles.aun.reference.rpc import Caller, Clock
from readproof.profiles.aun.reference.store import Key, Message, Position, Reader, Record, Records, Store
from readproof.values import JsonObject

UNKNOWN_ORDER = 0


class Ledger:
    def __init__(self, store: Store, groups: Groups, events: Events, monitor: Monitor, clock: Clock) -> None:
        self.store = store
        self.groups = groups
        self.events = events
        self.monitor = monitor
        self.clock = clock

    async def report(self, caller: Caller, items: list[Item]) -> list[JsonObject]:
        """Store the items as one write, announce each shared position that moved, and give receipts."""
        receipts: list[JsonObject] = []
        advanced: dict[Key, Record] = {}

        def write() -> None:
            for item in items:
                records = self.records(caller.aid, item.key)
                before = self.shared(records)
                receipts.append(self.receipt(item, self.store_item(caller, item, records)))
                if (after := self.shared(records)) and self.is_advance(before, after):
                    advanced[item.key] = after

        await self.store.commit({item.key.topic_key for item in items}, write)
        for key, record in advanced.items():
            self.monitor.counters[key.scope]["shared_advances"] += 1
            self.announce(caller, key, record)
        return receipts

    def store_item(self, caller: Caller, item: Item, records: Records) -> bool:
        message = self.message(caller.aid, item.key, item.message_id)
        reader = self.reader(caller, message)
        record = Record(Position(message.order if message else UNKNOWN_ORDER, item.message_id), self.clock())
        return self.move(records, reader, record)

    def reader(self, caller: Caller, message: Message | None) -> Reader:
        return Reader(caller.device_id, targeted=bool(message and message.target))

    def move(self, records: Records, reader: Reader, record: Record) -> bool:
        """Keep the record if it is the reader's first, or further on than the one it has."""
        if reader in records and not self.is_advance(records[reader], record):
            return False
        records[reader] = record
        return True

    def is_advance(self, before: Record | None, after: Record) -> bool:
        return after.position.order != UNKNOWN_ORDER and (before is None or after.position > before.position)

    def shared(self, records: Records) -> Record | None:
        """The furthest untargeted record. An unknown id counts only while no position is known."""
        furthest = None
        for reader, record in records.items():
            if not reader.targeted and (furthest is None or self.is_advance(furthest, record)):
                furthest = record
        return furthest

    def records(self, owner: str, key: Key) -> Records:
        """A key's records, after giving their order to those whose message has turned up since."""
        records = self.store.records[owner].setdefault(key, {})
        for reader, record in list(records.items()):
            message_id = record.position.message_id
            if record.position.order == UNKNOWN_ORDER and (message := self.message(owner, key, message_id)):
                self.resolve_late(records, reader, message)
        return records

    def resolve_late(self, records: Records, reader: Reader, message: Message) -> None:
        resolved = replace(records.pop(reader), position=Position(message.order, message.message_id))
        self.move(records, reader._replace(targeted=bool(message.target)), resolved)

    def message(self, owner: str, key: Key, message_id: str) -> Message | None:
        holder = self.store.groups[key.group_id] if key.group_id else self.store.accounts[owner]
        return holder.messages.get(message_id)

    def query(self, caller: Caller, scope: str, filters: Filters) -> list[JsonObject]:
        states = []
        for key in self.keys(caller, scope, filters):
            if record := self.shared(self.records(caller.aid, key)):
                states.append(self.state(caller, key, record))
                self.monitor.counters[scope][states[-1]["mapping_status"]] += 1
        return states

    def keys(self, caller: Caller, scope: str, filters: Filters) -> list[Key]:
        stored = self.store.records[caller.aid]
        if filters.topic_key and (filters.group_id or scope == "p2p"):
            key = Key(scope, filters.group_id, filters.topic_key)
            return [key] if key in stored else []
        return [
            key
            for key in stored
            if key.scope == scope
            and filters.group_id in ("", key.group_id)
            and filters.topic_key in ("", key.topic_key)
            and (not key.group_id or self.groups.admits(self.store.groups[key.group_id], caller.aid))
        ]

    def state(self, caller: Caller, key: Key, record: Record) -> JsonObject:
        message = self.message(caller.aid, key, record.position.message_id)
        seq = self.device_seq(caller, key, message) if message else None
        status = "unresolved" if not message else "not_received" if seq is None else "resolved"
        return {**describe(key, record), "current_device_seq": seq, "mapping_status": status}

    def device_seq(self, caller: Caller, key: Key, message: Message) -> int | None:
        if not key.group_id:
            return self.store.inbox(caller).seqs.get(message.message_id)
        return (
            message.order if caller in self.store.groups[key.group_id].received[message.message_id] else None
        )

    def receipt(self, item: Item, changed: bool) -> JsonObject:
        return {**_key_fields(item.key), "last_read_message_id": item.message_id, "changed": changed}

    def announce(self, caller: Caller, key: Key, record: Record) -> None:
        service = "group" if key.group_id else "message"
        payload = {"owner_aid": caller.aid, **describe(key, record)}
        self.events.publish(service, f"{service}.read_changed", payload)


def describe(key: Key, record: Record) -> JsonObject:
    return {
        **_key_fields(key),
        "last_read_message_id": record.position.message_id,
        "last_read_order": record.position.order,
        "updated_at": record.updated_at,
    }


def _key_fields(key: Key) -> JsonObject:
    group = {"group_id": key.group_id} if key.group_id else {}
    return {"scope": key.scope, **group, "topic_key": key.topic_key}
