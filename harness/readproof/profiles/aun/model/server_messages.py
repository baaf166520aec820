"""What a server must do with messages: announce them, hand them out in pages, and keep them from others."""

import bisect
import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from readproof.check.model import Breach
from readproof.profiles.aun.model.server_positions import server_breach
from readproof.profiles.aun.model.shapes import (
    NOTICES,
    QUERIES,
    REPORTS,
    acked_seq,
    group_of,
    is_group,
    payload_of,
    sender_of,
)
from readproof.profiles.aun.model.traffic import Device, Exchange
from readproof.profiles.aun.model.world import Message, World
from readproof.values import integer_at, objects_at, shorten, text_at

_MODELLED = (*REPORTS, *QUERIES, "message.pull", "message.peers", "group.pull", "group.list_my")


def server_message_breaches(world: World) -> Iterator[Breach]:
    if world.messages:
        yield from _wrong_rows(world)
        yield from _wrong_pages(world)
    if not world.has("hold_writes") and not world.is_cut(math.inf):
        yield from _missing_notices(world)
    if not world.has("hold_writes", "cut_link"):
        present = set(world.present.values())
        for each in world.exchanges:
            if (
                not each.response
                and each.session in present
                and each.method in _MODELLED
                and not each.request.note
            ):
                yield server_breach(
                    "AUN-WIRE-01", f"the server never answered {each.method}", each.request, may_come=True
                )


def _wrong_rows(world: World) -> Iterator[Breach]:
    ids = {each.id: each for each in world.messages.values() if not each.is_copy}
    for session, frame, holder, row in world.rows():
        message_id = text_at(row, "message_id")
        message = world.messages.get((holder, message_id)) or ids.get(message_id)
        if not message or (message.sent.session.aid == session.aid and not message.is_copy):
            continue
        text, sent_text = text_at(payload_of(row), "text"), text_at(message.sent.params, "payload", "text")
        is_outsider = world.is_member(session.aid, holder, message.sent.start, frame.index) is False
        if message.holder != holder or is_outsider:
            fault = "AUN-BASE-15" if message.in_group else "AUN-XSDK-03", "to someone whom it was not sent to"
        elif message.target not in ("", session.device_id):
            fault = "AUN-XSDK-05", "to another device than its target"
        elif text and sent_text and text != sent_text:
            fault = "AUN-BASE-05", "with another payload than was sent"
        elif integer_at(row, "seq") not in (0, message.seqs.get(session.device, (0,))[0]):
            fault = "AUN-BASE-11", "with another seq than before"
        else:
            continue
        yield server_breach(fault[0], f"the server gave a message {fault[1]}", frame, message.sent.request)


def _wrong_pages(world: World) -> Iterator[Breach]:
    inboxes: defaultdict[tuple[Device, str], list[tuple[int, Message]]] = defaultdict(list)
    for message in world.messages.values():
        for device, (seq, _) in message.seqs.items():
            inboxes[device, message.source].append((seq, message))
    for inbox in inboxes.values():
        inbox.sort(key=lambda entry: entry[0])
    acks: defaultdict[tuple[Device, str], int] = defaultdict(int)
    for each in world.exchanges:  # A server may forget what a device has acknowledged.
        source = each.session.device, _source(world, each)
        acks[source] = max(acks[source], acked_seq(each.method, each.params))
        if each.result is None or not each.method.endswith(".pull") or "window_mode" in each.params:
            continue
        seqs = [seq for row in objects_at(each.result, "messages") if (seq := integer_at(row, "seq"))]
        asked = integer_at(each.params, "after_seq") or integer_at(each.params, "after_message_seq")
        if any(later <= earlier for earlier, later in pairwise([asked, *seqs])):
            yield server_breach("AUN-BASE-11", "a page is out of order, or repeats a message", *each.frames)
        inbox, given = inboxes[source], set(seqs)
        start = bisect.bisect(
            inbox, max(asked, acks[source], acks[source[0], ""]), key=lambda entry: entry[0]
        )
        is_last = not seqs or each.result.get("has_more") is False
        for seq, message in inbox[start : None if is_last else start + len(seqs)]:
            is_due = message.exists(each.start) and world.is_for(message, source[0], each.end)
            if is_due and seq not in given and (is_last or seq < seqs[-1]):
                yield server_breach(
                    "AUN-BASE-11", "a page leaves out a message", *each.frames, message.sent.request
                )
                break


def _source(world: World, fetch: Exchange) -> str:
    if is_group(fetch.method):
        return world.group_id(group_of(fetch.params), fetch.session)
    return text_at(fetch.params, "sender_aid")


def _missing_notices(world: World) -> Iterator[Breach]:
    """One notice may stand for several messages, so only the last of each sender and group is looked at."""
    for session in (each for each in world.present.values() if each.is_long):
        due = {each.source: each for each in world.messages.values() if world.is_for(each, session.device)}
        has_twin = sum(each.device == session.device and each.is_long for each in world.present.values()) > 1
        latest: defaultdict[str, int] = defaultdict(int)
        for frame, params in (event for event in session.events if event[0].name in NOTICES):
            source = group_of(params) if is_group(frame.name) else sender_of(params)
            latest[source] = max(latest[source], frame.index)
        for source, message in due.items():
            sent = message.sent
            if session.granted.index < sent.start > max(latest[source], latest[""]):
                requirement = "AUN-BASE-15" if message.in_group else "AUN-XSDK-03"
                problem = "the server did not tell an online device of a message"
                if world.is_cut(sent.start):
                    requirement, problem = "AUN-FED-11", f"{problem} once the partition had healed"
                elif has_twin:
                    requirement, problem = "AUN-BASE-19", f"{problem} in each of its slots"
                detail = shorten(sent.request.text, 400)
                yield Breach(requirement, "server", session.granted.party, problem, detail, sent.frames, True)
