"""The HTTP routes of an AUN gateway."""

import hashlib
from collections.abc import Awaitable, Callable

from aiohttp import web

from readproof.profiles.aun.reference.domain import Domain

_ANY_ORIGIN = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Headers": "*",
    "Access-Control-Allow-Methods": "*",
}


async def with_discovery(
    request: web.BaseRequest, gateway_url: str, answer: Callable[[], Awaitable[web.Response]]
) -> web.Response:
    """Discovery names `gateway_url`, browsers are let in, and `answer` has the rest."""
    if request.method == "OPTIONS":
        response = web.Response(status=204)
    elif request.path.strip("/") == ".well-known/aun-gateway":
        response = web.json_response({"gateways": [{"url": gateway_url}]})
    else:
        response = await answer()
    response.headers.update(_ANY_ORIGIN)
    return response


async def reference_answer(domain: Domain, request: web.BaseRequest) -> web.Response:
    match request.method, request.path.strip("/").split("/"):
        case "GET" | "HEAD", ["health"]:
            return web.json_response({"status": "ok"})
        case "GET", ["pki", "chain"]:
            return web.Response(text=domain.authority.root_pem)
        case "GET", ["pki", "cert", aid] if aid in domain.store.accounts:
            return web.Response(text=domain.store.accounts[aid].cert_pem)
        case "PUT", ["agent.md"]:
            etag = f'"{hashlib.sha256(await request.read()).hexdigest()}"'
            return web.json_response({"aid": request.host, "etag": etag})
    return web.Response(status=404)
