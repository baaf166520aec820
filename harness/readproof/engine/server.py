"""What the engine knows of the server behind the proxy. A profile adds how to connect to it."""

from abc import ABC, abstractmethod
from enum import IntEnum

from readproof.catalogue.model import Case
from readproof.errors import BrokenError
from readproof.values import JsonObject
from readproof.wire.frames import Frame


class RefusedError(Exception):
    """The server refused what a control asked of it."""

    def __init__(self, error: JsonObject) -> None:
        super().__init__(error)
        self.error = error


class ServerError(BrokenError):
    """A user's server, or one of its hooks, is down or hangs."""

    def __init__(self, server: str, cause: str, hint: str = "", output: str = "") -> None:
        super().__init__(f"server {server} {cause}", hint, output)
        self.server = server


class Isolation(IntEnum):
    """How far a case disturbs others on a user's server. Each level includes those before it."""

    SHARED = 0
    ALONE = 1
    """No other case may run beside it."""
    LASTING = 2
    """Its hooks act on the whole server. From here on, cases run after all phases, in this order."""
    CUTTING = 3
    """Events may be lost, so it waits for the phases' cases that still listen."""
    WIPING = 4


class Server(ABC):
    """The server of one case. The defaults suit one that runs inside the harness and sets no timers."""

    name = ""
    """The name of a user's server. It is empty for a reference, which is never blamed."""
    failure: BaseException | None = None
    """What makes the case an error that is charged to no SDK."""
    listens_undisturbed = False
    """Whether the case's connections are sure to hear, after its end, all that its steps cause."""

    @abstractmethod
    async def settle(self) -> None:
        """Return once the proxy has all that the requests so far are known to cause."""

    async def wait_quiet(self, since: float) -> None:
        """Return once nothing that was caused before the monotonic time `since` can still arrive."""
        await self.settle()

    def stop_expecting(self) -> None:  # noqa: B027
        """Let `settle` wait for nothing that was caused so far. Which of racing calls won is not known."""

    def is_overdue(self, frame: Frame, since: float) -> bool:
        """Whether an event that came after the time `since` can only have been caused before it."""
        return False

    def ends_absence(self, frame: Frame, since: float) -> bool:
        """Whether an event came by the same path as one caused just before `since` would have, behind it."""
        return False

    async def diagnose(self) -> None:
        """Set `failure` if the server itself has stopped working. The engine asks before it blames anyone."""
        await self.settle()

    def keep_connections(self) -> bool:
        """Keep the ended case's connections open, whatever its devices do. False if no event can be late."""
        return False

    async def undo(self) -> None:  # noqa: B027
        """End the effects of the case's controls on later cases."""

    async def hears_more(self) -> bool:
        """Wait for late events. False once the time for them is over."""
        return False

    @abstractmethod
    async def close(self) -> None: ...


class ServerUnderTest(ABC):
    """A user's server for the length of a run. Its profile makes a `Server` of it for each case."""

    name: str

    @abstractmethod
    def unmet_need(self, case: Case) -> str:
        """Why the case cannot run against this server, or an empty string if it can."""

    @abstractmethod
    def isolation_of(self, case: Case) -> Isolation: ...

    @abstractmethod
    async def wait_until_up(self, seconds: float) -> None:
        """Raises `ServerError` unless it answers now, or within that time."""

    @abstractmethod
    async def undo(self) -> list[str]:
        """Undo the controls that any run has left in force, and return their names."""

    @abstractmethod
    async def close(self) -> None: ...
