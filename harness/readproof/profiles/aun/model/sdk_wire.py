"""How an SDK's frames, results and events must answer to each other and to its application's calls."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from readproof.check.model import Breach, event_breach
from readproof.check.periods import Period, results_without_a_request
from readproof.engine.history import Called, Returned
from readproof.profiles.aun.model.shapes import (
    CATCH_UP_EVENT,
    CHANGE_EVENTS,
    MESSAGE_EVENTS,
    QUERIES,
    REPORTS,
    is_group,
    items_of,
    key_of,
    mapping_of,
    messages_in,
    position_of,
    states_in,
)
from readproof.profiles.aun.model.world import World
from readproof.values import Json, integer_at, objects_at, shorten, show, text_at
from readproof.wire.frames import Frame

Item = tuple[str, ...]
"""One thing for the application, such as a message: the name of its event, then what tells it from others."""

_SENDS = ("message.send", "group.send")
_CALLS = (*REPORTS, *QUERIES, *_SENDS, "message.history", "group.history", "group.create", "group.add_member")
_PROBLEMS = (
    "more often than the wire gave cause for",
    "from before its switch or restart began",
    "that nothing on the wire gave cause for",
)
_REQUIREMENTS = {
    **dict.fromkeys(CHANGE_EVENTS, ("AUN-CACHE-04", "AUN-IDENT-05", "AUN-CACHE-01")),
    **dict.fromkeys(MESSAGE_EVENTS.values(), ("AUN-RECV-08", "AUN-IDENT-08", "AUN-RECV-07")),
    CATCH_UP_EVENT: ("AUN-SYNC-14", "AUN-IDENT-05", "AUN-SYNC-07"),
}
"""By event, what each of those problems breaks."""


def sdk_wire_breaches(world: World, period: Period, following: Period | None) -> Iterator[Breach]:
    def needs_request(call: Called) -> bool:
        """A send that outlasts a switch may go out as the next identity, which breaks only AUN-IDENT-08."""
        end = period.calls[call]
        is_outlasting = following and end and end.index > following.identity.index
        return call.subject in _CALLS and not (is_outlasting and call.subject in _SENDS)

    yield from _foreign_session(world, period)
    yield from results_without_a_request(period, "AUN-API-09", needs_request, _is_answer)
    yield from _unfounded_events(period)
    yield from _requests_without_a_call(period)


def is_session(frame: Frame) -> bool:
    return frame.name == "auth.connect" and "result" in frame.view


def item_of(event: str, data: Json) -> Item | None:
    """None for an event that names nothing by which to judge it."""
    if event in CHANGE_EVENTS:
        item = event, *key_of(data, is_group(event)), position_of(data).message_id
        return item if item[-1] and item[-2] else None
    name = text_at(data, "owner_aid" if event == CATCH_UP_EVENT else "message_id")
    return (event, name) if name and event in _REQUIREMENTS else None


def sources_of(period: Period) -> dict[Item | None, list[Frame]]:
    """The frames that carried each item to the SDK. It may hand the item to each handler once for each."""
    sources: defaultdict[Item | None, list[Frame]] = defaultdict(list)
    for frame in period.received():
        if is_session(frame):
            sources[CATCH_UP_EVENT, period.identity.fields["aid"]].append(frame)
        event = MESSAGE_EVENTS["group" if is_group(frame.name) else "message"]
        for name, data in (*states_in(frame), *((event, row) for row in messages_in(frame))):
            sources[item_of(name, data)].append(frame)
    return sources


def _foreign_session(world: World, period: Period) -> Iterator[Breach]:
    """Only the last session counts, since a reconnect of the earlier identity may have been under way."""
    granted = next((each for each in reversed(period.frames) if is_session(each)), None)
    for session in (each for each in world.sessions if each.granted is granted and not granted.note):
        for name, value in (("aid", session.aid), ("device_id", session.device_id)):
            if value not in ("", own := period.identity.fields[name]):
                problem = f"the session has another {name} than the device's identity"
                detail = f"it has {show(value)}, and the device {show(own)}"
                yield Breach("AUN-IDENT-07", "sdk", period.party, problem, detail, (session.granted,))


def _is_answer(call: Called, end: Returned, request: Frame, response: Frame) -> bool:
    """Whether the request is like the call, and the call's result may stem from the response."""
    if response.name.replace(".v2.", ".") != call.subject:
        return False
    if "rewritten" in (request.note, response.note):
        return response.view.get("error") is None
    if "result" not in response.view:
        return False
    asked, answered = response.view.get("params"), response.view["result"]
    if call.subject in _SENDS and not call.params.get("encrypt"):
        return text_at(asked, "payload", "text") == text_at(call.params, "payload", "text")
    if call.subject not in (*REPORTS, *QUERIES) or (asked, answered) == (call.params, end.result):
        return True
    return _topics(asked) == _topics(call.params) and _is_faithful(answered, end.result)


def _topics(params: Json) -> list[tuple[str, str]]:
    """What a report or a query is about. Groups are left out, because an SDK may resolve their aliases."""
    return sorted(
        (text_at(each, "topic_key"), text_at(each, "last_read_message_id")) for each in items_of(params)
    )


def _is_faithful(answered: Json, returned: Json) -> bool:
    """Whether a result has the answer's states. An SDK may move a position forward, but not back."""

    def in_order(result: Json) -> list[Json]:
        states = objects_at(result, "states")
        return sorted(states, key=lambda each: (key_of(each, True), each.get("changed") is True))

    def counts(result: Json) -> list[int]:
        return [integer_at(result, name) for name in ("updated", "ignored")]

    wire, own = in_order(answered), in_order(returned)
    return (len(wire), counts(answered)) == (len(own), counts(returned)) and all(
        (key_of(a, True), a.get("changed") is True) == (key_of(b, True), b.get("changed") is True)
        and (
            "changed" in a
            or position_of(b) > position_of(a)
            or (position_of(b), mapping_of(b)) == (position_of(a), mapping_of(a))
        )
        for a, b in zip(wire, own, strict=True)
    )


def _unfounded_events(period: Period) -> Iterator[Breach]:
    sources = sources_of(period)
    counts: Counter[tuple[str, Item]] = Counter()
    for event in period.deliveries:
        if item := item_of(event.name, event.data):
            counts[event.handler, item] += 1
            carried = [frame for frame in sources.get(item, ()) if frame.index < event.index]
            if counts[event.handler, item] > len(carried):
                kind = 0 if carried else 1 if any(item in sources_of(each) for each in period.earlier) else 2
                yield event_breach(_REQUIREMENTS[event.name][kind], event, _PROBLEMS[kind], *carried)


def _requests_without_a_call(period: Period) -> Iterator[Breach]:
    """Finds a report or a message that the application did not ask for as this identity."""
    sessions = {frame.connection for frame in period.frames if is_session(frame)}
    periods = (period, *period.earlier) if period.identity.is_restart else (period,)  # It may keep an outbox.
    own = {call.subject for each in periods for call in each.calls}
    for frame in (each for each in period.frames if each.kind == "request" and each.connection in sessions):
        if (method := frame.name.replace(".v2.", ".")) in (*REPORTS, *_SENDS) and method not in own:
            if any(call.subject == method for each in period.earlier for call in each.calls):
                requirement = "AUN-IDENT-02" if method in REPORTS else "AUN-IDENT-08"
                problem = f"the SDK sent an earlier identity's {method} as the present one"
            elif method in REPORTS:
                requirement, problem = (
                    "AUN-ISO-04",
                    "the SDK reported a position, though the application reported none",
                )
            else:
                continue
            yield Breach(requirement, "sdk", period.party, problem, shorten(frame.text, 400), (frame,))
