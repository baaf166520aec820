"""The unread counts that an application arrives at, from what a correct SDK has given it."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from readproof.explore.model import Key, Message
from readproof.values import JsonObject


@dataclass
class Application:
    """What one identity of a device has been given. Unlike an SDK's cache, this outlasts a switch."""

    messages: defaultdict[Key, Counter[Message]] = field(default_factory=lambda: defaultdict(Counter))
    """A backlog is its last message, counted many times."""
    positions: dict[Key, Message] = field(default_factory=dict)
    uncertain: set[Key] = field(default_factory=set)
    """Keys with messages that an SDK may or may not fetch."""
    noticed: set[str] = field(default_factory=set)
    """Groups with a message since the device last connected. Only their backlog must have arrived."""
    checked: dict[Key, JsonObject] = field(default_factory=dict)

    def learn(self, positions: dict[Key, Message]) -> None:
        self.positions |= {key: at for key, at in positions.items() if at.is_past(self.positions.get(key))}

    def unchecked_counts(self) -> dict[Key, JsonObject]:
        counts = {key: self._count(key) for key in self.messages if key not in self.uncertain}
        return {key: count for key, count in counts.items() if count != self.checked.get(key)}

    def _count(self, key: Key) -> JsonObject:
        messages, read = self.messages[key], self.positions.get(key)
        if read and not any(read in each for each in self.messages.values()):
            return {"total": messages.total()}
        later = (times for each, times in messages.items() if read is None or each.number > read.number)
        return {"unread": sum(later), "total": messages.total()}
