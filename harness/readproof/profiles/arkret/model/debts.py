"""The cursors and receipts that a client must send for what its user read, and how soon."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from readproof.check.model import Breach
from readproof.engine.history import Called, Controlled, Identified, Returned
from readproof.profiles.arkret.model.client import Client
from readproof.profiles.arkret.model.settings import policy_of, why_not_send
from readproof.profiles.arkret.model.shapes import ADVANCE, SIGNAL, UnsureError, cursor_in, problem_in
from readproof.profiles.arkret.model.world import Message, sent
from readproof.values import integer_at, text_at
from readproof.wire.frames import Entry, Frame

WINDOW_MS = 10_000
"""The longest debounce, or first pause before a retry, that is allowed. The chapter's default is 1 s."""
BACK_OFF_MS = 600_000
"""The longest pause after repeated failures, or after a time without the Station."""
_RETRIED = {ADVANCE: ("rate_limited", "temporarily_unavailable"), SIGNAL: ("rate_limited",)}
"""Signals may be lost, so only a rate limit obliges a client to send one again."""
_SHORTEST_WINDOW_MS = 1000
_FLUSHES = ("read.mark", "strand.leave", "app.background")
_THING = {ADVANCE: "cursor", SIGNAL: "receipt"}
_REQUIREMENTS = {
    ADVANCE: {"sent": "AK-SYNC-09", "retried": "AK-ADMIT-05", "flushed": "AK-DEBOUNCE-12"},
    SIGNAL: {"sent": "AK-DEBOUNCE-02", "retried": "AK-DEBOUNCE-07", "flushed": "AK-DEBOUNCE-03"},
}


@dataclass(eq=False)
class Debt:
    operation: str
    message: Message
    call: Called
    due: int
    overdue_at: Entry | None = None
    duty: str = "sent"
    returned: Returned | None = None
    passed_over_in: int = 0
    """The call during which an earlier position was sent, although this one waited."""


class Debts:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._debts: list[Debt] = []
        self._missed: list[Debt] = []
        """Those that were overdue when the user read on, which does not make up for them."""
        self._asked: dict[int, Message | None] = {}
        """The message of each request that has no answer yet, by connection."""
        self._setbacks = self._resumes_at = 0
        self._tried: set[tuple[str, Message]] = set()
        self._hindered: set[str] = set()
        """The operations that have failed, or found no network, and so may be backing off."""
        self._was_away = False
        self._reads: list[tuple[int, Called]] = []
        """Each read and flush whose window may still be open, with its time."""
        self._breaches: list[Breach] = []

    def take(self, entry: Entry) -> None:
        client = self._client
        if isinstance(entry, Called) and entry.subject in ("read.view", *_FLUSHES):
            self._reads.append((client.now, entry))
        match entry:
            case Called() if message := client.read_by(entry):
                self._missed += self._overdue()
                with suppress(UnsureError):
                    self._add(entry, message)
            case Returned() if call := client.calls.get(entry.call):
                self._debts = [each for each in self._debts if not (entry.error and each.call is call)]
                for debt in (each for each in self._debts if each.call is call):
                    debt.returned = entry
                if client.is_online and len(client.calls) == 1 and not (self._asked or entry.error):
                    self._after(call, entry)
            case Controlled(name="waited") if client.is_online and not self._asked:
                self._tick(entry, client.time_of(entry))
            case Identified():  # No document says that what waits must outlast the process.
                self._debts, self._asked = [], {}
            case Controlled(name="stream_ended"):
                self._debts = [each for each in self._debts if each.operation == ADVANCE]
            case Frame(kind="request") if entry.name in _RETRIED and entry.note != "duplicated":
                cursor, receipt = cursor_in(sent(entry)), text_at(sent(entry), "plaintext", "event_id")
                named = cursor.position.event_id if cursor else receipt
                self._asked[entry.connection] = message = client.world.messages.get(named)
                if message and (entry.name, message) not in self._tried:
                    self._tried.add((entry.name, message))
                    with suppress(UnsureError):
                        self._breaches += self._too_eager(entry, message)
            case Frame(kind="response") if entry.connection in self._asked:
                self._answer(entry, self._asked.pop(entry.connection))
        if self._reads and not client.is_online:
            self._was_away = True
            self._hindered.update(_THING)
        if self._debts and not client.is_online:
            self._postpone(setbacks=2)  # The tap does not see a request that found no network.

    def review(self) -> None:
        """Drops what a change of the client's view has made needless."""
        self._debts = list(filter(self._is_still_owed, self._debts))

    def is_owing(self) -> bool:
        return any(not each.overdue_at and self._is_still_owed(each) for each in self._debts)

    def breaches(self) -> Iterator[Breach]:
        for debt in dict.fromkeys([*self._missed, *self._overdue()]):
            if debt.overdue_at:
                yield self._breach(debt, debt.duty, debt.overdue_at)
        yield from self._breaches

    def _breach(self, debt: Debt, duty: str, at: Entry) -> Breach:
        problem = f"the client never {duty} a {_THING[debt.operation]} for what its user read"
        return self._client.breach(
            _REQUIREMENTS[debt.operation][duty], problem, debt.call.params, at, debt.call
        )

    def _too_eager(self, request: Frame, message: Message) -> Iterator[Breach]:
        """Judges the first request for a position. The tap may have missed one that found no network."""
        client, operation = self._client, request.name
        if self._was_away or client.has_real_clock or not client.calls:
            return
        began, thing, debts = min(client.calls), _THING[operation], self._debts_of(operation, message)
        waited = (each for each in debts if each.returned and each.returned.index < began)
        further = [each for each in waited if each.message.position > message.position]
        for debt in (each for each in debts if each.message is message and each.passed_over_in):
            # One old position may go out before the newest. More of them were not merged at all.
            if further or debt.passed_over_in == began:
                requirement = "AK-DEBOUNCE-10" if operation == ADVANCE else _REQUIREMENTS[SIGNAL][debt.duty]
                if operation == SIGNAL and policy_of(client, message.strand).disclosure == "required":
                    requirement = "AK-DEBOUNCE-09"
                problem = f"the client did not merge the {thing}s that waited for one scope"
                yield client.breach(requirement, problem, debt.call.params, request, debt.call)
        for debt in further:
            debt.passed_over_in = began
            requirement = "AK-DEBOUNCE-11" if operation == ADVANCE else "AK-DEBOUNCE-02"
            problem = f"the client sent a {thing} that a further one had replaced"
            yield client.breach(requirement, problem, debt.call.params, request, debt.call)
        is_early = all(
            at + _SHORTEST_WINDOW_MS > client.now and call.subject == "read.view" for at, call in self._reads
        )
        if operation == ADVANCE and self._reads and is_early and not self._hindered:
            first = self._reads[0][1]
            problem = "the client wrote a cursor within a second of its user's scrolling"
            yield client.breach("AK-DEBOUNCE-11", problem, first.params, request, first)

    def _debts_of(self, operation: str, message: Message) -> list[Debt]:
        return [
            each for each in self._debts if (each.operation, each.message.place) == (operation, message.place)
        ]

    def _overdue(self) -> list[Debt]:
        return [each for each in self._debts if each.overdue_at and self._is_still_owed(each)]

    def _add(self, call: Called, message: Message) -> None:
        client, due = self._client, self._client.now + WINDOW_MS
        if not client.marks_past(message):
            self._debts.append(Debt(ADVANCE, message, call, due))
            if client.is_online and message.author != client.account and not why_not_send(client, message):
                is_limited = any(each.duty == "retried" for each in self._debts_of(SIGNAL, message))
                self._debts.append(Debt(SIGNAL, message, call, due, duty="retried" if is_limited else "sent"))

    def _postpone(self, wait: int = 0, setbacks: int = 1) -> None:
        """A client may hold back all that waits, whichever request has failed."""
        self._setbacks += setbacks
        pause = BACK_OFF_MS if self._setbacks > 1 else WINDOW_MS
        self._resumes_at = max(self._resumes_at, self._client.now + wait + pause)

    def _tick(self, entry: Entry, now: int) -> None:
        for debt in self._debts:
            if now >= max(debt.due, self._resumes_at):
                debt.overdue_at = debt.overdue_at or entry

    def _after(self, call: Called, end: Returned) -> None:
        """A call returns only once its requests were answered, so what is due by then is late."""
        client, marked = self._client, self._client.read_by(call)
        # What the user reads during a flush may replace what waited, and open a new window.
        is_flush = call.subject in _FLUSHES and self._reads[-1][1] is call
        if call.subject == "clock.set":
            self._tick(end, client.now)
        for debt in () if client.has_real_clock else self._debts:  # A timer may be sending it.
            message = debt.message
            is_flushed = is_flush and (
                marked is message
                or (not marked and text_at(call.params, "strand_id") in ("", message.strand))
            )
            is_waiting = debt.call is call or (debt.returned and debt.returned.index < call.index)
            if (
                is_flushed
                and is_waiting
                and debt.operation not in self._hindered
                and self._is_still_owed(debt)
            ):
                self._breaches.append(self._breach(debt, "flushed", end))
        if call.subject == "clock.set" and not self._hindered:
            self._reads = [(at, each) for at, each in self._reads if at + WINDOW_MS > client.now]

    def _is_still_owed(self, debt: Debt) -> bool:
        """A further cursor from the Station replaces the advance. One of another device, the receipt too."""
        client, message, own = self._client, debt.message, self._client.world.device_ids[self._client.party]
        for mark in client.marks[message.place]:
            is_further = (client.world.distance(mark.event_id, message.id) or 0) >= 0
            if is_further and mark.cursor and (debt.operation == ADVANCE or mark.cursor.device_id != own):
                return False
        with suppress(UnsureError):
            is_silenced = debt.operation == SIGNAL and why_not_send(client, message)
            return client.holds(message.id) and not is_silenced and message.id not in client.view.redacted
        return False

    def _answer(self, frame: Frame, message: Message | None) -> None:
        if "error" in frame.view:
            self._postpone(integer_at(frame.view["error"], "retry_after_ms"))
            self._hindered.add(frame.name)
        for debt in self._debts_of(frame.name, message) if message else ():
            if problem_in(frame.view) in _RETRIED[frame.name]:
                # Only a receipt's rate limit and a cursor's outage oblige the client to try again.
                is_obliged = problem_in(frame.view) == _RETRIED[frame.name][-1]
                debt.duty = "retried" if is_obliged else debt.duty
            elif message and debt.message.position <= message.position:
                self._debts.remove(debt)
