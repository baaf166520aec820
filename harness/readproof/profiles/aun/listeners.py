"""A domain's port: WebSocket for clients and for the link, HTTP for discovery and certificates."""

import hashlib
from collections.abc import Callable
from typing import TYPE_CHECKING

from aiohttp import web

from readproof.wire.sockets import accept

if TYPE_CHECKING:
    from readproof.profiles.aun.network import Network

LINK_PATH = "/federation"
_ANY_ORIGIN = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Headers": "*",
    "Access-Control-Allow-Methods": "*",
}


class Listener:
    """Outlives the cases: each request goes to whichever network is current."""

    def __init__(self, domain: str, current: Callable[[], "Network | None"]) -> None:
        self.domain = domain
        self.address = ""
        self._current = current
        self._runner = web.ServerRunner(web.Server(self._handle, access_log=None), shutdown_timeout=0.1)

    @property
    def url(self) -> str:
        return f"ws://{self.address}/aun"

    async def start(self, host: str, port: int) -> None:
        await self._runner.setup()
        await web.TCPSite(self._runner, host, port, backlog=1024).start()
        self.address = f"{host}:{self._runner.addresses[0][1]}"

    async def close(self) -> None:
        await self._runner.cleanup()

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        network = self._current()
        if network is None or self.domain not in network.domains:
            return web.Response(status=503)
        if request.headers.get("Upgrade", "").lower() != "websocket":
            response = await self._answer(network, request)
            response.headers.update(_ANY_ORIGIN)
            return response
        websocket, socket = await accept(request)
        serve = network.serve_link if request.path == LINK_PATH else network.serve_client
        await serve(self.domain, socket)
        return websocket

    async def _answer(self, network: "Network", request: web.BaseRequest) -> web.Response:
        domain = network.domains[self.domain]
        match request.method, request.path.strip("/").split("/"):
            case "OPTIONS", _:
                return web.Response(status=204)
            case "GET" | "HEAD", ["health"]:
                return web.json_response({"status": "ok"})
            case "GET", [".well-known", "aun-gateway"]:
                return web.json_response({"gateways": [{"url": self.url}]})
            case "GET", ["pki", "chain"]:
                return web.Response(text=domain.authority.root_pem)
            case "GET", ["pki", "cert", aid] if aid in domain.store.accounts:
                return web.Response(text=domain.store.accounts[aid].cert_pem)
            case "PUT", ["agent.md"]:
                etag = f'"{hashlib.sha256(await request.read()).hexdigest()}"'
                return web.json_response({"aid": request.host, "etag": etag})
        return web.Response(status=404)
