"""What an SDK must, may and must not tell its application of positions: change events and catch-ups."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from readproof.check.model import Breach, event_breach
from readproof.check.periods import Period
from readproof.engine.history import Delivered, Returned
from readproof.profiles.aun.model.handlers import Handlers
from readproof.profiles.aun.model.sdk_wire import is_session, item_of, sources_of
from readproof.profiles.aun.model.shapes import (
    CATCH_UP_EVENT,
    CHANGE_EVENTS,
    QUERIES,
    REPORTS,
    Key,
    Position,
    group_of,
    is_group,
    items_of,
    key_of,
    position_of,
    states_in,
)
from readproof.profiles.aun.model.traffic import Session
from readproof.profiles.aun.model.world import World
from readproof.values import Json, objects_at, shorten, show, text_at
from readproof.wire.frames import Frame

Filter = tuple[bool, str, str]
"""Whether a query is for groups, its group and its topic. An empty one admits all."""


def sdk_position_breaches(world: World, periods: list[Period]) -> Iterator[Breach]:
    for period in periods:
        yield from _wrong_changes(period)
    period, handlers = periods[-1], Handlers(periods)
    if (session := world.present.get(period.party)) and session.granted.index > period.identity.index:
        yield from _missing_changes(period, session, handlers)
        if session.is_long and CATCH_UP_EVENT in handlers.due(CATCH_UP_EVENT, session.granted.index):
            yield from _wrong_catch_up(world, period, session)


def _reason_to_drop(period: Period, event: str, params: Json) -> str:
    if text_at(params, "owner_aid") != period.identity.fields["aid"]:
        return "AUN-CACHE-11"
    return "AUN-CACHE-10" if text_at(params, "scope") != CHANGE_EVENTS[event] else ""


def _given(period: Period) -> Iterator[tuple[Returned | Delivered, Key, Position]]:
    """The positions that the application had from queries and catch-ups."""
    for call, end in period.results():
        for state in objects_at(end.result, "states") if call.subject in QUERIES else ():
            yield end, key_of(state, is_group(call.subject)), position_of(state)
    for event in period.deliveries:
        for state in objects_at(event.data, "states") if event.name == CATCH_UP_EVENT else ():
            yield event, key_of(state, state.get("scope") == "group"), position_of(state)


def _wrong_changes(period: Period) -> Iterator[Breach]:
    if not (events := [each for each in period.deliveries if each.name in CHANGE_EVENTS]):
        return
    sources = sources_of(period)
    given: defaultdict[Key, list[tuple[Returned | Delivered, Position]]] = defaultdict(list)
    for entry, key, position in _given(period):
        given[key].append((entry, position))
    delivered: defaultdict[tuple[str, Key], dict[Position, None]] = defaultdict(dict)
    for event in events:
        key, position = key_of(event.data, is_group(event.name)), position_of(event.data)
        frames, had = sources.get(item_of(event.name, event.data), []), delivered[event.handler, key]
        if not frames:
            continue
        pushed = [frame.view.get("params") for frame in frames if frame.kind == "event"]
        reasons = [_reason_to_drop(period, event.name, each) for each in pushed]
        earliest = min(frame.arrived or 0 for frame in frames)
        known = [entry for entry, at in given[key] if entry.index < earliest and at > position and at.order]
        if len(pushed) == len(frames) and all(reasons):
            yield event_breach(reasons[0], event, "of another owner or scope", *frames)
        elif len(pushed) == len(frames) and position not in map(position_of, pushed):
            yield event_breach("AUN-CACHE-01", event, "with another order than the wire's", *frames)
        elif position in had and position.order:
            yield event_breach("AUN-CACHE-04", event, "twice", *frames)
        elif known or (
            period.is_ordered and had and position < next(reversed(had)) and next(reversed(had)).order
        ):
            requirement = "AUN-CACHE-03" if position.order else "AUN-CACHE-09"
            yield event_breach(requirement, event, "that is behind one that it had", *known[:1])
        had[position] = None


def _is_valid_change(period: Period, frame: Frame) -> bool:
    params: Json = frame.view.get("params")
    return (
        frame.note != "rewritten"
        and item_of(frame.name, params) is not None
        and (bool(text_at(params, "group_id")) if is_group(frame.name) else "group_id" not in params)
        and type(params.get("last_read_order")) is int
        and type(params.get("updated_at")) is int
        and not _reason_to_drop(period, frame.name, params)
    )


def _missing_changes(period: Period, session: Session, handlers: Handlers) -> Iterator[Breach]:
    """A valid event is owed if it is ahead of all else that may have reached the SDK's cache before it."""
    known: defaultdict[tuple[str, Key], list[tuple[Position, Frame]]] = defaultdict(list)
    for each in (period, *(period.earlier if period.identity.is_restart else ())):  # It may keep its cache.
        for frame in each.received():
            for event, state in states_in(frame):
                if frame.kind != "event" or not _reason_to_drop(period, event, state):
                    known[event, key_of(state, is_group(event))].append((position_of(state), frame))
    heard = {(each.handler, item_of(each.name, each.data)) for each in period.deliveries}
    for (event, _), told in known.items():
        # An SDK may take in an answer before an event that came first. An unordered one may swap events too.
        if period.is_ordered:
            told.sort(key=lambda entry: (entry[1].kind == "event", entry[1].arrived))
        else:
            told.sort(key=lambda entry: (entry[0], entry[1].kind != "event"), reverse=True)
        furthest = Position(0, "")
        for position, frame in told:
            is_sent = frame.name == event and frame.connection == session.granted.connection
            if is_sent and position > furthest and position.order > 0 and _is_valid_change(period, frame):
                for handler in handlers.due(event, frame.index):
                    if (handler, item_of(event, frame.view["params"])) not in heard:
                        problem = f"the application never got a {event} that it was due"
                        detail = f"the handler {handler} missed {shorten(frame.text, 400)}"
                        is_early = frame.index < (session.granted.arrived or 0)
                        requirement = "AUN-CONN-19" if is_early else "AUN-CACHE-01"
                        yield Breach(requirement, "sdk", period.party, problem, detail, (frame,), True)
            furthest = max(furthest, position)


def _registered(world: World, period: Period, session: Session) -> dict[Filter, str]:
    """The queries that the SDK had to remember when the session began, each with the requirement for that."""
    filters: dict[Filter, str] = {}
    for event in period.deliveries:
        if event.name in CHANGE_EVENTS and event.index < session.granted.index:
            filters[is_group(event.name), *key_of(event.data, is_group(event.name))] = "AUN-SYNC-05"
    for call, end in period.results():
        if end.index < session.granted.index and call.subject in (*REPORTS, *QUERIES):
            for item in items_of(call.params) if call.subject in REPORTS else [call.params]:
                group = world.group_id(group_of(item), session) if is_group(call.subject) else ""
                requirement = "AUN-SYNC-04" if call.subject in REPORTS else "AUN-SYNC-03"
                filters[is_group(call.subject), group, text_at(item, "topic_key")] = requirement
    return filters


def _wrong_catch_up(world: World, period: Period, session: Session) -> Iterator[Breach]:
    granted = session.granted
    queries = [
        each for each in period.frames if each.connection == granted.connection and each.name in QUERIES
    ]
    if granted.arrived is None or any(
        each.arrived is None for each in period.frames if each.index > granted.index
    ):
        return
    rounds = [each for each in period.deliveries if each.handler == CATCH_UP_EVENT]
    if not rounds or rounds[-1].index < granted.index:
        problem = f"the application never got a {CATCH_UP_EVENT} that it was due"
        yield Breach(
            "AUN-SYNC-07", "sdk", period.party, problem, "none followed its connect", (granted,), True
        )
        return
    event = rounds[-1]
    # The latest may be a late one of an earlier connection.
    may_come = len(rounds) < sum(map(is_session, period.frames))
    states = objects_at(event.data, "states")
    shown = {key_of(state, state.get("scope") == "group"): position_of(state) for state in states}

    def breach(requirement: str, problem: str, key: Key) -> Breach:
        detail = f"the topic {show(key[1])} in {show(event.data)}"
        return Breach(
            requirement, "sdk", period.party, f"a {CATCH_UP_EVENT} {problem}", detail, (event,), may_come
        )

    answered = {key_of(state, is_group(name)) for frame in queries for name, state in states_in(frame)}
    told = {
        (key_of(s, is_group(name)), position_of(s))
        for frame in period.received()
        for name, s in states_in(frame)
    }
    for key, count in Counter(key_of(state, state.get("scope") == "group") for state in states).items():
        if count > 1 or key not in answered:
            yield breach("AUN-SYNC-09", "has a key twice, or one that no query of its round returned", key)
        elif (key, shown[key]) not in told and not period.identity.is_restart:
            yield breach("AUN-SYNC-10", "has a position that nothing on the wire gave cause for", key)
    earlier = [(each, key, at) for each, key, at in _given(period) if each.index < granted.index]
    for change in period.deliveries:
        if change.name in CHANGE_EVENTS and change.index < (event if period.is_ordered else granted).index:
            earlier.append((change, key_of(change.data, is_group(change.name)), position_of(change.data)))
    for _, key, position in earlier:
        if position.order and shown.get(key, position) < position:
            yield breach("AUN-SYNC-10", "has a position behind one that the application had", key)

    if not world.is_complete or any(each.note == "rewritten" or "error" in each.view for each in queries):
        return
    filters = _registered(world, period, session)
    for key, record in world.shared[session.aid].items():
        admitting = [(bool(key[0]), group, topic) for group in {key[0], ""} for topic in (key[1], "")]
        requirement = next((filters[each] for each in admitting if each in filters), "")
        confirmed = record.confirmed.before(granted.index)
        if requirement and confirmed and (not key[0] or world.is_member(session.aid, key[0], granted.index)):
            at = world.named(session.aid, key, shown[key].message_id) if key in shown else None
            if key not in shown or (at and any(at.is_behind(each) for each in confirmed)):
                yield breach(
                    requirement, "lacks the position of a key that the SDK had to ask for again", key
                )
