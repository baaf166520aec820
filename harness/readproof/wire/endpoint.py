"""A port that a proxy answers on, and the address that agents are given for it."""

import ssl
from abc import ABC, abstractmethod
from collections.abc import Sequence


class Endpoint(ABC):
    """The engine knows only this, so a run can start its agents before it imports an HTTP server."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        """Where agents are on another network, they reach it as the first of these, on port 443."""
        self.is_published = False
        self.host = ""
        self.port = 0

    def local_url(self, scheme: str) -> str:
        return f"{scheme}://{self.host}:{self.port}"

    def url(self, scheme: str) -> str:
        return f"{scheme}s://{self.names[0]}" if self.is_published else self.local_url(scheme)

    @abstractmethod
    async def start(self, host: str, port: int, tls: ssl.SSLContext | None = None) -> None: ...

    @abstractmethod
    async def close(self) -> None: ...
