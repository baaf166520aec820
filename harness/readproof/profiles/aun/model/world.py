"""What the server must and may hold, from what was sent, read and accepted.

Calls may overlap and orders may tie, so each fact has the span in which it took effect, and two messages
rank only where the history shows how.
"""

import bisect
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from readproof.engine.history import Controlled, History, Settled
from readproof.profiles.aun.model.shapes import (
    CHANGE_EVENTS,
    NOTICES,
    QUERIES,
    REPORTS,
    Key,
    group_of,
    is_group,
    items_of,
    position_of,
)
from readproof.profiles.aun.model.traffic import Device, Exchange, Session, read_traffic
from readproof.values import Json, integer_at, objects_at, text_at
from readproof.wire.frames import Frame

_MEMBERSHIP = {"group.create": True, "group.add_member": True, "group.kick": False, "group.leave": False}
_UNCLEAR_MEMBERSHIP = ("group.ban", "group.dissolve", "group.remove_member", "group.suspend")
_RECALLS = ("message.recall", "group.recall")
_CHANGING = (*_MEMBERSHIP, *_UNCLEAR_MEMBERSHIP, *_RECALLS, "message.send", "group.send")


@dataclass(eq=False)
class Message:
    id: str
    holder: str
    """The recipient's AID, or the group's id. For a copy, the sender's AID."""
    sent: Exchange
    epoch: int
    """How often the case had set the server's next order. Orders rise only within an epoch."""
    order: int = 0
    """0 until the history shows it."""
    seqs: dict[Device, tuple[int, Frame]] = field(default_factory=dict)
    """Each device's seq for it, and the frame that first gave that."""
    pulled_at: dict[Device, int] = field(default_factory=dict)
    """When a page first gave it to each device, which may be after a notice gave its seq."""
    purges: list[Controlled] = field(default_factory=list)
    recalled_at: float = math.inf
    """When its sender first asked to recall it. No document says whether a server can look it up after."""
    is_copy: bool = False
    """Whether it is a P2P message as its sender's devices have it. A server need not keep or rank that."""

    @property
    def in_group(self) -> bool:
        return is_group(self.sent.method)

    @property
    def source(self) -> str:
        """The group, or the sender of a P2P message."""
        return self.holder if self.in_group else self.sent.session.aid

    @property
    def target(self) -> str:
        params = self.sent.params
        target = text_at(params, "device_id") or text_at(params, "to_device_id")
        return "" if self.in_group or self.is_copy else target

    def exists(self, start: float, end: float = math.inf) -> bool:
        """Whether the server surely had it for all of this span."""
        is_purged = any(each.index < end and "device" not in each.params for each in self.purges)
        is_in_doubt = is_purged or self.is_copy or self.recalled_at < end
        return self.sent.result is not None and self.sent.end < start and not is_in_doubt

    def was_sent_before(self, other: "Message") -> bool:
        return self.epoch == other.epoch and self.sent.end < other.sent.start

    def is_behind(self, other: "Message") -> bool:
        """Whether it surely ranks before the other. A later message may tie, and then the ids decide."""
        if self.order and other.order:
            return (self.order, self.id) < (other.order, other.id)
        return self.was_sent_before(other) and (self.in_group or self.id < other.id)


@dataclass(eq=False, slots=True)
class Report:
    """One item of a report."""

    exchange: Exchange
    id: str
    message: Message | None
    receipt: Json
    firm_from: float = math.inf
    """From when the server must count it."""


class Furthest:
    """The furthest of some reports, as time goes on. There are several if their order is unknown."""

    def __init__(self, timed: Iterable[tuple[float, Report]]) -> None:
        self._times: list[float] = []
        self._fronts: list[dict[Message, Report]] = [{}]
        for time, report in sorted(timed, key=lambda pair: pair[0]):
            front, new = self._fronts[-1], report.message
            if new and new not in front and not any(new.is_behind(each) for each in front):
                self._times.append(time)
                self._fronts.append({m: r for m, r in front.items() if not m.is_behind(new)} | {new: report})

    def before(self, time: float) -> dict[Message, Report]:
        return self._fronts[bisect.bisect_left(self._times, time)]


class Record:
    """The reports of one key, or one device's share of them."""

    def __init__(self, reports: list[Report]) -> None:
        self.reports = reports
        self.first = {each.id: each for each in reversed(reports)}
        self.confirmed = Furthest((each.firm_from, each) for each in reports)
        self.begun = Furthest((each.exchange.start, each) for each in reports)

    @cached_property
    def first_own(self) -> dict[tuple[Device, str], Report]:
        """Each device's first report of each message."""
        return {(each.exchange.session.device, each.id): each for each in reversed(self.reports)}


class World:
    def __init__(self, history: History) -> None:
        self.sessions, self.exchanges = read_traffic(history)
        self.present = {
            each.granted.party: each for each in self.sessions if each.granted.party in history.online
        }
        """The session that each device has when the history ends."""
        self.controls = [each for each in history.entries if isinstance(each, Controlled)]
        self.settled_at = [each.index for each in history.entries if isinstance(each, Settled)]
        links = (each for each in history.entries if isinstance(each, Frame) and each.party == "link")
        self.is_complete = not any(each.note for each in links) and not self.has("forge", "publish")
        """False if the case reached into the server in a way whose effect the model cannot know."""
        self.first_seen = {
            each.device: each.granted.index for each in reversed(self.sessions) if each.is_long
        }
        self.messages: dict[tuple[str, str], Message] = {}
        self.reports: defaultdict[tuple[str, Key], list[Report]] = defaultdict(list)
        self._members: defaultdict[str, list[tuple[Exchange, str, bool | None]]] = defaultdict(list)
        self._read_sends()
        if self.messages:
            self._learn_orders_and_seqs()
        self._read_reports()
        self.shared: defaultdict[str, dict[Key, Record]] = defaultdict(dict)
        """By AID, the untargeted reports of each key."""
        for (aid, key), reports in self.reports.items():
            self.shared[aid][key] = Record([r for r in reports if not (r.message and r.message.target)])

    def has(self, *controls: str) -> bool:
        return any(each.name in controls for each in self.controls)

    def is_cut(self, start: float, end: float = math.inf) -> bool:
        """Whether the link between the domains was down at any time of a span."""
        cuts, heals = (
            [each.index for each in self.controls if each.name == name] for name in ("cut_link", "heal_link")
        )
        return any(cut < end and not any(cut < heal < start for heal in heals) for cut in cuts)

    def group_id(self, alias: str, session: Session) -> str:
        """The canonical form of a group's id."""
        name = alias.strip().lower()
        if name.startswith("group.") and "/" in name:
            issuer, _, base = name.removeprefix("group.").partition("/")
            return f"{base}.{issuer}"
        name = name.replace("@", ".")
        return f"{name}.{session.aid.partition('.')[2]}" if name and "." not in name else name

    def is_member(self, aid: str, group: str, start: float, end: float = math.inf) -> bool | None:
        """Whether the AID was in the group for all of a span, or for none of it. None if that is unclear."""
        state: bool | None = False if group in self._members else None
        for exchange, subject, joins in self._members.get(group, ()):
            if subject in (aid, "") and exchange.start < end:
                is_over = exchange.end < start
                state = joins if is_over or joins == state else None
        return state

    def is_for(self, message: Message, device: Device, end: float = math.inf) -> bool:
        """Whether the server must keep the message for the device, at least until `end`."""
        (aid, device_id), sent = device, message.sent
        if (
            message.purges
            or not message.exists(math.inf)
            or self.first_seen.get(device, math.inf) > sent.start
        ):
            return False
        if message.in_group:
            return aid != sent.session.aid and bool(self.is_member(aid, message.holder, sent.start, end))
        return message.holder == aid != sent.session.aid and message.target in ("", device_id)

    def is_synced_to(self, message: Message, device: Device) -> bool:
        """Whether another device of the same user sent the message, and the server offered it to this one."""
        sender = message.sent.session
        if sender.aid != device[0] or sender.device == device or device not in message.seqs:
            return False
        may_fetch = not message.in_group or self.is_member(sender.aid, message.holder, message.sent.start)
        return bool(may_fetch) and not message.purges and message.recalled_at == math.inf

    def named(self, aid: str, key: Key, message_id: str) -> Message | None:
        return self.messages.get((key[0] or aid, message_id))

    def rows(self) -> Iterator[tuple[Session, Frame, str, Json]]:
        """Each message in a notice or a page from the server, with the AID or the group that holds it."""
        for session in self.sessions:
            for frame, params in session.events:
                if frame.name in NOTICES:
                    yield session, frame, group_of(params) if is_group(frame.name) else session.aid, params
        for each in self.exchanges:
            if each.response and each.method.endswith((".pull", ".history")):
                group = is_group(each.method) and self.group_id(group_of(each.params), each.session)
                for row in objects_at(each.result, "messages"):
                    yield each.session, each.response, group or each.session.aid, row

    def _read_sends(self) -> None:
        orders = [each for each in self.controls if each.name in ("next_order", "restart")]
        for each in self.exchanges:
            is_refused = each.response and each.result is None and not self.has("fail_writes", "cut_link")
            if is_refused or each.method not in _CHANGING:
                continue
            group = self.group_id(group_of(each.params), each.session)
            if each.method in _MEMBERSHIP or each.method in _UNCLEAR_MEMBERSHIP:
                made = group_of(each.result.get("group")) if isinstance(each.result, dict) else ""
                subject = text_at(each.params, "subject") or text_at(each.params, "aid")
                joins = _MEMBERSHIP.get(each.method) if each.result is not None else None
                aid = subject or (each.session.aid if each.method in _MEMBERSHIP else "")
                self._members[made or group].append((each, aid, joins))
            elif each.method in _RECALLS:
                self._note_recall(each)
            else:
                sent = each.result.get("message", each.result) if isinstance(each.result, dict) else None
                message_id = text_at(sent, "message_id") or text_at(each.params, "message_id")
                holder = group if is_group(each.method) else text_at(each.params, "to")
                epoch = bisect.bisect(orders, each.start, key=lambda control: control.index)
                order = integer_at(sent, "seq") if is_group(each.method) else 0
                if message_id:
                    self._add(Message(message_id, holder, each, epoch, order))
        for control in (each for each in orders if each.name == "next_order"):
            holder = control.params.get("group") or f".{control.params['domain']}"
            later = (each for each in self.messages.values() if each.sent.start > control.index)
            if message := next((each for each in later if each.holder.endswith(holder)), None):
                is_its_kind = message.in_group == ("group" in control.params)
                is_latest = orders[message.epoch - 1] is control
                message.order = message.order or control.params["order"] * (is_its_kind and is_latest)
        for message in self.messages.values() if self.has("purge") else ():
            message.purges = [each for each in self.controls if each.params.get("message_id") == message.id]

    def _add(self, message: Message) -> None:
        key, sender = (message.holder, message.id), message.sent.session.aid
        if key not in self.messages or self.messages[key].is_copy:
            self.messages[key] = message
        if not message.in_group:
            copy = Message(message.id, sender, message.sent, message.epoch, is_copy=True)
            self.messages.setdefault((sender, message.id), copy)

    def _note_recall(self, recall: Exchange) -> None:
        ids = recall.params.get("message_ids")
        for message in self.messages.values():
            if isinstance(ids, list) and message.id in ids and message.sent.session.aid == recall.session.aid:
                message.recalled_at = min(message.recalled_at, recall.start)

    def _learn_orders_and_seqs(self) -> None:
        shown = [
            (s.aid, params)
            for s in self.sessions
            for frame, params in s.events
            if frame.name in CHANGE_EVENTS
        ]
        queries = (each for each in self.exchanges if each.method in QUERIES)
        shown += [
            (each.session.aid, state) for each in queries for state in objects_at(each.result, "states")
        ]
        for aid, state in shown:
            order, message_id = position_of(state)
            if message := self.messages.get((aid, message_id)):
                message.order = message.order or order
        for session, frame, holder, row in self.rows():
            message = self.messages.get((holder, text_at(row, "message_id")))
            if message and (seq := integer_at(row, "seq")):
                message.seqs.setdefault(session.device, (seq, frame))
                if frame.name.endswith(".pull"):
                    message.pulled_at.setdefault(session.device, frame.index)

    def _read_reports(self) -> None:
        for each in self.exchanges:
            if each.method not in REPORTS:
                continue
            items, receipts = items_of(each.params), objects_at(each.result, "states")
            for item, receipt in zip(items, receipts + [{}] * len(items), strict=False):
                group = self.group_id(group_of(item), each.session) if is_group(each.method) else ""
                key, message_id = (group, text_at(item, "topic_key")), text_at(item, "last_read_message_id")
                report = Report(each, message_id, self.named(each.session.aid, key, message_id), receipt)
                if each.result is not None and report.message and report.message.exists(each.start, each.end):
                    report.firm_from = each.end
                self.reports[each.session.aid, key].append(report)
        # An id that was unknown gains its order once the message exists, if the record still names it.
        for reports in self.reports.values():
            own: defaultdict[str, list[Report]] = defaultdict(list)
            for report in reports:
                own[report.exchange.session.device_id].append(report)
            for (report,) in (each for each in own.values() if len(each) == 1):
                if report.exchange.result is not None and report.message and report.message.exists(math.inf):
                    report.firm_from = min(
                        report.firm_from, max(report.exchange.end, report.message.sent.end)
                    )
