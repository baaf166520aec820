"""What an operator sees of a domain: its log and its counters."""

from collections import Counter, deque

_LOG_LINES = 1000
_COUNTERS = (
    *("calls", "items", "changed", "ignored", "shared_advances", "writes_ok", "writes_failed"),
    *("resolved", "not_received", "unresolved"),
)


class Monitor:
    def __init__(self) -> None:
        self.log: deque[str] = deque(maxlen=_LOG_LINES)
        self.counters = {scope: Counter(dict.fromkeys(_COUNTERS, 0)) for scope in ("p2p", "group")}
