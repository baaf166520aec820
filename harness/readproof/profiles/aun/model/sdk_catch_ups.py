"""What the catch-up of an SDK's present session must, may and must not hold."""

from collections import defaultdict
from collections.abc import Iterator

from readproof.check.model import Breach
from readproof.check.periods import Period
from readproof.engine.history import Called, Delivered
from readproof.profiles.aun.model.handlers import Handlers
from readproof.profiles.aun.model.sdk_positions import positions_given, reason_to_drop
from readproof.profiles.aun.model.sdk_wire import is_session
from readproof.profiles.aun.model.shapes import (
    CATCH_UP_EVENT,
    CHANGE_EVENTS,
    QUERIES,
    REPORTS,
    Key,
    group_of,
    is_group,
    items_of,
    key_of,
    mapping_of,
    position_of,
    states_in,
)
from readproof.profiles.aun.model.traffic import Session
from readproof.profiles.aun.model.world import World
from readproof.values import Json, objects_at, show, text_at
from readproof.wire.frames import Frame

Filter = tuple[bool, str, str]
"""Whether a query is for groups, its group and its topic. An empty one admits all."""
Fault = tuple[str, str]
"""A requirement, and how it is broken."""


def catch_up_breaches(world: World, periods: list[Period]) -> Iterator[Breach]:
    period = periods[-1]
    session = world.present.get(period.party)
    if not session or not session.is_long or (granted := session.granted).index < period.identity.index:
        return
    is_held_up = any(each.arrived is None for each in period.frames if each.connection == granted.connection)
    if is_held_up or CATCH_UP_EVENT not in Handlers(periods).due(CATCH_UP_EVENT, granted.index):
        return
    rounds = [each for each in period.deliveries if each.handler == CATCH_UP_EVENT]
    if not rounds or rounds[-1].index < granted.index:
        problem = f"the application never got a {CATCH_UP_EVENT} that it was due"
        requirement = "AUN-SYNC-02" if _registered(world, period, session) else "AUN-SYNC-08"
        yield Breach(requirement, "sdk", period.party, problem, "none followed its connect", (granted,), True)
        return
    event = rounds[-1]
    may_come = len(rounds) < sum(
        map(is_session, period.frames)
    )  # It may be a late one of an earlier session.
    for requirement, problem in _Round(world, period, session, event).faults():
        yield Breach(
            requirement,
            "sdk",
            period.party,
            f"a {CATCH_UP_EVENT} {problem}",
            show(event.data),
            (event,),
            may_come,
        )


def _filter_of(world: World, session: Session, method: str, params: Json) -> Filter:
    group = world.group_id(group_of(params), session) if is_group(method) else ""
    return is_group(method), group, text_at(params, "topic_key")


def _filters_of_call(world: World, session: Session, call: Called) -> list[Filter]:
    items = items_of(call.params) if call.subject in REPORTS else [call.params] * (call.subject in QUERIES)
    return [_filter_of(world, session, call.subject, item) for item in items]


def _admitting(key: Key) -> list[Filter]:
    return [(bool(key[0]), group, topic) for group in (key[0], "") for topic in (key[1], "")]


def _registered(world: World, period: Period, session: Session) -> dict[Filter, str]:
    """The queries that the SDK had to remember when the session began, each with the requirement for that."""
    filters: dict[Filter, str] = {}
    for event in period.deliveries:
        if event.name in CHANGE_EVENTS and event.index < session.granted.index:
            filters[_filter_of(world, session, event.name, event.data)] = "AUN-SYNC-05"
    for call, end in period.results():
        for wanted in _filters_of_call(world, session, call) if end.index < session.granted.index else ():
            filters[wanted] = "AUN-SYNC-04" if call.subject in REPORTS else "AUN-SYNC-03"
    return filters


class _Round:
    def __init__(self, world: World, period: Period, session: Session, event: Delivered) -> None:
        self._world, self._period, self._session, self._event = world, period, session, event
        self._states = objects_at(event.data, "states")
        self._shown = {key_of(each, each.get("scope") == "group"): each for each in self._states}
        own = (each for each in period.received() if each.connection == session.granted.connection)
        self._answers = [each for each in own if each.name in QUERIES and (each.arrived or 0) < event.index]

    def faults(self) -> Iterator[Fault]:
        data = self._event.data
        if text_at(data, "owner_aid") != self._session.aid or not all(
            isinstance(data.get(each), list) for each in ("states", "errors")
        ):
            yield "AUN-SYNC-07", "lacks its owner_aid, its states or its errors"
            return
        yield from self._wrong_errors()
        if self._shown:
            yield from self._wrong_states()
            yield from self._states_gone_back()
        if self._world.is_complete:
            yield from self._missing_states()

    def _filter_of(self, answer: Frame) -> Filter:
        return _filter_of(self._world, self._session, answer.name, answer.view.get("params"))

    def _wrong_errors(self) -> Iterator[Fault]:
        errors, granted = self._event.data["errors"], self._session.granted
        if not all(text_at(each, "method") and text_at(each, "error") for each in errors):
            yield "AUN-SYNC-11", "has an error without its method, or one that is not text"
        has_asked = any(call.subject in QUERIES and call.index > granted.index for call in self._period.calls)
        outcomes = {
            self._filter_of(each): "error" in each.view for each in self._answers
        }  # It may try again.
        if not has_asked and len(errors) < sum(outcomes.values()):
            yield "AUN-SYNC-11", "leaves out the error of a query that failed"

    def _wrong_states(self) -> Iterator[Fault]:
        period, answered, told = self._period, _by_key(self._answers), _by_key(list(self._period.received()))
        if len(self._shown) < len(self._states) or self._shown.keys() - answered.keys():
            yield "AUN-SYNC-09", "has a key twice, or one that no query of its round returned"
        if period.identity.is_restart:  # An SDK may keep what it remembers in its folder.
            return
        yield from self._unasked_states()
        for key, state in self._shown.items():
            alike = [each for each in told[key] if position_of(each) == position_of(state)]
            is_fresh = all(position_of(each) == position_of(state) for each in answered[key])
            mappings = (
                {*map(mapping_of, answered[key])} if is_fresh else {*map(mapping_of, alike), (None, "")}
            )
            if not alike:
                yield "AUN-SYNC-10", "has a position that nothing on the wire gave cause for"
            elif answered[key] and mapping_of(state) not in mappings:
                yield (
                    "AUN-CACHE-07" if is_fresh else "AUN-CACHE-05",
                    "has another mapping than its position had",
                )

    def _unasked_states(self) -> Iterator[Fault]:
        """Finds a key that nothing of this identity's registered, or only a call that failed."""
        world, session, period = self._world, self._session, self._period
        possible: dict[Filter, bool] = {}
        for frame in period.received():
            for name, params in states_in(frame) if frame.kind == "event" else ():
                wanted = _filter_of(world, session, name, params)
                possible[wanted] = possible.get(wanted, False) or not reason_to_drop(period, name, params)
        for call, end in period.calls.items():
            for wanted in _filters_of_call(world, session, call):
                possible[wanted] = possible.get(wanted, False) or not (end and end.error)
        for key in self._shown:
            outcomes = [possible[each] for each in _admitting(key) if each in possible]
            if not outcomes:
                yield (
                    "AUN-IDENT-01" if period.earlier else "AUN-SYNC-03",
                    "has a key that this identity never asked for",
                )
            elif not any(outcomes):
                yield "AUN-SYNC-06", "has a key that only a failed call or an invalid event named"

    def _states_gone_back(self) -> Iterator[Fault]:
        period, granted = self._period, self._session.granted
        earlier = [(key, at) for each, key, at in positions_given(period) if each.index < granted.index]
        for change in period.deliveries:
            if (
                change.name in CHANGE_EVENTS
                and change.index < (self._event if period.is_ordered else granted).index
            ):
                earlier.append((key_of(change.data, is_group(change.name)), position_of(change.data)))
        if any(at.order and key in self._shown and position_of(self._shown[key]) < at for key, at in earlier):
            yield "AUN-SYNC-10", "has a position behind one that the application had"

    def _missing_states(self) -> Iterator[Fault]:
        world, session = self._world, self._session
        if not world.shared[session.aid]:
            return
        registered = _registered(world, self._period, session)
        is_tampered = any(
            each.note == "rewritten" and each.kind == "request" and each.name in QUERIES
            for each in self._period.frames
        )
        spoilt = {
            self._filter_of(each)
            for each in self._answers
            if each.note == "rewritten" or "error" in each.view
        }
        for key, record in () if is_tampered else world.shared[session.aid].items():
            admitting = _admitting(key)
            requirement = next((registered[each] for each in admitting if each in registered), "")
            confirmed = record.confirmed.before(session.granted.index)
            is_open = not key[0] or world.is_member(session.aid, key[0], session.granted.index)
            if requirement and confirmed and is_open and spoilt.isdisjoint(admitting):
                at = world.named(session.aid, key, position_of(self._shown.get(key)).message_id)
                if key not in self._shown or (at and any(at.is_behind(each) for each in confirmed)):
                    yield requirement, "lacks the position of a key that the SDK had to ask for again"


def _by_key(frames: list[Frame]) -> defaultdict[Key, list[Json]]:
    states: defaultdict[Key, list[Json]] = defaultdict(list)
    for name, state in (each for frame in frames for each in states_in(frame)):
        states[key_of(state, is_group(name))].append(state)
    return states
