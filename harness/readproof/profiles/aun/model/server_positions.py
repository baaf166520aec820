"""What a server must say of positions: in receipts, in answers to queries, and in change events."""

import bisect
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from readproof.check.model import Breach
from readproof.profiles.aun.model.shapes import (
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
)
from readproof.profiles.aun.model.traffic import Exchange, Session
from readproof.profiles.aun.model.world import Message, Record, Report, World
from readproof.values import Json, objects_at, shorten, show, text_at, to_json
from readproof.wire.frames import Frame

_LONGEST = 128
_ABOUT_RANKS = ("AUN-ORDER", "AUN-MAP", "AUN-EVENT", "AUN-WRITE-1")
_NO_REPORTS = Record([])

Fault = tuple[str, str]
"""A requirement, and how it is broken."""


def server_position_breaches(world: World) -> Iterator[Breach]:
    """How an encrypted message or another owner's ranks is only inferred, so its breaches cite that."""
    for breach in _breaches(world):
        is_about_ranks = breach.requirement.startswith(_ABOUT_RANKS)
        texts = [each.text for each in breach.evidence if isinstance(each, Frame) and is_about_ranks]
        named = (name for quoted, name in _doubtful(world) for text in texts if quoted in text)
        yield replace(breach, requirement=next(named, breach.requirement))


def _doubtful(world: World) -> Iterator[tuple[str, str]]:
    """The id, as JSON, of each reported message whose rank is in doubt, with the `should` that decides it."""
    p2p_ids = {each.id for each in world.messages.values() if not each.in_group}
    for (_, key), reports in world.reports.items():
        for report in reports:
            sent = report.message.sent.params if report.message else {}
            if "envelope" in sent or text_at(sent, "payload", "type").startswith("e2ee."):
                yield to_json(report.id), "AUN-MAP-06"
            elif not report.message and not key[0] and report.id in p2p_ids:
                yield to_json(report.id), "AUN-ORDER-12"


def _breaches(world: World) -> Iterator[Breach]:
    for exchange in world.exchanges:
        if exchange.result is None or exchange.method not in (*REPORTS, *QUERIES):
            continue
        if requirement := _reason_to_refuse(world, exchange):
            problem = f"the server accepted a {exchange.method} that it must refuse"
            yield server_breach(requirement, problem, *reversed(exchange.frames))
        elif exchange.method in QUERIES:
            yield from _wrong_answers(world, exchange)
    for reports in world.reports.values():
        yield from _wrong_receipts(reports)
    for session in world.sessions:
        yield from _unfounded_events(world, session)
    if not world.has("fail_events"):
        yield from _missing_events(world)
    yield from _positions_going_back(world)
    yield from _orders_against_time(world)


def server_breach(requirement: str, problem: str, *frames: Frame, may_come: bool = False) -> Breach:
    return Breach(
        requirement, "server", frames[0].party, problem, shorten(frames[0].text, 400), frames, may_come
    )


def _reason_to_refuse(world: World, exchange: Exchange) -> str:
    params, session, is_report = exchange.params, exchange.session, exchange.method in REPORTS
    in_group = is_group(exchange.method)
    if is_report and "states" in params and not objects_at(params, "states"):
        return "AUN-WRITE-03"
    names = ["scope", "topic_key", "last_read_message_id" if is_report else "aid", *["group_id"] * in_group]
    for item in items_of(params) if is_report else [params]:
        values = [item.get(name, "") for name in names]
        if not all(isinstance(value, str) for value in values):
            return "AUN-WRITE-07" if is_report else "AUN-QUERY-11"
        if any(len(value) > _LONGEST for value in values):
            return "AUN-WRITE-08" if is_report else "AUN-QUERY-12"
        if values[0] not in ("", "group" if in_group else "p2p"):
            return "AUN-WRITE-05" if is_report else "AUN-QUERY-10"
        if is_report and not all(values[1:3]):
            return "AUN-WRITE-06"
        if not is_report and values[2] not in ("", session.aid):
            return "AUN-AUTH-04"
        group = world.group_id(group_of(item), session) if in_group else ""
        if group and world.is_member(session.aid, group, exchange.start, exchange.end) is False:
            return "AUN-GROUP-02" if is_report else "AUN-GROUP-03"
    return ""


def _wrong_answers(world: World, query: Exchange) -> Iterator[Breach]:
    aid, in_group, topic = query.session.aid, is_group(query.method), text_at(query.params, "topic_key")
    group = world.group_id(group_of(query.params), query.session) if in_group else ""

    def is_asked_for(key: Key) -> bool | None:
        if bool(key[0]) != in_group or group not in ("", key[0]) or topic not in ("", key[1]):
            return False
        is_member = world.is_member(aid, key[0], query.start, query.end) if in_group else True
        is_abroad = in_group and key[0].partition(".")[2] != aid.partition(".")[2]
        # A query for all groups may leave out a domain that it cannot reach.
        may_lack = is_member and is_abroad and not group and world.is_cut(query.start, query.end)
        return None if may_lack else is_member

    states, records = objects_at(query.result, "states"), world.shared[aid]
    given = Counter(key_of(state, in_group) for state in states)
    for state in states:
        key = key_of(state, in_group)
        record, message = records.get(key, _NO_REPORTS), world.named(aid, key, position_of(state).message_id)
        if given[key] > 1 or is_asked_for(key) is False:
            problem = "twice" if given[key] > 1 else "that it did not ask for, or may not see"
            yield server_breach("AUN-QUERY-01", f"a query got a key {problem}", *query.frames)
        elif fault := _wrong_position(record, message, state, query) or _wrong_mapping(
            world, message, state, query
        ):
            reports = (each.exchange.request for each in record.confirmed.before(query.start).values())
            yield server_breach(fault[0], f"a query got {fault[1]}", *query.frames, *reports)
    for key in [(group, topic)] if topic and (group or not in_group) else records:
        if key not in given and is_asked_for(key):
            for report in records.get(key, _NO_REPORTS).reports:
                if report.exchange.result is not None and report.exchange.end < query.start:
                    problem = "a query lacks a key whose report was confirmed"
                    yield server_breach("AUN-QUERY-01", problem, *query.frames, report.exchange.request)
                    break


def _wrong_position(record: Record, message: Message | None, state: Json, query: Exchange) -> Fault | None:
    order, message_id = position_of(state)
    confirmed = record.confirmed.before(query.start)
    if message and message.target:
        is_known = message.exists(query.start)
        return ("AUN-TARGET-01", "a targeted message as the shared position") if is_known else None
    if message_id not in record.first or record.first[message_id].exchange.start > query.end:
        return "AUN-ORDER-01", "a position that was never reported for that key"
    if message is None or message.sent.start > query.end:
        if confirmed:
            return "AUN-ORDER-06", "an unknown message in place of a known position"
        return ("AUN-ORDER-05", "an order for a message that is unknown") if order else None
    if any(message.is_behind(each) for each in confirmed):
        return "AUN-ORDER-01", "a position behind one whose report was confirmed"
    if (order and order != message.order) or (not order and message in confirmed):
        return "AUN-ORDER-03" if message.in_group else "AUN-ORDER-10", "another order than the message has"
    return None


def _wrong_mapping(world: World, message: Message | None, state: Json, query: Exchange) -> Fault | None:
    status, seq, device = state.get("mapping_status"), state.get("current_device_seq"), query.session.device
    if (status == "resolved") != (seq is not None):
        return "AUN-MAP-05", "a current_device_seq that does not go with its mapping_status"
    if message is None:
        return ("AUN-MAP-03", f"{show(status)} for an unknown message") if status != "unresolved" else None
    own_seq, _ = message.seqs.get(device, (None, None))
    if seq is not None and own_seq not in (None, seq):
        return "AUN-MAP-01", "another current_device_seq than the device was given"
    for purge in (each for each in message.purges if each.index < query.start):
        if "device" not in purge.params:
            return ("AUN-MAP-04", f"{show(status)} for a purged message") if status != "unresolved" else None
        if tuple(purge.params["device"].values()) == device and status == "resolved":
            return "AUN-MAP-02", "a seq for a delivery that was purged"
    if not message.exists(query.start) or message.purges:
        return None
    # No document says when a device has a group's message, but it has one that it pulled.
    is_pulled = message.pulled_at.get(device, math.inf) < query.start
    if status != "resolved" and (is_pulled or (not message.in_group and world.is_for(message, device))):
        return "AUN-MAP-01", f"{show(status)} for a message that the device has"
    return ("AUN-MAP-02", '"unresolved" for a message that exists') if status == "unresolved" else None


def _wrong_receipts(reports: list[Report]) -> Iterator[Breach]:
    """Each device has one record of a key for targeted messages, and one for the others."""
    shares: defaultdict[tuple[str, bool], list[Report]] = defaultdict(list)
    for each in reports:
        shares[each.exchange.session.device_id, bool(each.message and each.message.target)].append(each)
    for record in map(Record, shares.values()):
        in_batch, uses = (
            Counter(each.exchange for each in record.reports),
            Counter(r.id for r in record.reports),
        )
        for report in record.reports:
            exchange, message, changed = report.exchange, report.message, report.receipt.get("changed")
            if not message or report.firm_from != exchange.end or in_batch[exchange] > 1:
                continue
            had = record.confirmed.before(exchange.start)
            if changed is True and any(message is each or message.is_behind(each) for each in had):
                problem = (
                    "a receipt says changed, though the device had reported that position or a further one"
                )
                yield server_breach(
                    "AUN-WRITE-14" if message in had else "AUN-WRITE-15", problem, *exchange.frames
                )
            elif (
                changed is False
                and uses[report.id] == 1
                and [*record.begun.before(exchange.end)] == [message]
            ):
                problem = "a receipt says unchanged, though the device's position moved forward"
                yield server_breach("AUN-WRITE-13", problem, *exchange.frames)


def _unfounded_events(world: World, session: Session) -> Iterator[Breach]:
    seen: set[tuple[Key, str]] = set()
    for frame, params in session.events:
        if frame.name not in CHANGE_EVENTS:
            continue
        key, (order, message_id) = key_of(params, is_group(frame.name)), position_of(params)
        record, message = (
            world.shared[session.aid].get(key, _NO_REPORTS),
            world.named(session.aid, key, message_id),
        )
        report, fault = record.first.get(message_id), None
        if text_at(params, "owner_aid") != session.aid:
            fault = "AUN-EVENT-09", "to another AID than its owner"
        elif message and message.target:
            fault = "AUN-TARGET-02", "for a targeted message"
        elif not report or report.exchange.start > frame.index:
            fault = "AUN-EVENT-03", "for a position that was never reported for that key"
        elif not message or message.sent.start > frame.index:
            fault = "AUN-EVENT-06", "for a message that is unknown"
        elif order != message.order or text_at(params, "scope") != CHANGE_EVENTS[frame.name]:
            fault = "AUN-EVENT-03", "with another order or scope than its message has"
        elif "current_device_seq" in params:
            fault = "AUN-EVENT-04", "with a device's seq"
        elif any(message.is_behind(each) for each in record.confirmed.before(report.exchange.start)):
            fault = "AUN-EVENT-05", "for a position behind the shared one"
        elif (key, message_id) in seen:
            fault = "AUN-EVENT-08", "twice"
        seen.add((key, message_id))
        if fault:
            yield server_breach(fault[0], f"the server sent a {frame.name} {fault[1]}", frame)


def _missing_events(world: World) -> Iterator[Breach]:
    """Finds the advances that a device was not told of, in any slot, though it stayed online."""
    for session in (each for each in world.present.values() if each.is_long):
        slots = [each for each in world.sessions if each.device == session.device]
        told = {
            (key_of(params, is_group(frame.name)), position_of(params).message_id)
            for each in slots
            for frame, params in each.events
        }
        advances = [
            (report.exchange, _may_be_own(record, report, session), (key, report.id) in told)
            for key, record in world.shared[session.aid].items()
            for report in record.first.values()
            if session.granted.index < report.exchange.start
            and not world.is_cut(report.exchange.start)
            and report.firm_from == report.exchange.end < math.inf
            and [*record.begun.before(report.exchange.end)] == [report.message]
        ]
        # One case warns of a server that never tells the reporter. The others need not wait to say it again.
        tells_reporter = any(is_own and is_told for _, is_own, is_told in advances)
        for exchange, is_own, is_told in advances:
            if not is_told and (tells_reporter or not is_own):
                requirement, party = "AUN-EVENT-02" if is_own else "AUN-EVENT-01", session.granted.party
                problem = "the server did not tell an online device that the shared position moved"
                detail = shorten(exchange.request.text, 400)
                yield Breach(requirement, "server", party, problem, detail, exchange.frames, True)


def _may_be_own(record: Record, first: Report, session: Session) -> bool:
    """Whether the device may have made the advance. Of two like reports that overlap, either may have."""
    own = record.first_own.get((session.device, first.id))
    return own is not None and own.exchange.start < first.exchange.end


def _positions_going_back(world: World) -> Iterator[Breach]:
    """An event follows the commit, so its position holds even if the report was never answered."""
    advances: defaultdict[tuple[str, Key], list[tuple[Frame, Position]]] = defaultdict(list)
    events = ((frame, params, each.aid) for each in world.sessions for frame, params in each.events)
    for frame, params, aid in sorted(events, key=lambda event: event[0].index):
        if frame.name in CHANGE_EVENTS:
            earlier = advances[aid, key_of(params, is_group(frame.name))]
            if not earlier or earlier[-1][1] < position_of(params):
                earlier.append((frame, position_of(params)))
    for query in (each for each in world.exchanges if each.method in QUERIES):
        for state in objects_at(query.result, "states"):
            earlier = advances[query.session.aid, key_of(state, is_group(query.method))]
            count = bisect.bisect(earlier, query.start, key=lambda advance: advance[0].index)
            if count and position_of(state) < earlier[count - 1][1]:
                problem = "a query got a position behind one that an event had announced"
                yield server_breach("AUN-ORDER-01", problem, *query.frames, earlier[count - 1][0])


def _orders_against_time(world: World) -> Iterator[Breach]:
    ranked: defaultdict[str, list[Message]] = defaultdict(list)
    for message in (each for each in world.messages.values() if each.order):
        ranked[message.holder].append(message)
    for earlier, later in (pair for each in ranked.values() for pair in pairwise(each)):
        if earlier.was_sent_before(later) and later.order < earlier.order + later.in_group:
            requirement = "AUN-ORDER-03" if later.in_group else "AUN-ORDER-02"
            problem = "a later message has a lower order than an earlier one"
            yield server_breach(requirement, problem, *later.sent.frames, *earlier.sent.frames)
