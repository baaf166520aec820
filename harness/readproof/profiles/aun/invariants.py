"""AUN's part of the invariants: whose a session is, what each frame carries, and what is promised."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from readproof.engine.context import Call, CaseContext
from readproof.engine.invariants import Breach, Invariants, Item, Rule, event_breach, sources_of
from readproof.engine.periods import Period
from readproof.profiles.aun.frames import session_key, text_at
from readproof.profiles.aun.positions import (
    CATCH_UP_EVENT,
    CHANGE_EVENTS,
    MESSAGE_EVENTS,
    Position,
    integer_at,
    is_group,
    key_of,
    objects_at,
    position_of,
)
from readproof.values import Json, JsonObject
from readproof.wire.frames import Frame

_P2P_MESSAGE = MESSAGE_EVENTS["message"]
_NOTICES = ("peer.v2.message_received", "group.v2.message_created", *MESSAGE_EVENTS.values())
_FETCHING = ("pull", "peers", "ack", "list_my")
"""The last words of the methods with which an SDK fetches messages."""
_SENDER_FIELDS = ("from", "from_aid", "sender_aid")
_ACK_FIELDS = ("up_to_seq", "seq", "ack_seq")
_ORIGINS = {"from": _SENDER_FIELDS, "group_id": ("group_id", "group_aid")}
"""An application need not be given these. If it is, they are the wire's, under one of these names."""
_FOR_CHANGES = {
    "earlier": "AUN-IDENT-05",
    "invented": "AUN-CACHE-01",
    "repeated": "AUN-CACHE-04",
    "lost": "AUN-CACHE-01",
}
_FOR_CATCH_UPS = {"earlier": "AUN-IDENT-05", "invented": "AUN-SYNC-07", "repeated": "AUN-SYNC-14"}
_FOR_MESSAGES = {
    "earlier": "AUN-IDENT-08",
    "invented": "AUN-RECV-07",
    "repeated": "AUN-RECV-08",
    "lost": "AUN-RECV-07",
}


class AunInvariants(Invariants):
    def __init__(self, context: CaseContext) -> None:
        self._context = context

    def requirement(self, rule: Rule, subject: str) -> str:
        if rule in ("session", "call"):
            return "AUN-IDENT-07" if rule == "session" else "AUN-API-09"
        if subject in CHANGE_EVENTS:
            return _FOR_CHANGES[rule]
        return (_FOR_CATCH_UPS if subject == CATCH_UP_EVENT else _FOR_MESSAGES)[rule]

    def session_of(self, frame: Frame) -> dict[str, str] | None:
        if frame.name != "auth.connect" or "result" not in frame.view:
            return None
        session = {
            "aid": text_at(frame.view, "result", "identity", "aid"),
            "device_id": session_key(frame.view.get("params"))[0],
        }
        return {name: value for name, value in session.items() if value and not frame.note}

    def item_of(self, event: str, data: Json) -> Item | None:
        if event in CHANGE_EVENTS:
            item = _change(event, data)
            return item if item[-1] and item[-2] else None
        name = text_at(data, "owner_aid" if event == CATCH_UP_EVENT else "message_id")
        return (event, name) if name and event in (CATCH_UP_EVENT, *MESSAGE_EVENTS.values()) else None

    def items_in(self, period: Period, frame: Frame) -> Iterable[Item]:
        if self.session_of(frame) is not None:
            return [(CATCH_UP_EVENT, period.identity.fields["aid"])]
        changes = [_change(event, state) for event, state in _states_in(frame)]
        return changes + [(_message_event(frame), text_at(row, "message_id")) for row in _messages_in(frame)]

    def owed(self, period: Period, frames: list[Frame]) -> dict[Item, Frame]:
        owed = _owed_changes(period, frames)
        if self._fetches_all(period) and not any(map(self.is_excuse, frames)):
            owed |= _owed_messages(period, frames)
        return owed

    def _fetches_all(self, period: Period) -> bool:
        """Whether the device should get every message that it is told of."""
        context, device, options = self._context, period.device, period.device.spec.options
        # Two slots of one device share their acknowledgements.
        has_twin = sum(other.device_id == device.device_id for other in context.devices.values()) > 1
        is_tampered_with = any(
            step.fields.get("encrypt") or step.verb == "raw" or step.fields.get("control") == "purge"
            for step in context.instance.case.all_steps()
        )
        pulls = options.get("background_sync", True) and options.get("connection") != "short"
        return pulls and not has_twin and not is_tampered_with

    def is_excuse(self, frame: Frame) -> bool:
        """No document says how soon an SDK tries again after a fetch has failed."""
        is_fetching = frame.name.rpartition(".")[2] in _FETCHING
        return is_fetching and (frame.note in ("dropped", "rewritten") or "error" in frame.view)

    def needs_request(self, call: Call) -> bool:
        return call.op == "call" and call.subject in self._context.names.calls

    def is_answer(self, call: Call, result: Json, request: Frame, response: Frame) -> bool:
        if response.name.replace(".v2.", ".") != call.subject:
            return False
        if "rewritten" in (request.note, response.note):
            return response.view.get("error") is None
        if "result" not in response.view:
            return False
        if not call.subject.endswith((".read", ".read_state")):
            return True
        asked, answered = response.view.get("params"), response.view["result"]
        return _topics(asked) == _topics(call.params) and _outcome(answered) == _outcome(result)

    def breaches(self, period: Period) -> Iterable[Breach]:
        yield from _changes_out_of_order(period)
        yield from self._repeated_messages(period)
        yield from self._spoilt_messages(period)

    def _repeated_messages(self, period: Period) -> Iterator[Breach]:
        """A P2P message may come again only after a handler has failed, or was cut short by a disconnect."""
        behaviours = {
            each.behaviour for each in period.device.subscriptions.values() if each.event == _P2P_MESSAGE
        }
        sessions = sum(self.session_of(frame) is not None for frame in period.frames)
        if "throw" in behaviours or ("block" in behaviours and sessions > 1):
            return
        # A message may also have been waiting behind the handler of another event.
        was_held_up = any(each.behaviour == "block" for each in period.device.subscriptions.values())
        requirement = "AUN-RECV-11" if was_held_up and sessions > 1 else "AUN-RECV-08"
        seen, cut_short = Counter[tuple[str, Item]](), self._cut_short(period)
        for delivery in period.deliveries:
            if delivery.name == _P2P_MESSAGE and (item := self.item_of(delivery.name, delivery.event.data)):
                if seen[delivery.event.handler, item] > cut_short[item[1]]:
                    yield event_breach(requirement, delivery, "twice")
                seen[delivery.event.handler, item] += 1

    def _cut_short(self, period: Period) -> Counter[str]:
        """For each P2P message, the sessions that brought it and ended before the SDK sent its ack.

        Only the ack shows that the SDK saw its handlers finish: even a quick one can be cancelled.
        """
        counts, acks = Counter[str](), defaultdict[str, int](int)
        brought: dict[str, JsonObject] = {}
        for frame in period.frames:
            params = frame.view.get("params")
            if self.session_of(frame) is not None:
                for message_id, row in brought.items():
                    senders = {"", *(text_at(row, name) for name in _SENDER_FIELDS)}
                    counts[message_id] += all(acks[each] < integer_at(row, "seq") for each in senders)
                brought = {}
            elif frame.kind == "request" and "message.v2.ack" in (frame.name, *frame.aliases):
                sender = text_at(params, "sender_aid")
                acks[sender] = max(acks[sender], *(integer_at(params, name) for name in _ACK_FIELDS))
            elif _message_event(frame) == _P2P_MESSAGE:
                brought |= {text_at(row, "message_id"): row for row in _messages_in(frame)}
        return counts

    def _spoilt_messages(self, period: Period) -> Iterator[Breach]:
        """Order is promised only among messages that came in the same pages, and in no other frame."""
        sources = sources_of(self, period)
        rows = defaultdict[str, list[JsonObject]](list)
        for frame in period.frames:
            for row in _messages_in(frame):
                rows[text_at(row, "message_id")].append(row)
        latest: dict[tuple[str, tuple[Frame, ...]], int] = {}
        seen: set[tuple[str, Item]] = set()
        for delivery in period.deliveries:
            handler, data = delivery.event.handler, delivery.event.data
            item = self.item_of(delivery.name, data)
            if not item or item[0] not in MESSAGE_EVENTS.values() or item not in sources:
                continue
            if field := _altered_field(data, rows[item[1]]):
                yield event_breach("AUN-RECV-07", delivery, f"with another {field} than the wire's")
            pages = tuple(frame for frame in sources[item] if frame.kind == "response")
            is_paged = pages and not any(map(_has_payload, set(sources[item]) - set(pages)))
            if is_paged and (handler, item) not in seen and period.device.agent.hello.ordered_events:
                if (seq := integer_at(data, "seq")) < latest.get((handler, pages), 0):
                    yield event_breach("AUN-RECV-09", delivery, "after a later one of the same page")
                latest[handler, pages] = seq
            seen.add((handler, item))


def _change(event: str, state: Json) -> Item:
    return event, *key_of(state, is_group(event)), position_of(state).message_id


def _states_in(frame: Frame) -> list[tuple[str, Json]]:
    """The shared positions that a frame tells of, each with the name of its change event."""
    # A case may have rewritten one event into another.
    name = text_at(frame.view, "method").removeprefix("event/") or frame.name
    if frame.kind == "event" and name in CHANGE_EVENTS:
        return [(name, frame.view.get("params"))]
    if frame.kind == "response" and frame.name.endswith(".read_state"):
        event = frame.name.replace(".read_state", ".read_changed")
        return [(event, state) for state in objects_at(frame.view.get("result"), "states")]
    return []


def _message_event(frame: Frame) -> str:
    return MESSAGE_EVENTS["group" if is_group(frame.name) else "message"]


def _messages_in(frame: Frame) -> list[JsonObject]:
    if frame.kind == "event" and frame.name in _NOTICES:
        params = frame.view.get("params")
        return [params] if isinstance(params, dict) else []
    if frame.kind != "response" or not isinstance(result := frame.view.get("result"), dict):
        return []
    if frame.name == "group.send":  # An SDK may echo what it sent.
        return [result["message"] if isinstance(result.get("message"), dict) else result]
    return objects_at(result, "messages")


def _has_payload(notice: Frame) -> bool:
    return any("payload" in row for row in _messages_in(notice))


def _altered_field(data: Json, rows: list[JsonObject]) -> str:
    seqs = {integer_at(row, "seq") for row in rows} - {0}
    if seqs and integer_at(data, "seq") not in seqs:
        return "seq"
    for field, names in _ORIGINS.items():
        origins = {text_at(row, name) for row in rows for name in names} - {""}
        if origins and text_at(data, field) not in ("", *origins):
            return field
    texts = {text_at(row.get("legacy_v1") or row, "payload", "text") for row in rows} - {""}
    return "payload" if texts and text_at(data, "payload", "text") not in texts else ""


def _topics(params: Json) -> list[tuple[str, str]]:
    """What a report or a query is about. Groups are left out, because an SDK may resolve their aliases."""
    items = objects_at(params, "states") or [params]
    return sorted((text_at(item, "topic_key"), text_at(item, "last_read_message_id")) for item in items)


def _outcome(result: Json) -> list[tuple[str, str, bool]]:
    """No document forbids an SDK to bring a query's positions up to date, so only its keys count."""
    states = objects_at(result, "states")
    return sorted((*key_of(state, "group_id" in state), state.get("changed") is True) for state in states)


def _is_valid_change(period: Period, frame: Frame) -> bool:
    params: Json = frame.view.get("params")
    topic = text_at(params, "topic_key")
    return (
        text_at(params, "owner_aid") == period.identity.fields["aid"]
        and text_at(params, "scope") == CHANGE_EVENTS[frame.name]
        and bool(topic and position_of(params).message_id)
        and (bool(text_at(params, "group_id")) if is_group(frame.name) else "group_id" not in params)
        and type(params.get("last_read_order")) is int
        and type(params.get("updated_at")) is int
    )


def _owed_changes(period: Period, frames: list[Frame]) -> dict[Item, Frame]:
    """A valid event is owed if it is ahead of all else that may have reached the SDK's cache before it."""
    known = defaultdict[Item, list[tuple[Position, Frame]]](list)
    # An SDK may keep its cache in its folder.
    for each in (period, *(period.earlier() if period.identity.is_restart else ())):
        for frame in each.frames:
            for event, state in _states_in(frame):
                known[_change(event, state)[:-1]].append((position_of(state), frame))
    present, is_ordered = set(frames), period.device.agent.hello.ordered_events
    owed = {}
    for key, told in known.items():
        # An SDK may take in an answer before an event that came first. An unordered one may swap events too.
        if is_ordered:
            told.sort(key=lambda entry: (entry[1].kind == "event", entry[1].number))
        else:
            told.sort(key=lambda entry: (entry[0], entry[1].kind != "event"), reverse=True)
        furthest = Position(0, "")
        for position, frame in told:
            is_sent = frame.kind == "event" and frame in present and frame.note in ("", "injected")
            if is_sent and position.order > 0 and position > furthest and _is_valid_change(period, frame):
                owed[(*key, position.message_id)] = frame
            furthest = max(furthest, position)
    return owed


def _owed_messages(period: Period, frames: list[Frame]) -> dict[Item, Frame]:
    """Those that the server announced, but for the user's own, which an SDK need not echo."""
    return {
        (_message_event(frame), message_id): frame
        for frame in frames
        if frame.kind == "event" and not frame.note
        for notice in _messages_in(frame)
        if (message_id := text_at(notice, "message_id"))
        and period.identity.fields["aid"] not in (notice.get(name) for name in _SENDER_FIELDS)
    }


def _changes_out_of_order(period: Period) -> Iterator[Breach]:
    delivered = defaultdict[tuple[str, tuple[str, str]], set[Position]](set)
    latest: dict[tuple[str, tuple[str, str]], Position] = {}
    for delivery in period.deliveries:
        data = delivery.event.data
        if delivery.name not in CHANGE_EVENTS or (position := position_of(data)).order <= 0:
            continue
        key = (delivery.event.handler, key_of(data, is_group(delivery.name)))
        if position in delivered[key]:
            yield event_breach("AUN-CACHE-04", delivery, "twice")
        elif position < latest.get(key, position) and period.device.agent.hello.ordered_events:
            yield event_breach("AUN-CACHE-03", delivery, "that is behind one that it had")
        delivered[key].add(position)
        latest[key] = position
