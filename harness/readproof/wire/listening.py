"""A port that a proxy answers HTTP on, and the address that agents are given for it."""

import ssl
from collections.abc import Awaitable, Callable, Sequence

from aiohttp import web

Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]


class Listener:
    def __init__(self, names: Sequence[str], handle: Handler) -> None:
        self.names = names
        """Where agents are on another network, they reach it as the first of these, on port 443."""
        self.is_published = False
        self.port = 0
        self._host = ""
        server = web.Server(handle, access_log=None)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.1)

    def local_url(self, scheme: str) -> str:
        return f"{scheme}://{self._host}:{self.port}"

    def url(self, scheme: str) -> str:
        return f"{scheme}s://{self.names[0]}" if self.is_published else self.local_url(scheme)

    async def start(self, host: str, port: int, tls: ssl.SSLContext | None = None) -> None:
        await self._runner.setup()
        await web.TCPSite(self._runner, host, port, backlog=1024, ssl_context=tls).start()
        self._host, self.port = host, self._runner.addresses[0][1]

    async def close(self) -> None:
        await self._runner.cleanup()
