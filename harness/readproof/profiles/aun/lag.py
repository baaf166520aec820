"""How late a user's server sends its events, and the waits that follow from that."""

from collections import deque

_SAMPLES = 100
_MARGIN = 2
_LONGEST_STRETCH_SECONDS = 20.0
_PATIENCE_FACTOR = 8
_LISTENING_FACTOR = 12
_LISTENING_SECONDS = 3.0


class Lag:
    """All times are in seconds. It forgets old events, so that one stall does not slow a whole run."""

    def __init__(self, least_quiet: float) -> None:
        self._least_quiet = least_quiet
        self.tells_reporters: bool | None = None
        """Whether a device hears of its own report, which a server may choose. None until that shows."""
        self._latest: deque[float] = deque([0], _SAMPLES)

    def note(self, seconds: float) -> None:
        self._latest.append(seconds)

    @property
    def quiet(self) -> float:
        """How long an event must stay away to count as absent."""
        return max(self._least_quiet, min(_MARGIN * max(self._latest), _LONGEST_STRETCH_SECONDS))

    @property
    def patience(self) -> float:
        """How long a step waits for what is bound to come, before it leaves that to the case."""
        return max(_PATIENCE_FACTOR * self._least_quiet, _MARGIN * self.quiet)

    @property
    def listening(self) -> float:
        """How long a case's connections stay open after its end."""
        return max(min(_LISTENING_FACTOR * self._least_quiet, _LISTENING_SECONDS), _MARGIN * self.quiet)
