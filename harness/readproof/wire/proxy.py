"""What the engine asks of a profile's proxy. A party is a device, named as in the case."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from readproof.values import Json, JsonObject
from readproof.wire.frames import Frame
from readproof.wire.tap import Tap


class Proxy(ABC):
    """It stands between the devices of one case and the server, and knows nothing of the server's insides."""

    marker_event: str
    """The application event that markers arrive as."""

    def __init__(self, tap: Tap) -> None:
        self.tap = tap
        self.expected_party = ""
        """A new connection belongs to this party until it says otherwise."""

    @abstractmethod
    def is_online(self, party: str) -> bool: ...

    def watch_connection(self, party: str) -> Callable[[], bool]:
        """Returns a test for whether the party's present connection has ended."""
        return lambda: not self.is_online(party)

    @abstractmethod
    def is_cut_off(self, party: str) -> bool:
        """Whether the case took the party's network away."""

    @abstractmethod
    def cut_off(self, party: str) -> None:
        """Abort the party's connection, and let no new one through."""

    @abstractmethod
    def restore(self, party: str) -> None:
        """Undo `cut_off`."""

    @abstractmethod
    def send_marker(self, party: str) -> str:
        """Send a marker behind all that the party was sent so far, and return its token."""

    @abstractmethod
    def marker_token(self, data: Json) -> str:
        """The token in an application event's data, or an empty string if the event is no marker."""

    @abstractmethod
    def flush(self, party: str) -> Callable[[], bool]:
        """Returns a test for whether all that the party has sent so far has arrived."""

    @abstractmethod
    def carried(self, frame: Frame, data: Json) -> bool:
        """Whether an application event with this data may stem from the frame."""

    @abstractmethod
    def rewritten(self, frame: Frame, changes: JsonObject) -> Frame: ...

    @abstractmethod
    def summary(self, frame: Frame) -> str:
        """One short line for the wire trace."""

    @abstractmethod
    def close(self) -> None: ...
