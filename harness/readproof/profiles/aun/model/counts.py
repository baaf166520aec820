"""The unread counts that an application arrives at from what its SDK gave it, and those that it should."""

from collections import defaultdict
from collections.abc import Iterator

from readproof.check.model import Breach
from readproof.check.periods import Period
from readproof.profiles.aun.model.shapes import (
    CATCH_UP_EVENT,
    CHANGE_EVENTS,
    MESSAGE_EVENTS,
    Key,
    is_group,
    key_of,
    position_of,
)
from readproof.profiles.aun.model.world import World
from readproof.values import Json, JsonObject, integer_at, objects_at, show, text_at


class Application:
    """Counts by topic, from the messages and positions that a device was given as its present identity."""

    def __init__(self, periods: list[Period]) -> None:
        self.counted: defaultdict[Key, set[str]] = defaultdict(set)
        """The ids of each topic's messages, less the user's own and targeted ones."""
        self.states: defaultdict[Key, list[Json]] = defaultdict(list)
        self._seqs: dict[tuple[bool, str], int] = {}
        aid = periods[-1].identity.fields["aid"]
        for name, value in _given(periods):
            if "last_read_message_id" in value:
                in_group = is_group(name) or (name == CATCH_UP_EVENT and value.get("scope") == "group")
                if position_of(value).order:
                    self.states[key_of(value, in_group)].append(value)
            elif isinstance(payload := value.get("payload"), dict):
                self._seqs[is_group(name), text_at(value, "message_id")] = integer_at(value, "seq")
                key = text_at(payload, "chat_id"), text_at(payload, "thread_id")
                if (
                    not payload.get("targeted")
                    and payload.get("author") != aid
                    and is_group(name) == bool(key[0])
                ):
                    self.counted[key].add(text_at(value, "message_id"))

    def count(self, key: Key) -> JsonObject:
        """`unread` is null if the device has no way to place the read position among its messages."""
        counted, states, read_up_to = self.counted[key], self.states[key], 0
        if states:
            furthest = max(map(position_of, states))
            mapped = [
                integer_at(each, "current_device_seq") for each in states if position_of(each) == furthest
            ]
            own_seq = self._seqs.get((bool(key[0]), furthest.message_id), 0)
            if not (read_up_to := next(filter(None, reversed(mapped)), own_seq)):
                return {"unread": None, "total": len(counted)}
        return {
            "unread": sum(self._seqs[bool(key[0]), each] > read_up_to for each in counted),
            "total": len(counted),
        }


def wrong_counts(world: World, periods: list[Period]) -> Iterator[Breach]:
    """Compares each count with the number of the device's messages that were sent after its read position."""
    if not (world.reports and world.is_complete) or any(
        frame.note for each in periods for frame in each.frames
    ):
        return
    application, aid = Application(periods), periods[-1].identity.fields["aid"]
    for key, states in application.states.items():
        read = world.named(aid, key, max(map(position_of, states)).message_id)
        others = [world.named(aid, key, each) for each in application.counted[key]]
        known = [each for each in others if each and read and each is not read]
        if (
            not read
            or not all(others)
            or not all(m.was_sent_before(read) or read.was_sent_before(m) for m in known)
        ):
            continue
        expected, got = sum(map(read.was_sent_before, known)), application.count(key)["unread"]
        if got not in (None, expected):
            problem = "the messages and positions that the application got give a wrong unread count"
            detail = f"{show(key[1])} has {expected} unread, and they give {got}"
            yield Breach("AUN-UNREAD-01", "", periods[-1].party, problem, detail, read.sent.frames)


def _given(periods: list[Period]) -> Iterator[tuple[str, JsonObject]]:
    """Each message and state that the application has had as its present identity, by event or method."""
    given: list[tuple[int, str, list[JsonObject]]] = []
    for period in (each for each in periods if each.identity.fields == periods[-1].identity.fields):
        for event in period.deliveries:
            if event.name == CATCH_UP_EVENT:
                given.append((event.position, event.name, objects_at(event.data, "states")))
            elif event.name in (*CHANGE_EVENTS, *MESSAGE_EVENTS.values()) and isinstance(event.data, dict):
                given.append((event.position, event.name, [event.data]))
        for call, end in period.results():
            if call.subject.endswith((".read_state", ".history")):
                values = objects_at(end.result, "states") + objects_at(end.result, "messages")
                given.append((end.position, call.subject, values))
    return ((name, value) for _, name, values in sorted(given, key=lambda each: each[0]) for value in values)
