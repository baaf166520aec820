"""An endpoint that answers HTTP."""

import ssl
from collections.abc import Awaitable, Callable, Sequence

from aiohttp import web

from readproof.wire.endpoint import Endpoint

Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]


class Listener(Endpoint):
    def __init__(self, names: Sequence[str], handle: Handler) -> None:
        super().__init__(names)
        server = web.Server(handle, access_log=None)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.1)

    async def start(self, host: str, port: int, tls: ssl.SSLContext | None = None) -> None:
        await self._runner.setup()
        await web.TCPSite(self._runner, host, port, backlog=1024, ssl_context=tls).start()
        self.host, self.port = host, self._runner.addresses[0][1]

    async def close(self) -> None:
        await self._runner.cleanup()
