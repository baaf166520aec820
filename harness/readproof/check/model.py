"""What the checker asks of a profile's model."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from readproof.engine.history import Delivered, History, Side
from readproof.values import show
from readproof.wire.frames import Entry


@dataclass(frozen=True)
class Breach:
    """One way in which a history breaks a requirement."""

    requirement: str
    side: Side
    party: str
    """The device on whose connection, or in whose application, it shows."""
    problem: str
    """It reads the same in every run, so that a known failure can quote it."""
    detail: str
    evidence: tuple[Entry, ...]
    """The entries that show it. It is reported at the step of the first."""
    may_come: bool = False
    """Something is missing that may still arrive, so the case waits for it."""


Model = Callable[[History], Iterable[Breach]]
"""Returns all that a history breaks, and nothing that the protocol's documents allow."""


def event_breach(requirement: str, event: Delivered, problem: str, *evidence: Entry) -> Breach:
    problem = f"the application got a {event.name} {problem}"
    return Breach(requirement, "sdk", event.party, problem, show(event.data), (event, *evidence))
