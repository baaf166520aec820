"""Which of an application's handlers are due an event."""

from readproof.check.periods import Period
from readproof.engine.history import MARKER_HANDLER, Called


class Handlers:
    def __init__(self, periods: list[Period]) -> None:
        self._subscribed: dict[str, tuple[Called, int]] = {}
        self._ever: list[Called] = []
        self._left: set[str] = set()
        for period in periods:
            if period.identity.is_restart:
                self._subscribed.clear()
            for call, end in period.results():
                if call.op == "subscribe":
                    self._ever.append(call)
                    is_main = call.fields["handler"] == call.fields["event"]
                    self._subscribed[call.fields["handler"]] = call, 0 if is_main else end.index
                elif call.op == "unsubscribe":
                    self._left.add(call.fields["handler"])

    def behaviours(self, event: str = "") -> set[str]:
        """What the handlers of an event, or of any, have been told to do."""
        return {each.fields["behaviour"] for each in self._ever if event in ("", each.fields["event"])}

    def due(self, event: str, caused_at: int) -> list[str]:
        """Those that listened from then on. Nothing says what becomes of an event if a handler throws."""
        if "throw" in self.behaviours(event):
            return []
        return [
            name
            for name, (call, since) in self._subscribed.items()
            if call.fields["event"] == event
            and since < caused_at
            and name not in self._left
            and name != MARKER_HANDLER
        ]
