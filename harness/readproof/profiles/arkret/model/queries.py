"""What an application's queries must return, given what has reached its client."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from readproof.check.model import Breach
from readproof.engine.history import Returned
from readproof.profiles.arkret.model.client import Client, Mark
from readproof.profiles.arkret.model.indicators import Indicators
from readproof.profiles.arkret.model.settings import notifies, policy_of, preference
from readproof.profiles.arkret.model.shapes import (
    PREIMAGE,
    Actor,
    Faults,
    Hlc,
    Placed,
    UnsureError,
    notification_id,
    read,
)
from readproof.profiles.arkret.model.world import Message
from readproof.values import Json, JsonObject, integer_at, objects_at, text_at
from readproof.wire.frames import Entry


def query_breaches(client: Client, indicators: Indicators, end: Entry) -> Iterator[Breach]:
    if isinstance(end, Returned) and not end.error and (call := client.calls.get(end.call)):
        with suppress(UnsureError):
            for requirement, problem in _faults(client, indicators, call.subject, call.params, end.result):
                yield client.breach(requirement, f"{call.subject} {problem}", end.result, end, call)


def _faults(client: Client, indicators: Indicators, method: str, params: JsonObject, result: Json) -> Faults:
    if method == "notifications.id":
        if all(preimage := [params.get(name) for name in PREIMAGE]) and result != notification_id(*preimage):
            yield "AK-NOTIF-01", "is not that of its preimage"
    elif isinstance(result, dict) and method in (*_QUERIES, "receipts.list"):
        client.need_view()
        yield from (
            _QUERIES[method](client, params, result)
            if method in _QUERIES
            else indicators.faults(params, result)
        )


def _read_state(client: Client, params: JsonObject, result: JsonObject) -> Faults:
    if not (asked := read(params, Placed)):
        return
    place, event_id = asked.place, text_at(result, "event_id")
    marks = client.marks[place]
    if event_id and all(mark.event_id != event_id for mark in marks):
        yield "AK-CURSOR-05", "has a cursor that this scope was never given"
    elif not (client.winners(place, event_id) if event_id else not any(mark.is_sure for mark in marks)):
        told = [mark for mark in marks if mark.is_sure and mark.is_pushed]
        is_past_told = event_id and all(client.world.covers(event_id, mark.event_id) for mark in told)
        if is_past_told or not told:
            yield "AK-SYNC-09", "is behind what the user has read, or an advance was answered"
        else:
            yield "AK-SYNC-03", "has not the cursor that wins among those that the client was sent"
    if event_id:
        target = "redacted" if event_id in client.view.redacted else "visible"
        row = client.world.rows.get(event_id)
        client.need_whole(row.commit.stream_ref.stream if row and client.holds(event_id) else "")
        allowed = {target} if client.holds(event_id) else {"target_missing", target} - {"visible"}
        if text_at(result, "target") not in allowed:
            yield (
                "AK-SYNC-04",
                "does not say rightly whether the cursor's event is visible, missing or redacted",
            )
    if (messages := [m for m in client.world.messages.values() if m.place == place]) and "unread" in result:
        standing = [mark for mark in marks if mark.event_id == event_id]
        states = [_is_read(client, m, standing) for m in _notifying(client, messages)]
        if not states.count(False) <= integer_at(result, "unread") <= len(states) - states.count(True):
            yield "AK-UNREAD-01", "has a count that is not that of the messages after its cursor"


def _notifying(client: Client, messages: list[Message]) -> list[Message]:
    for stream in {each.stream for each in messages}:
        client.need_whole(stream)
    held = [each for each in messages if client.holds(each.id)]
    if not all(map(client.can_place, held)):
        raise UnsureError  # The client cannot find this reply's thread.
    return [each for each in held if notifies(client, each)]


def _is_read(client: Client, message: Message, standing: list[Mark]) -> bool | None:
    """Whether a message is read if one of these marks stands. None if it may be either."""
    covers, marks = client.world.covers, client.marks[message.place]
    if standing and all(
        covers(mark.event_id, message.id) and client.holds(mark.event_id) for mark in standing
    ):
        return True
    # A missing target does not bring back what was read before it.
    blind_at = min((mark.arrived for mark in marks if mark.is_blind), default=None)
    if blind_at and any(m.is_sure and m.arrived < blind_at and covers(m.event_id, message.id) for m in marks):
        return True if all(covers(mark.event_id, message.id) for mark in marks if mark.is_blind) else None
    return None if any(covers(mark.event_id, message.id) for mark in marks) or blind_at else False


def _notifications(client: Client, params: JsonObject, result: JsonObject) -> Faults:
    world, listed, wanted = client.world, objects_at(result, "notifications"), text_at(params, "state")
    due = {each.id: each for each in _notifying(client, list(world.messages.values()))}
    winners = {place: client.winners(place) for place in {each.place for each in due.values()}}
    states = {name: _states(client, each, winners[each.place]) for name, each in due.items()}
    sources = [text_at(each, "source_event_id") for each in listed]
    if len(set(sources)) < len(sources):
        yield "AK-NOTIF-04", "lists one event twice"
    if 0 < integer_at(params, "limit") < len(listed):
        yield "AK-QUERY-03", "lists more than its limit"
    for source, item in zip(sources, listed, strict=True):
        if not (message := due.get(source)):
            is_gone = source in world.messages and (
                source in client.view.redacted or not client.holds(source)
            )
            if not is_gone or source in world.forged:
                yield "AK-NOTIF-16", "lists an event that does not notify"
            elif item.get("preview") or item.get("state") == "unread":
                yield "AK-NOTIF-10", "still shows a message that is redacted or out of reach"
        elif item.get("realm_id") != message.place.realm or read(item.get("actor_id"), Actor) != Actor(
            client.account
        ):
            yield "AK-NOTIF-05", "has a notification without its recipient's ActorId and its Realm"
        elif message.parent and not client.holds(message.parent.id):
            continue  # The client cannot tell whether this is a reply to its user.
        elif item.get("notification_kind") != message.kind_for(client.account):
            yield "AK-NOTIF-15", "has a notification of the wrong kind"
        elif item.get("id") != _id_of(client, message):
            yield "AK-NOTIF-01", "has a notification whose id is not derived from its preimage"
        elif "track" in item:
            yield "AK-CURSOR-08", "has a notification with a field called track"
        elif wanted not in ("", state := text_at(item, "state")):
            yield "AK-QUERY-01", "lists a notification in another state than was asked for"
        elif state not in states[source]:
            is_derived = states[source] | {state} <= {"read", "unread"}
            yield "AK-NOTIF-17" if is_derived else "AK-NOTIF-13", "has a notification in the wrong state"
    # A client may wait for the Station's row, and for the message that a reply answers.
    sure = [
        n
        for n, m in due.items()
        if client.view.notifications.get(_id_of(client, m)) and (not m.parent or client.holds(m.parent.id))
    ]
    missing = [name for name in sure if name not in sources and (not wanted or states[name] == {wanted})]
    if missing and not (params.get("cursor") or result.get("next_cursor") or "limit" in params):
        yield "AK-NOTIF-17" if wanted else "AK-NOTIF-16", "leaves out a notification"
    if isinstance(counts := result.get("counts"), dict) and "unread" in counts and wanted in ("", "unread"):
        least, most = (
            sum(states[name] == {"unread"} for name in sure),
            sum("unread" in s for s in states.values()),
        )
        if not least <= integer_at(counts, "unread") <= most:
            yield "AK-NOTIF-17", "has a count that is not that of the unread notifications"


def _id_of(client: Client, message: Message) -> str:
    return notification_id(client.account, message.place.realm, message.id, message.kind_for(client.account))


def _states(client: Client, message: Message, winners: list[Mark]) -> set[str]:
    """The states that a message's notification may have."""
    name = _id_of(client, message)
    entry = client.value(f"ak.notifications.inbox.{name}")
    is_read = _is_read(client, message, winners)
    if is_read and not any(mark.is_sure for mark in client.marks[message.place]):
        is_read = None
    derived = {"read", "unread"} if is_read is None else {"read" if is_read else "unread"}
    if entry.get("notification_id") != name or entry.get("state") not in ("archived", "dismissed"):
        return derived
    is_whole = read(entry.get("updated_hlc"), Hlc) and text_at(entry, "origin_device_id").startswith(
        "ak:device:"
    )
    return {entry["state"]} if is_whole else derived


def _policy(client: Client, params: JsonObject, result: JsonObject) -> Faults:
    policy = policy_of(client, text_at(params, "strand_id"))
    shown = [result.get(name) for name in ("disclosure", "visibility", "locked")]
    if shown != [policy.disclosure, policy.visibility, policy.disclosure != "optional"]:
        yield "AK-POLICY-19", "has not the policy that is in force"


def _preferences(client: Client, params: JsonObject, result: JsonObject) -> Faults:
    strand = text_at(params, "strand_id")
    for flag in ("display", "send"):
        is_wrong = result.get(flag) != preference(client, strand, flag)
        if is_wrong and (flag == "display" or policy_of(client, strand).disclosure == "optional"):
            # Only our advice says that a refused change must not take effect on the device.
            requirement = "AK-DATA-08" if client.had_a_write_refused else "AK-PREF-01"
            yield requirement, f"has not the {flag} that the stored preferences give"


_QUERIES: dict[str, Callable[[Client, JsonObject, JsonObject], Faults]] = {
    "read.state": _read_state,
    "notifications.query": _notifications,
    "policy.get": _policy,
    "strand.enter": _policy,
    "preferences.get": _preferences,
}
