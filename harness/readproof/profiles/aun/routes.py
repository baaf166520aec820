"""What a domain's port answers: WebSocket for clients and the link, HTTP for discovery and certificates."""

import hashlib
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


async def handle(network: "Network | None", domain: str, request: web.BaseRequest) -> web.StreamResponse:
    if network is None or domain not in network.domains:
        return web.Response(status=503)
    if request.headers.get("Upgrade", "").lower() != "websocket":
        response = await _answer(network, domain, request)
        response.headers.update(_ANY_ORIGIN)
        return response
    try:
        websocket, socket = await accept(request)
    except ConnectionError:  # The client left during the handshake.
        return web.Response(status=400)
    serve = network.serve_link if request.path == LINK_PATH else network.serve_client
    await serve(domain, socket)
    return websocket


async def _answer(network: "Network", name: str, request: web.BaseRequest) -> web.Response:
    domain = network.domains[name]
    match request.method, request.path.strip("/").split("/"):
        case "OPTIONS", _:
            return web.Response(status=204)
        case "GET" | "HEAD", ["health"]:
            return web.json_response({"status": "ok"})
        case "GET", [".well-known", "aun-gateway"]:
            return web.json_response({"gateways": [{"url": network.site.gateway_url(name)}]})
        case "GET", ["pki", "chain"]:
            return web.Response(text=domain.authority.root_pem)
        case "GET", ["pki", "cert", aid] if aid in domain.store.accounts:
            return web.Response(text=domain.store.accounts[aid].cert_pem)
        case "PUT", ["agent.md"]:
            etag = f'"{hashlib.sha256(await request.read()).hexdigest()}"'
            return web.json_response({"aid": request.host, "etag": etag})
    return web.Response(status=404)
