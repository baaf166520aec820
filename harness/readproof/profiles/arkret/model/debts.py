"""The cursors and receipts that a client must send in the end, for what its user read."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from readproof.check.model import Breach
from readproof.engine.history import Called, Controlled, Identified, Returned
from readproof.profiles.arkret.model.client import Client
from readproof.profiles.arkret.model.settings import why_not_send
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
_UNSENT = {ADVANCE: ("AK-SYNC-09", "cursor"), SIGNAL: ("AK-DEBOUNCE-02", "receipt")}


@dataclass(eq=False)
class Debt:
    operation: str
    message: Message
    call: Called
    due: int
    overdue_at: Entry | None = None


class Debts:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._debts: list[Debt] = []
        self._missed: list[Debt] = []
        """Those that were overdue when the user read on, which does not make up for them."""
        self._asked: dict[int, Message | None] = {}
        """The message of each request that has no answer yet, by connection."""
        self._setbacks = self._resumes_at = 0

    def take(self, entry: Entry) -> None:
        client = self._client
        match entry:
            case Called() if message := client.read_by(entry):
                self._missed += self._overdue()
                with suppress(UnsureError):
                    self._add(entry, message)
            case Returned() if call := client.calls.get(entry.call):
                self._debts = [each for each in self._debts if not (entry.error and each.call is call)]
                if call.subject == "clock.set" and client.is_online and len(client.calls) == 1:
                    self._tick(entry)
            case Identified():  # No document says that what waits must outlast the process.
                self._debts, self._asked = [], {}
            case Controlled(name="stream_ended"):
                self._debts = [each for each in self._debts if each.operation == ADVANCE]
            case Frame(kind="request") if entry.name in _RETRIED and entry.note != "duplicated":
                cursor, receipt = cursor_in(sent(entry)), text_at(sent(entry), "plaintext", "event_id")
                named = cursor.position.event_id if cursor else receipt
                self._asked[entry.connection] = client.world.messages.get(named)
            case Frame(kind="response") if entry.connection in self._asked:
                self._answer(entry, self._asked.pop(entry.connection))
        if self._debts and not client.is_online:
            self._postpone(setbacks=2)  # The tap does not see a request that found no network.

    def review(self) -> None:
        """Drops what a change of the client's view has made needless."""
        self._debts = list(filter(self._is_still_owed, self._debts))

    def unsent(self) -> Iterator[Breach]:
        for debt in dict.fromkeys([*self._missed, *self._overdue()]):
            if debt.overdue_at:
                requirement, thing = _UNSENT[debt.operation]
                problem = f"the client never sent a {thing} for what its user read"
                yield self._client.breach(requirement, problem, debt.call.params, debt.overdue_at, debt.call)

    def _overdue(self) -> list[Debt]:
        return [each for each in self._debts if each.overdue_at and self._is_still_owed(each)]

    def _add(self, call: Called, message: Message) -> None:
        client, due = self._client, self._client.now + WINDOW_MS
        if not client.marks_past(message):
            self._debts.append(Debt(ADVANCE, message, call, due))
            if client.is_online and message.author != client.account and not why_not_send(client, message):
                self._debts.append(Debt(SIGNAL, message, call, due))

    def _postpone(self, wait: int = 0, setbacks: int = 1) -> None:
        """A client may hold back all that waits, whichever request has failed."""
        self._setbacks += setbacks
        pause = BACK_OFF_MS if self._setbacks > 1 else WINDOW_MS
        self._resumes_at = max(self._resumes_at, self._client.now + wait + pause)

    def _tick(self, end: Returned) -> None:
        for debt in () if self._asked or end.error else self._debts:
            if self._client.now >= max(debt.due, self._resumes_at):
                debt.overdue_at = debt.overdue_at or end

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
        if message and problem_in(frame.view) not in _RETRIED[frame.name]:
            alike = (d for d in self._debts if (d.operation, d.message.place) == (frame.name, message.place))
            paid = {debt for debt in alike if debt.message.position <= message.position}
            self._debts = [debt for debt in self._debts if debt not in paid]
