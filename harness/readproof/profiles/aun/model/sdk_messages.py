"""What an SDK must, may and must not tell its application of messages."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator

from readproof.check.model import Breach, event_breach
from readproof.check.periods import Period
from readproof.engine.parity import leaves
from readproof.profiles.aun.model.handlers import Handlers
from readproof.profiles.aun.model.sdk_wire import is_session, sources_of
from readproof.profiles.aun.model.shapes import (
    MESSAGE_EVENTS,
    NOTICES,
    SENDER_FIELDS,
    acked_seq,
    group_of,
    is_group,
    is_hint,
    messages_in,
    payload_of,
    sender_of,
)
from readproof.profiles.aun.model.traffic import Session
from readproof.profiles.aun.model.world import Message, World
from readproof.values import LARGEST_SAFE_INTEGER, Json, JsonObject, integer_at, shorten, text_at, to_json
from readproof.wire.frames import Frame

_P2P = MESSAGE_EVENTS["message"]
_INTERNAL_ERROR = -32603
_FETCHING = ("pull", "peers", "ack", "ack_messages", "list_my")
"""The last words of the methods with which an SDK fetches messages."""
_ORIGINS = {"from": SENDER_FIELDS, "group_id": ("group_id", "group_aid")}
"""An application need not be given these. If it is, they are the wire's, under one of these names."""


def sdk_message_breaches(world: World, periods: list[Period]) -> Iterator[Breach]:
    if not world.messages and not any(each.name in NOTICES for period in periods for each in period.frames):
        return
    handlers = Handlers(periods)
    for period in periods:
        if any(each.name in MESSAGE_EVENTS.values() for each in period.deliveries):
            yield from _repeated_messages(period, handlers)
            yield from _spoilt_messages(period)
            yield from _early_acks(period)
    yield from _messages_after_a_restart(world, periods)
    sessions = _unbroken_sessions(world, periods[-1]) if world.messages else []
    if sessions and _fetches_all(world, periods[-1], sessions[-1]):
        yield from _missing_messages(world, periods, sessions, handlers)


def _unbroken_sessions(world: World, period: Period) -> list[Session]:
    """The device's sessions since the case or the server last ended one. Dropping a socket excuses no SDK."""
    ends = {
        each.connection: each for each in reversed(period.frames) if each.kind == "other" and not each.note
    }
    calls = (
        call
        for call in period.calls
        if call.op in ("disconnect", "switch", "close") or "inside" in call.fields
    )
    since = max((call.index for call in calls), default=0)
    own = [
        each
        for each in world.sessions
        if each.granted.party == period.party and each.granted.index > period.identity.index
    ]
    sessions = [own.pop()] if own and own[-1] is world.present.get(period.party) else []
    is_barred = any(each.arrived is None and each.name.startswith("auth.") for each in period.frames)
    while own and "auto_reconnect" in period.device.traits and not is_barred:
        end = ends.get(own[-1].granted.connection)
        if not end or end.direction == "down" or end.view or own[-1].granted.index < since:
            break
        sessions.insert(0, own.pop())
    return sessions


def _is_fetch(frame: Frame) -> bool:
    return frame.kind != "other" and frame.name.rpartition(".")[2] in _FETCHING


def _source_of(frame: Frame) -> str:
    """The group or the sender that a notice or a fetch is about. It is empty for one that is about all."""
    params = frame.view.get("params")
    return group_of(params) if is_group(frame.name) else sender_of(params)


def _fetches_all(world: World, period: Period, session: Session) -> bool:
    """Whether the SDK is to fetch messages, and nothing else moves its device's cursors."""
    has_twin = any(
        each.device == session.device and each.granted.party != period.party for each in world.sessions
    )
    is_bypassed = any(
        each.request.note == "raw"
        and each.session.device == session.device
        and acked_seq(each.method, each.params)
        for each in world.exchanges
    )
    pulls = period.device.options.get("background_sync", True) and session.is_long
    return pulls and world.is_complete and not has_twin and not is_bypassed


def _missing_messages(
    world: World, periods: list[Period], sessions: list[Session], handlers: Handlers
) -> Iterator[Breach]:
    period, session, granted = periods[-1], sessions[-1], sessions[0].granted
    connections = {each.granted.connection for each in sessions}
    frames = [frame for each in periods for frame in each.frames if _is_fetch(frame) or frame.name in NOTICES]
    if any(map(_is_misleading, frames)):
        return
    present = [each for each in period.frames if each.connection in connections]
    # An SDK may wait long for an answer, but one sender's or group's should hold up no other.
    stuck = {
        _source_of(each) * _is_fetch(each)
        for each in present
        if each.arrived is None and each.kind != "event"
    }
    if "" in stuck:
        return
    notices: defaultdict[str, list[Frame]] = defaultdict(list)
    failures: defaultdict[str, list[Frame]] = defaultdict(list, {source: [] for source in stuck})
    for frame in present:
        if frame.name in NOTICES and frame.kind == "event" and frame.arrived is not None:
            notices[_source_of(frame)].append(frame)
        elif _is_fetch(frame) and ("error" in frame.view or _is_not_ready(frame)):
            failures[_source_of(frame)].append(frame)
    heard = {
        (event.handler, text_at(event.data, "message_id")) for each in periods for event in each.deliveries
    }
    # An SDK may wait for the messages that a gap in a group's seqs seems to promise.
    gapped = {each.params.get("group") for each in world.controls if each.name == "next_order"}
    for message in world.messages.values():
        is_synced = world.is_synced_to(message, session.device)
        if not (is_synced or world.is_for(message, session.device)):
            continue
        event = MESSAGE_EVENTS["group" if message.in_group else "message"]
        missed = [name for name in handlers.due(event, message.sent.start) if (name, message.id) not in heard]
        if not missed or _is_sealed_against(message, period, session):
            continue
        if message.source in stuck or message.holder in gapped:
            continue
        prompts = [*notices[message.source], *(() if message.in_group else notices[""])]
        prompts = [each for each in prompts if each.index > message.sent.start]
        if requirement := _reason_to_fetch(message, prompts, failures, granted):
            problem = f"the application never got a {event} that it was due"
            payload = shorten(to_json(message.sent.params.get("payload")), 200)
            detail = f"the handler {missed[0]} missed {message.id}, whose payload is {payload}"
            own = [each for each in prompts if text_at(each.view, "params", "message_id") == message.id]
            evidence = (*own[:1], message.sent.request, *prompts[-1:])
            requirement = "AUN-RECV-14" if is_synced else requirement
            yield Breach(requirement, "sdk", period.party, problem, detail, evidence, True)


def _is_not_ready(frame: Frame) -> bool:
    return isinstance(result := frame.view.get("result"), dict) and result.get("catalog_ready") is False


def _is_misleading(frame: Frame) -> bool:
    """Whether the case made up or changed something that may lead an SDK past a message."""
    if frame.note in ("injected", "rewritten") and frame.kind == "event":
        return not is_hint(json.loads(frame.text).get("params"))
    if frame.original is None or (frame.kind == "response" and "error" in frame.view) or _is_not_ready(frame):
        return False
    sent, got = leaves(frame.original), leaves(json.loads(frame.text))
    changed = [path for path, value in got.items() if sent.get(path) != value]
    return any(not path.endswith((".limit", ".has_more")) for path in changed)


def _is_sealed_against(message: Message, period: Period, session: Session) -> bool:
    """Whether it is encrypted, and the wire does not show that it was sealed with a key of this device."""
    params = message.sent.params
    if "envelope" not in params and not text_at(params, "payload", "type").startswith("e2ee."):
        return False
    names_device = to_json(session.device_id) in message.sent.request.text
    return not (names_device and "encryption" in period.device.traits)


def _reason_to_fetch(
    message: Message, prompts: list[Frame], failures: dict[str, list[Frame]], granted: Frame
) -> str:
    """The requirement by which a message is due, or an empty string if none makes it so."""
    if own := [*failures.get(message.source, ()), *failures.get("", ())]:
        # No document says how soon an SDK tries again, so only a later notice or one hiccup calls for it.
        is_prompted = any((each.arrived or 0) > max(frame.arrived or 0 for frame in own) for each in prompts)
        is_hiccup = len(own) == 1 and integer_at(own[0].view.get("error"), "code") in (0, _INTERNAL_ERROR)
        is_known = bool(prompts) or message.sent.start < granted.index
        return "AUN-RECV-12" if is_prompted or (is_hiccup and is_known) else ""
    if not prompts and message.sent.start > granted.index:
        return ""  # Its notice was lost.
    if message.in_group and all(is_hint(each.view.get("params")) for each in prompts):
        return "AUN-XSDK-04"
    if not any(
        each.index > (granted.arrived or 0) and not is_hint(each.view.get("params")) for each in prompts
    ):
        return "AUN-RECV-13" if failures or not prompts else "AUN-XSDK-03"
    return "AUN-RECV-12" if failures else "AUN-RECV-07"


def _repeated_messages(period: Period, handlers: Handlers) -> Iterator[Breach]:
    """A P2P message may come again only after a handler has failed, or was cut short by a disconnect."""
    behaviours, has_reconnected = handlers.behaviours(_P2P), sum(map(is_session, period.frames)) > 1
    if "throw" in behaviours or ("block" in behaviours and has_reconnected):
        return
    # A message may also have been waiting behind the handler of another event.
    requirement = "AUN-RECV-11" if "block" in handlers.behaviours() and has_reconnected else "AUN-RECV-08"
    seen, cut_short = Counter[tuple[str, str]](), _cut_short(period)
    for event in period.deliveries:
        if event.name == _P2P and (message_id := text_at(event.data, "message_id")):
            if seen[event.handler, message_id] > cut_short[message_id]:
                yield event_breach(requirement, event, "twice")
            seen[event.handler, message_id] += 1


def _messages_after_a_restart(world: World, periods: list[Period]) -> Iterator[Breach]:
    """Finds a message that comes again after a restart, though the SDK had time to acknowledge it."""
    for period in (each for each in periods if each.identity.is_restart and each.is_ordered):
        before = period.earlier[-1]
        settled = max((each for each in world.settled_at if each < period.identity.index), default=0)
        had = {text_at(each.data, "message_id") for each in before.deliveries if each.index < settled}
        if not any(each.note for each in before.frames):
            for event in (each for each in period.deliveries if each.name == _P2P):
                if text_at(event.data, "message_id") in had - {""}:
                    yield event_breach("AUN-RECV-11", event, "that it had had before the restart")


def _cut_short(period: Period) -> Counter[str]:
    """For each P2P message, counts the sessions that brought it and ended before the SDK sent its ack.

    Only the ack shows that the SDK saw its handlers finish: even a quick one can be cancelled.
    """
    counts, acks = Counter[str](), defaultdict[str, int](int)
    brought: dict[str, JsonObject] = {}
    for frame in period.frames:
        if is_session(frame):
            for message_id, row in brought.items():
                counts[message_id] += max(acks[""], acks[sender_of(row)]) < integer_at(row, "seq")
            brought = {}
        elif frame.kind == "request" and not is_group(frame.name):
            acks[_source_of(frame)] = max(
                acks[_source_of(frame)], acked_seq(frame.name, frame.view.get("params"))
            )
        elif not is_group(frame.name):
            brought |= {text_at(row, "message_id"): row for row in messages_in(frame)}
    return counts


def _early_acks(period: Period) -> Iterator[Breach]:
    """Finds a P2P message that came after its ack, with the release of a handler between the two."""
    acks = [
        each
        for each in period.frames
        if each.kind == "request" and not is_group(each.name) and _is_fetch(each)
    ]
    releases = [end for call, end in period.results() if call.op == "release"]
    first = {
        text_at(each.data, "message_id"): each for each in reversed(period.deliveries) if each.handler == _P2P
    }
    for event in first.values() if releases else ():
        began = max((end.call for end in releases if end.position < event.position), default=0)
        for ack in (
            each for each in acks if each.index < began and _source_of(each) == sender_of(event.data)
        ):
            if 0 < integer_at(event.data, "seq") <= acked_seq(ack.name, ack.view.get("params")):
                yield event_breach("AUN-RECV-10", event, "that the SDK had acknowledged already", ack)


def _spoilt_messages(period: Period) -> Iterator[Breach]:
    """Order is promised only among messages that came in the same pages, and in no other frame."""
    sources = sources_of(period)
    rows = defaultdict[str, list[JsonObject]](list)
    for row in (row for frame in period.received() for row in messages_in(frame)):
        rows[text_at(row, "message_id")].append(row)
    latest: dict[tuple[str, tuple[Frame, ...]], int] = {}
    seen: set[tuple[str, str]] = set()
    for event in period.deliveries:
        message_id = text_at(event.data, "message_id")
        if not (frames := sources.get((event.name, message_id))):
            continue
        if field := _altered_field(event.data, rows[message_id]):
            yield event_breach("AUN-RECV-07", event, f"with another {field} than the wire's", *frames)
        pages = tuple(frame for frame in frames if frame.kind == "response")
        is_pushed = any("payload" in each.view["params"] for each in frames if each.kind == "event")
        if pages and not is_pushed and (event.handler, message_id) not in seen and period.is_ordered:
            if (seq := integer_at(event.data, "seq")) < latest.get((event.handler, pages), 0):
                yield event_breach("AUN-RECV-09", event, "after a later one of the same page", *pages)
            latest[event.handler, pages] = seq
        seen.add((event.handler, message_id))


def _altered_field(data: Json, rows: list[JsonObject]) -> str:
    seqs = {integer_at(row, "seq") for row in rows} - {0}
    if seqs and integer_at(data, "seq") not in seqs:
        return "seq"
    for field, names in _ORIGINS.items():
        origins = {text_at(row, name) for row in rows for name in names} - {""}
        if origins and text_at(data, field) not in ("", *origins):
            return field
    payloads = [payload for row in rows if isinstance(payload := payload_of(row), dict) and "text" in payload]
    return "payload" if payloads and not any(_holds(data.get("payload"), each) for each in payloads) else ""


def _holds(given: Json, sent: Json) -> bool:
    """Whether a value has all of one that was sent. JavaScript may get a large number in any form."""
    if isinstance(sent, dict):
        return isinstance(given, dict) and all(key in given and _holds(given[key], sent[key]) for key in sent)
    if isinstance(sent, list):
        return isinstance(given, list) and len(given) == len(sent) and all(map(_holds, given, sent))
    is_large = isinstance(sent, int | float) and abs(sent) > LARGEST_SAFE_INTEGER
    return given is not None if is_large else bool(given == sent)
