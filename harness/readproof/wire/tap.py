"""The tap sits in every connection of a case. It records each frame, and disturbs some."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from msgspec.structs import replace

from readproof.activity import ActivitySignal
from readproof.files.schema import Violation
from readproof.wire.frames import Entry, Frame

MAX_FRAMES = 500_000
MAX_RECORDED_CHARACTERS = 64 * 2**20

AnyEntry = TypeVar("AnyEntry", bound=Entry)
Deliver = Callable[[Frame], None]
Channel = tuple[str, str, str]
"""Party, kind and name."""
Action = Literal["held", "dropped", "duplicated", "rewritten"]


@dataclass(eq=False)
class Rule:
    action: Action
    channel: Channel
    applies: Callable[[Frame], bool] = lambda _: True
    times: float = 1
    rewrite: Callable[[Frame], Frame] = lambda frame: frame
    held: list[tuple[Frame, Deliver]] = field(default_factory=list)
    has_fired: bool = False
    to_skip: int = 0
    """How many more of its frames pass before it acts."""

    def is_due(self, frame: Frame) -> bool:
        """Count the frame if it is one of the rule's, and say whether the rule would act on it."""
        if not (self.times and self.channel in _channels(frame) and self.applies(frame)):
            return False
        self.to_skip -= 1
        return self.to_skip < 0


class Tap:
    def __init__(self, activity: ActivitySignal) -> None:
        self.entries: list[Any] = []
        """The case's history so far: the frames, and what the engine adds between them."""
        self.frames: list[Frame] = []
        self.by_channel: defaultdict[Channel, list[Frame]] = defaultdict(list)
        self.rules: list[Rule] = []
        self.violations: list[tuple[Frame, Violation]] = []
        """Frames that broke the profile's schemas and were not reported yet."""
        self.unchecked: set[str] = set()
        """Parties whose requests are meant to be invalid for now."""
        self.is_listening = False
        """The case is over, and the server's frames are recorded even if their device has gone."""
        self.step = 0
        self._activity = activity
        self._started = time.monotonic()
        self._characters = 0

    @property
    def is_full(self) -> bool:
        return len(self.frames) >= MAX_FRAMES or self._characters >= MAX_RECORDED_CHARACTERS

    def now(self) -> float:
        """The seconds since the case began."""
        return time.monotonic() - self._started

    def add(self, entry: AnyEntry) -> AnyEntry:
        """Append an entry to the history."""
        entry.index, entry.at, entry.step = len(self.entries), self.now(), self.step
        self.entries.append(entry)
        return entry

    def record(self, frame: Frame, is_matchable: bool = True) -> None:
        if not self.is_full:
            self.add(frame).number = len(self.frames)
            frame.arrived = None if frame.note in ("held", "dropped") else frame.index
            self._characters += len(frame.text)
            self.frames.append(frame)
            for channel in _channels(frame) if is_matchable else ():
                self.by_channel[channel].append(frame)
        self._activity.notify()

    def carry(self, frame: Frame, deliver: Deliver) -> None:
        """Record a frame and deliver it, unless a rule says otherwise."""
        # Every rule counts the frame, though only the first that is due acts on it.
        rule = next(iter([each for each in self.rules if each.is_due(frame)]), None)
        if rule:
            rule.times -= 1
            rule.has_fired = True
        if rule and rule.action != "duplicated":
            sent, frame = frame, rule.rewrite(frame)
            frame.note, frame.aliases, frame.connection = rule.action, sent.aliases, sent.connection
            frame.original = None if frame is sent else sent.view
        self.record(frame)
        if rule and rule.action == "held":
            rule.held.append((frame, deliver))
        elif not rule or rule.action != "dropped":
            deliver(frame)
        if rule and rule.action == "duplicated":
            # Nobody sent the copy, so no step may count it against the sender.
            self.record(copy := replace(frame, note="duplicated"), is_matchable=False)
            deliver(copy)

    def release(self, rule: Rule, reverse: bool = False) -> None:
        """End a rule, and deliver what it held."""
        if rule in self.rules:
            self.rules.remove(rule)
        held, rule.held = rule.held, []
        for frame, deliver in reversed(held) if reverse else held:
            frame.arrived = len(self.entries)
            self.record(
                Frame(frame.party, frame.direction, "other", frame.name, "", {}, frame.server, "released")
            )
            deliver(frame)

    def is_held(self, frame: Frame) -> bool:
        """Its note says so even after its release."""
        return any(frame is each for rule in self.rules for each, _ in rule.held)

    def is_holding(self, party: str) -> bool:
        return any(rule.channel[0] == party and rule.held for rule in self.rules)

    def is_obstructing(self, party: str) -> bool:
        return any(
            rule.channel[0] == party and rule.action in ("held", "dropped") and (rule.times or rule.held)
            for rule in self.rules
        )


def _channels(frame: Frame) -> list[Channel]:
    return [(frame.party, frame.kind, name) for name in (frame.name, *frame.aliases)]
