"""The seam between the core and a protocol: all that the core knows about a profile.

A profile named NAME is the package `readproof.profiles.NAME`, whose `site` module has `start_site`.
Its requirements and cases are in `cases/NAME/`, and its steps, options and controls are declared in
`fixtures/NAME/vocabulary.schema.json`.
"""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from readproof.agents.protocol import Agent, AppEvent
from readproof.catalogue.model import Step
from readproof.engine.devices import Device
from readproof.values import Json, JsonObject
from readproof.wire.frames import Frame

if TYPE_CHECKING:
    from readproof.engine.context import CaseContext
    from readproof.wire.listening import Listener

StepFunction = Callable[["CaseContext", Step], Awaitable[None]]


class RefusedError(Exception):
    """The reference refused what a control asked of it."""

    def __init__(self, error: JsonObject) -> None:
        super().__init__(error)
        self.error = error


class CaseError(Exception):
    """The case asks for something impossible, such as a frame for a device that is offline."""


class Ingress(ABC):
    """Port 443 of a network that the agents are on, where the reference answers by name."""

    @abstractmethod
    async def publish(self, ports: Mapping[str, int]) -> None:
        """Lead `https://NAME` and `wss://NAME` to plain listeners on these ports of 127.0.0.1."""

    @abstractmethod
    async def close(self) -> None: ...


@dataclass(frozen=True)
class Hosting:
    """Where the reference listens."""

    host: str = "127.0.0.1"
    port: int = 0
    """The first server's, with any others after it; 0 takes a free port for each."""
    ingress: Ingress | None = None
    """Set when the agents cannot reach `host`. A site then publishes its servers, and gives agents names."""


class World(ABC):
    """The servers of one case, with fresh state, and the ways in which the engine reaches them."""

    raw_agent: Agent
    """The profile's `wire` client."""
    marker_event: str
    """The application event that markers arrive as."""
    catch_up_event: str = ""
    """What an SDK emits when it has caught up after a connect, if anything."""
    crash: BaseException | None = None
    """A bug in the reference; it makes the case an error that is charged to no SDK."""

    @property
    @abstractmethod
    def steps(self) -> Mapping[str, StepFunction]:
        """The steps that the profile adds."""

    @abstractmethod
    def user(self, name: str) -> JsonObject:
        """What `$name` holds for a user."""

    @abstractmethod
    def opening(self, device: Device, is_new_device: bool) -> JsonObject:
        """`device_id`, `identity`, `endpoint` and `options`, for `open` and `switch`."""

    @abstractmethod
    def expect_connection(self, device: Device | None) -> None:
        """New connections are this device's until they say otherwise."""

    @abstractmethod
    def is_online(self, device: Device) -> bool: ...

    @abstractmethod
    def is_cut_off(self, device: Device) -> bool:
        """Whether the case took the device's network away."""

    @abstractmethod
    def cut_off(self, device: Device) -> None:
        """Abort the device's connection, and let no new one through."""

    @abstractmethod
    def restore(self, device: Device) -> None:
        """Undo `cut_off`."""

    @abstractmethod
    def is_idle(self) -> bool:
        """Whether nothing is on its way between the servers."""

    @abstractmethod
    def send_marker(self, device: Device) -> str:
        """Send a marker behind all that the device was sent so far, and return its token."""

    @abstractmethod
    def marker_token(self, event: AppEvent) -> str:
        """The token of an event that is a marker; empty for any other."""

    @abstractmethod
    def flush(self, device: Device) -> Callable[[], bool]:
        """Returns a test for whether all that the device has sent so far has arrived."""

    @abstractmethod
    def is_explained(self, device: Device, event: AppEvent, since_frame: int) -> bool:
        """Whether the event may stem from something that happened after that frame."""

    @abstractmethod
    def rewritten(self, frame: Frame, changes: JsonObject) -> Frame: ...

    @abstractmethod
    def summary(self, frame: Frame) -> str:
        """One short line for the wire trace."""

    @abstractmethod
    async def control(self, name: str, params: JsonObject) -> Json: ...

    @abstractmethod
    async def close(self) -> None: ...

    def watch_connection(self, device: Device) -> Callable[[], bool]:
        """Returns a test for whether the device's present connection has ended."""
        return lambda: not self.is_online(device)

    def discard_stale_catch_ups(self, device: Device, before: float) -> None:
        unread = device.unread[self.catch_up_event]
        while unread and unread[0].position < before:
            unread.popleft()


class Site(ABC):
    """A profile's listeners, which last as long as the worker."""

    async def listen(self, hosting: Hosting, listeners: Sequence["Listener"]) -> None:
        try:
            for index, listener in enumerate(listeners):
                await listener.start(hosting.host, hosting.port and hosting.port + index)
                listener.is_published = hosting.ingress is not None
            if hosting.ingress:
                await hosting.ingress.publish({name: each.port for each in listeners for name in each.names})
        except BaseException:
            await self.close()
            raise

    @abstractmethod
    async def set_world(self, context: "CaseContext") -> None:
        """Give the context its `world`."""

    @abstractmethod
    async def serve_alone(self, show_line: Callable[[str], None]) -> dict[str, str]:
        """Serve with no case, for `readproof serve`. Returns what a client needs to know, by title."""

    @abstractmethod
    async def close(self) -> None: ...


SiteStarter = Callable[[str, Hosting], Awaitable[Site]]
"""Starts the site of the profile with the given name."""
