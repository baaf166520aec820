"""What each device did and heard in a history, split by the identities that it had."""

import bisect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from readproof.catalogue.model import WIRE
from readproof.check.model import Breach
from readproof.engine.history import Called, Delivered, History, Identified, Participant, Returned
from readproof.values import show
from readproof.wire.frames import Frame

UNOBSERVED = "unobserved"
"""The trait of an SDK whose calls and events the history lacks, so that no model can judge them."""


@dataclass(eq=False)
class Period:
    """The time from a device's opening, switch or restart to the next."""

    party: str
    device: Participant
    identity: Identified
    earlier: tuple["Period", ...]
    frames: list[Frame] = field(default_factory=list)
    """Those of the device's connections, less the calls made behind the SDK's back."""
    deliveries: list[Delivered] = field(default_factory=list)
    calls: dict[Called, Returned | None] = field(default_factory=dict)

    @property
    def is_ordered(self) -> bool:
        return "ordered_events" in self.device.traits

    @property
    def has_sdk(self) -> bool:
        return self.device.agent != WIRE and UNOBSERVED not in self.device.traits

    def received(self) -> Iterator[Frame]:
        """The frames that reached the SDK."""
        return (each for each in self.frames if each.direction == "down" and each.arrived is not None)

    def results(self) -> Iterator[tuple[Called, Returned]]:
        """The calls that succeeded."""
        return ((call, end) for call, end in self.calls.items() if end and not end.error)

    def exchanges(self) -> list[tuple[Frame, Frame]]:
        """Each request whose response reached the SDK, with that response, in the order of the requests."""
        requests: dict[tuple[int, str, str], Frame] = {}
        pairs = []
        for frame in self.frames:
            key = frame.connection, frame.name, repr(frame.view.get("id"))
            if frame.kind == "request":
                requests[key] = frame
            elif frame.kind == "response" and frame.arrived is not None and key in requests:
                pairs.append((requests[key], frame))
        return sorted(pairs, key=lambda pair: pair[0].index)


def periods_of(history: History) -> dict[str, list[Period]]:
    """The periods of each device."""
    periods: dict[str, list[Period]] = {}
    for entry in history.entries:
        if isinstance(entry, Identified):
            own = periods.setdefault(entry.party, [])
            own.append(Period(entry.party, history.devices[entry.party], entry, tuple(own)))
    returns = {entry.call: entry for entry in history.entries if isinstance(entry, Returned)}
    for entry in history.entries:
        if not isinstance(entry, Frame | Called | Delivered) or not (own := periods.get(entry.party, [])):
            continue
        if isinstance(entry, Delivered):
            place = bisect.bisect(own, entry.position, 1, key=lambda each: each.identity.position)
            own[place - 1].deliveries.append(entry)
            continue
        period = own[bisect.bisect(own, entry.index, 1, key=lambda each: each.identity.index) - 1]
        if isinstance(entry, Called):
            period.calls[entry] = returns.get(entry.index)
        elif entry.note != "raw":
            period.frames.append(entry)
    return periods


def results_without_a_request(
    period: Period,
    requirement: str,
    needs_request: Callable[[Called], bool],
    is_answer: Callable[[Called, Returned, Frame, Frame], bool],
) -> Iterator[Breach]:
    """Finds each result with no response behind it. A response serves one call, begun before the request."""
    exchanges = period.exchanges()
    # The latest call has the fewest responses to choose from, so it chooses first.
    candidates: dict[Frame, Frame] = {}
    for call, end in reversed(list(period.results())):
        while exchanges and exchanges[-1][0].index > call.index:
            request, response = exchanges.pop()
            candidates[response] = request
        if not needs_request(call):
            continue
        if found := next((r for r in reversed(candidates) if is_answer(call, end, candidates[r], r)), None):
            del candidates[found]
        else:
            problem = f"{call.subject} returned a result that no request of its own got"
            yield Breach(requirement, "sdk", period.party, problem, show(end.result), (call, end))
