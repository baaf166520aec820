"""The gateways of a user's server: their sockets, their HTTP routes and registration."""

import asyncio
import contextlib
import socket
import ssl
from collections.abc import AsyncIterator
from functools import cached_property, partial
from uuid import uuid4

import aiohttp
from aiohttp import web
from aiohttp.abc import ResolveResult
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from yarl import URL

from readproof.catalogue.model import Case
from readproof.deployments.model import Deployment
from readproof.deployments.reading import hide_secrets, tls_context
from readproof.engine.context import STEP_SECONDS
from readproof.engine.server import Isolation, ServerError, ServerUnderTest
from readproof.pki import Credential
from readproof.profiles.aun.clock_tick import measure_tick
from readproof.profiles.aun.hooks import Hooks
from readproof.profiles.aun.lag import Lag
from readproof.profiles.aun.needs import isolation_of, unmet_need
from readproof.profiles.aun.probe import Probe, fresh_name
from readproof.profiles.aun.rate_limits import patiently
from readproof.profiles.aun.reference.rpc import RpcError, domain_of, parse
from readproof.redaction import redact
from readproof.system import allow_many_sockets
from readproof.values import JsonObject, show, text_at, to_json
from readproof.wire.sockets import MAX_FRAME_BYTES, WebSocket

_RETRY_SECONDS = 0.1
_FIRST_OWN_CLOSE_CODE = 4000
_PASSED_HEADERS = ("Accept", "Authorization", "Content-Type", "ETag", "If-Match", "If-None-Match")


class _Resolver(aiohttp.ThreadedResolver):
    """Uses the addresses that the user gave for names."""

    def __init__(self, deployment: Deployment) -> None:
        super().__init__()
        urls = {gateway.domain: URL(gateway.url) for gateway in deployment.gateways}
        self._given = {
            (urls[name].raw_host, urls[name].port): at for name, at in deployment.addresses.items()
        }

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        if not (address := self._given.get((host, port))):
            return await super().resolve(host, port, family)
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        return [ResolveResult(hostname=host, host=address, port=port, family=family, proto=0, flags=0)]


class Gateways(ServerUnderTest):
    def __init__(self, deployment: Deployment, timeout_scale: float) -> None:
        hide_secrets(deployment)  # A worker has not read the manifest.
        self.name = deployment.name
        self.deployment = deployment
        self._urls = {gateway.domain: URL(gateway.url) for gateway in deployment.gateways}
        self._seconds = STEP_SECONDS * max(timeout_scale, 0.1)
        self._root_ca_pem = ""
        self._new_probe = partial(Probe, self.dial, self.register, list(self._urls), self._seconds)
        self.lag = Lag(deployment.quiet_ms / 1000)
        self.hooks = Hooks(deployment, timeout_scale, self._new_probe, self.wait_until_up)
        allow_many_sockets()

    async def undo(self) -> list[str]:
        return await self.hooks.undo()

    @cached_property
    def clock_tick(self) -> asyncio.Task[float]:
        """The first case to ask starts the measuring."""
        return asyncio.create_task(measure_tick(self._new_probe()))

    def unmet_need(self, case: Case) -> str:
        return unmet_need(case, self.deployment)

    def isolation_of(self, case: Case) -> Isolation:
        return Isolation.SHARED if self.unmet_need(case) else isolation_of(case)

    @cached_property
    def _client(self) -> aiohttp.ClientSession:
        async def refuse_redirect(*_: object) -> None:
            raise aiohttp.ClientError("it answered with a redirect, which readproof does not follow")

        tracing = aiohttp.TraceConfig()
        tracing.on_request_redirect.append(refuse_redirect)
        has_tls = any(url.scheme == "wss" for url in self._urls.values())
        tls = tls_context(self.deployment) if has_tls else True
        connector = aiohttp.TCPConnector(ssl=tls, limit=0, resolver=_Resolver(self.deployment))
        return aiohttp.ClientSession(connector=connector, trace_configs=[tracing])

    @contextlib.asynccontextmanager
    async def _reaching(self, domain: str, awaited: str) -> AsyncIterator[None]:
        """Turns each way in which a gateway can fail into a `ServerError`."""
        hint = ""
        try:
            async with asyncio.timeout(self._seconds):
                yield
            return
        except TimeoutError:
            cause = f"hangs: no {awaited} in {self._seconds:g} s"
        except aiohttp.ClientConnectorCertificateError as error:
            problem = error.certificate_error
            reason = problem.verify_message if isinstance(problem, ssl.SSLCertVerificationError) else problem
            cause = f"has a bad certificate: {reason}"
            hint = "name its CA with --server-ca, or with ca_file in server.yaml"
            if "mismatch" in str(reason):
                hint = (
                    "put the certificate's name in the URL, and give its address with --resolve NAME:ADDRESS"
                )
        except aiohttp.ClientSSLError as error:
            cause, hint = f"failed the TLS handshake: {error.strerror}", "use ws:// for a gateway without TLS"
        except aiohttp.ClientConnectorError as error:
            is_refused = isinstance(error.os_error, ConnectionRefusedError)
            cause = f"is down: {'the connection was refused' if is_refused else error.strerror}"
        except aiohttp.WSServerHandshakeError as error:
            cause, hint = f"answered the WebSocket upgrade with HTTP {error.status}", "check the URL's path"
        except (aiohttp.ClientConnectionError, ConnectionError):
            # A process that is being killed may still accept a connection.
            cause = f"is down or drops connections: no {awaited}"
        except (aiohttp.ClientError, OSError) as error:
            cause = f"gave no {awaited}: {error or 'the connection was lost'}"
        raise self._error(domain, cause, hint)

    def _error(self, domain: str, cause: str, hint: str = "") -> ServerError:
        return ServerError(self.deployment.name, redact(f"at {self._urls[domain]} {cause}"), hint)

    async def dial(self, domain: str) -> WebSocket:
        return await patiently(partial(self._dial, domain))

    async def _dial(self, domain: str) -> WebSocket:
        async with self._reaching(domain, "answer to the WebSocket upgrade"):
            url = self._urls[domain]
            return WebSocket(await self._client.ws_connect(url, autoping=False, max_msg_size=MAX_FRAME_BYTES))

    async def _call(self, domain: str, method: str, params: JsonObject) -> JsonObject:
        """One request before login, on a connection of its own, as SDKs make it. Returns the response."""
        async with (
            self._reaching(domain, f"answer to {method}"),
            self._client.ws_connect(self._urls[domain]) as websocket,
        ):
            await websocket.receive()  # The challenge.
            await websocket.send_str(to_json({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
            async for message in websocket:
                with contextlib.suppress(RpcError):
                    if message.type is aiohttp.WSMsgType.TEXT and "id" in (response := parse(message.data)):
                        return response
            if (websocket.close_code or 0) >= _FIRST_OWN_CLOSE_CODE:
                return {
                    "error": {"code": websocket.close_code, "message": "the gateway closed the connection"}
                }
        raise self._error(domain, f"closed the connection instead of answering {method}")

    async def probe(self) -> None:
        """Raises `ServerError` unless each gateway answers a request. A refusal is an answer."""
        for domain in self._urls:
            # A gateway may allow only auth.* before login. This AID does not exist, so it changes nothing.
            login = {"aid": f"{fresh_name()}.{domain}", "cert": "none", "client_nonce": str(uuid4())}
            await patiently(partial(self._call, domain, "auth.aid_login1", login))

    async def wait_until_up(self, seconds: float) -> None:
        """Probe until the gateways answer. A command that starts a server may return before it listens."""
        self._root_ca_pem = ""
        deadline = asyncio.get_running_loop().time() + seconds
        while True:
            try:
                return await self.probe()
            except ServerError as error:
                if asyncio.get_running_loop().time() >= deadline or "certificate" in error.cause:
                    raise
            await asyncio.sleep(_RETRY_SECONDS)

    async def register(self, aid: str) -> Credential:
        unsigned = Credential(aid, ec.generate_private_key(ec.SECP256R1()), "")
        params = {"aid": aid, "public_key": unsigned.public_key_der_b64, "curve": "P-256"}
        response = await patiently(partial(self._call, domain_of(aid), "auth.create_aid", params))
        if not (cert_pem := text_at(response, "result", "cert")):
            answer = show(response.get("error") or response.get("result"))
            hint = f"each case registers new AIDs; does this gateway serve {domain_of(aid)}, and allow that?"
            raise self._error(domain_of(aid), f"refused to register a new AID: {answer}", hint)
        return Credential(aid, unsigned.key, cert_pem)

    async def root_ca_pem(self) -> str:
        if not self._root_ca_pem:
            self._root_ca_pem = "".join(dict.fromkeys([await self._root_of(domain) for domain in self._urls]))
        return self._root_ca_pem

    async def _root_of(self, domain: str) -> str:
        async with (
            self._reaching(domain, "answer to GET /pki/chain"),
            self._client.get(self._origin(domain) / "pki/chain") as response,
        ):
            chain = await response.read()
        try:
            root = x509.load_pem_x509_certificates(chain)[-1]
        except ValueError:
            cause = f"answered GET /pki/chain with HTTP {response.status} and no certificate"
            raise self._error(domain, cause, "SDKs need that chain to verify the gateway") from None
        return root.public_bytes(serialization.Encoding.PEM).decode()

    async def forward(self, domain: str, request: web.BaseRequest) -> web.Response:
        """Pass an agent's HTTP request on. It goes to the gateway's own host, whatever host it names."""
        url = self._origin(domain).with_path(request.rel_url.raw_path, encoded=True).with_query(request.query)
        headers = {name: request.headers[name] for name in _PASSED_HEADERS if name in request.headers}
        if request.host.endswith(domain):
            headers["Host"] = request.host
        body = await request.read() or None
        async with (
            self._reaching(domain, f"answer to {request.method} {request.path}"),
            self._client.request(
                request.method, url, headers=headers, data=body, allow_redirects=False
            ) as got,
        ):
            passed = {name: got.headers[name] for name in _PASSED_HEADERS if name in got.headers}
            return web.Response(status=got.status, body=await got.read(), headers=passed)

    def _origin(self, domain: str) -> URL:
        url = self._urls[domain]
        return url.origin().with_scheme("https" if url.scheme == "wss" else "http")

    async def close(self) -> None:
        await self._client.close()
