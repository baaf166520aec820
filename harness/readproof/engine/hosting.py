"""Where a profile listens, and how agents on another network reach it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from readproof.wire.endpoint import Endpoint


class Ingress(ABC):
    """Port 443 of the agents' network, where the listeners answer by name."""

    @abstractmethod
    async def publish(self, ports: Mapping[str, int]) -> None:
        """Lead `https://NAME` and `wss://NAME` to plain listeners on these ports of 127.0.0.1."""

    @abstractmethod
    async def close(self) -> None: ...


@dataclass(frozen=True)
class Hosting:
    host: str = "127.0.0.1"
    port: int = 0
    """The first listener's port, with any others after it. 0 takes a free port for each."""
    ingress: Ingress | None = None
    """It is set when the agents cannot reach `host`, and are given names instead."""

    async def listen(self, listeners: Sequence[Endpoint]) -> None:
        for index, listener in enumerate(listeners):
            await listener.start(self.host, self.port and self.port + index)
            listener.is_published = self.ingress is not None
        if self.ingress:
            await self.ingress.publish({name: each.port for each in listeners for name in each.names})


@dataclass(frozen=True)
class ServeOptions:
    """The flags of `readproof serve`, as a profile's `serving.serve` gets them."""

    port: int
    show: Callable[[str], None] | None
    """Prints a frame's line, unless the user wants none."""
    domains: Sequence[str]
    event_delay_ms: int
    grafts: str
    """The names of the fault and the variations that are grafted on."""
    manifest: Path | None
    tls: Path | None
    root: Path | None
