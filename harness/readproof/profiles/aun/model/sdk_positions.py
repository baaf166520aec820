"""What an SDK must, may and must not tell its application of positions in change events."""

from collections import defaultdict
from collections.abc import Iterator

from readproof.check.model import Breach, event_breach
from readproof.check.periods import Period
from readproof.engine.history import Delivered, Returned
from readproof.profiles.aun.model.handlers import Handlers
from readproof.profiles.aun.model.sdk_wire import item_of, sources_of
from readproof.profiles.aun.model.shapes import (
    CATCH_UP_EVENT,
    CHANGE_EVENTS,
    QUERIES,
    Key,
    Position,
    is_group,
    key_of,
    position_of,
    states_in,
)
from readproof.profiles.aun.model.traffic import Session
from readproof.profiles.aun.model.world import World
from readproof.values import Json, objects_at, shorten, text_at
from readproof.wire.frames import Frame

_FIELDS = {"owner_aid", "scope", "topic_key", "last_read_message_id", "last_read_order", "updated_at"}


def sdk_position_breaches(world: World, periods: list[Period]) -> Iterator[Breach]:
    for period in periods:
        yield from _wrong_changes(period)
    period = periods[-1]
    session, was_told = (
        world.present.get(period.party),
        any(each.name in CHANGE_EVENTS for each in period.frames),
    )
    if session and was_told and session.granted.index > period.identity.index:
        yield from _missing_changes(period, session, Handlers(periods))


def reason_to_drop(period: Period, event: str, params: Json) -> str:
    if text_at(params, "owner_aid") != period.identity.fields["aid"]:
        return "AUN-CACHE-11"
    return "AUN-CACHE-10" if text_at(params, "scope") != CHANGE_EVENTS[event] else ""


def positions_given(period: Period) -> Iterator[tuple[Returned | Delivered, Key, Position]]:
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
    for entry, key, position in positions_given(period):
        given[key].append((entry, position))
    delivered: defaultdict[tuple[str, Key], dict[Position, None]] = defaultdict(dict)
    for event in events:
        key, position = key_of(event.data, is_group(event.name)), position_of(event.data)
        frames, had = sources.get(item_of(event.name, event.data), []), delivered[event.handler, key]
        if not frames or type(event.data.get("last_read_order")) not in (int, str):
            continue  # An order of another type has no rank.
        pushed: list[Json] = [frame.view.get("params") for frame in frames if frame.kind == "event"]
        reasons = [reason_to_drop(period, event.name, each) for each in pushed]
        earliest = min(frame.arrived or 0 for frame in frames)
        known = [entry for entry, at in given[key] if entry.index < earliest and at > position and at.order]
        if len(pushed) == len(frames) and all(reasons):
            yield event_breach(reasons[0], event, "of another owner or scope", *frames)
        elif len(pushed) == len(frames) and position not in map(position_of, pushed):
            yield event_breach("AUN-CACHE-01", event, "with another order than the wire's", *frames)
        elif len(pushed) == len(frames) and all(
            each.keys() & _FIELDS > event.data.keys() & _FIELDS for each in pushed
        ):
            yield event_breach("AUN-CACHE-01", event, "without a field that the wire had", *frames)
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
        and not reason_to_drop(period, frame.name, params)
    )


def _is_early(period: Period, session: Session, frame: Frame) -> bool:
    """Whether it came right behind the session: in the same step, or while a connect was still under way."""
    granted = session.granted
    return (
        frame.step == granted.step
        or frame.index < (granted.arrived or 0)
        or any(
            call.op == "connect" and call.index < frame.index < end.index for call, end in period.results()
        )
    )


def _missing_changes(period: Period, session: Session, handlers: Handlers) -> Iterator[Breach]:
    """A valid event is owed if it is ahead of all else that may have reached the SDK's cache before it."""
    known: defaultdict[tuple[str, Key], list[tuple[Position, Frame]]] = defaultdict(list)
    for each in (period, *(period.earlier if period.identity.is_restart else ())):  # It may keep its cache.
        for frame in each.received():
            for event, state in states_in(frame):
                if frame.kind != "event" or not reason_to_drop(period, event, state):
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
                        requirement = "AUN-CONN-19" if _is_early(period, session, frame) else "AUN-CACHE-01"
                        yield Breach(requirement, "sdk", period.party, problem, detail, (frame,), True)
            furthest = max(furthest, position)
