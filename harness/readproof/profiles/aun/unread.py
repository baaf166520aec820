"""The `unread` step: the harness plays the application, and counts from what one device's SDK gave it."""

from collections.abc import Iterator
from typing import Annotated

from msgspec import field

from readproof.engine.barriers import events_delivered
from readproof.engine.context import CaseContext
from readproof.engine.devices import Device
from readproof.engine.periods import periods_of
from readproof.engine.steps.keys import Holds, Value
from readproof.engine.steps.records import Observation, observe, runner
from readproof.profiles.aun.frames import text_at
from readproof.profiles.aun.positions import (
    CATCH_UP_EVENT,
    CHANGE_EVENTS,
    MESSAGE_EVENTS,
    integer_at,
    is_group,
    key_of,
    objects_at,
    position_of,
)
from readproof.values import ABSENT, Json, JsonObject


class UnreadStep(Observation, frozen=True, kw_only=True):
    only_looks = False
    topic: Annotated[str, Holds(minLength=1)] = field(name="unread")
    group_id: Value = ""
    expect: Value


def topic_fields(topic: str, group_id: str, author: str, is_targeted: bool) -> JsonObject:
    """What a sending application puts in a payload, for the receiving one to count by."""
    return {"thread_id": topic, "chat_id": group_id, "author": author, "targeted": is_targeted}


@runner(unread=UnreadStep)
async def unread(context: CaseContext, step: UnreadStep) -> None:
    device, group_id = context.devices[step.party], context.value(step.group_id)
    key = ("" if group_id is ABSENT else group_id, context.value(step.topic))
    await events_delivered(context, device)
    pattern = context.pattern(step.expect)
    # Markers overtake messages, so only the count itself shows that they have all come.
    if not await context.awaited(lambda: device.matcher.matches(pattern, _count(context, device, key))):
        await context.ping(device)
    observe(context, step, device.name, "unread count", _count(context, device, key), raw=False)


def _count(context: CaseContext, device: Device, key: tuple[str, str]) -> JsonObject:
    """`unread` is null if the device has no way to place the read position among its messages."""
    seqs: dict[str, int] = {}
    counted: set[str] = set()
    states: list[Json] = []
    for name, value in _given(context, device):
        if "last_read_message_id" in value:
            is_in_group = is_group(name) or (name == CATCH_UP_EVENT and value.get("scope") == "group")
            if key_of(value, is_in_group) == key and position_of(value).order:
                states.append(value)
        elif is_group(name) == bool(key[0]) and isinstance(payload := value.get("payload"), dict):
            seqs[message_id := text_at(value, "message_id")] = integer_at(value, "seq")
            is_for_all = (
                not payload.get("targeted") and payload.get("author") != context.saved[device.name]["aid"]
            )
            if is_for_all and (payload.get("chat_id"), payload.get("thread_id")) == key:
                counted.add(message_id)
    read_up_to = 0
    if states:
        furthest = max(map(position_of, states))
        mapped = [
            integer_at(state, "current_device_seq") for state in states if position_of(state) == furthest
        ]
        if not (read_up_to := next(filter(None, reversed(mapped)), 0) or seqs.get(furthest.message_id, 0)):
            return {"unread": None, "total": len(counted)}
    return {"unread": sum(seqs[each] > read_up_to for each in counted), "total": len(counted)}


def _given(context: CaseContext, device: Device) -> Iterator[tuple[str, JsonObject]]:
    """Each message and state that the application has had as its present identity, by event or method."""
    given: list[tuple[int, str, list[JsonObject]]] = []
    for period in periods_of(context, [device])[device]:
        if period.identity.fields != context.saved[device.name]:
            continue
        for delivery in period.deliveries:
            data, position = delivery.event.data, delivery.event.position
            if delivery.name == CATCH_UP_EVENT:
                given.append((position, delivery.name, objects_at(data, "states")))
            elif delivery.name in (*CHANGE_EVENTS, *MESSAGE_EVENTS.values()) and isinstance(data, dict):
                given.append((position, delivery.name, [data]))
        for call in period.calls:
            if (reply := call.request.reply) and call.subject.endswith((".read_state", ".history")):
                values = objects_at(reply.result, "states") + objects_at(reply.result, "messages")
                given.append((reply.position, call.subject, values))
    for _, name, values in sorted(given, key=lambda each: each[0]):
        for value in values:
            yield name, value
