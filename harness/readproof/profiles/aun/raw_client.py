"""`wire`: a raw AUN client. It sends what it is told, and neither pulls, caches nor filters."""

import asyncio
import itertools
import time
from collections.abc import Awaitable, Callable
from functools import partial
from uuid import uuid4

from readproof.activity import ActivitySignal
from readproof.agents.in_process import CallRefusedError, InProcessAgent
from readproof.pki import Credential
from readproof.profiles.aun.rate_limits import patiently
from readproof.profiles.aun.reference.rpc import RpcError, domain_of, parse
from readproof.profiles.aun.signing import signed
from readproof.values import Json, JsonObject, text_at, to_json
from readproof.wire.sockets import Socket

_CAPABILITIES = {
    "e2ee": True,
    "group_e2ee": True,
    "supported_p2p_e2ee": ["e2ee_v2"],
    "supported_group_e2ee": ["group_e2ee_v2"],
    "p2p_peer_pull_v1": True,
}

DialGateway = Callable[[str], Awaitable[Socket]]
"""Opens a socket to the gateway of a domain."""


class RawAgent(InProcessAgent):
    def __init__(
        self, activity: ActivitySignal, credential_of: Callable[[str], Credential], dial: DialGateway
    ) -> None:
        super().__init__("aun", activity)
        self._credential_of = credential_of
        self._dial = dial
        self._openings: dict[str, JsonObject] = {}
        self._clients: dict[str, RawClient] = {}

    async def perform(self, op: str, fields: JsonObject) -> Json:
        device = fields["device"]
        if op == "call":
            if device not in self._clients:
                raise CallRefusedError("not connected")
            return await self._clients[device].call(fields["method"], fields["params"])
        if client := self._clients.pop(device, None):
            client.socket.abort()
        if op == "connect":
            await self._connect(device, self._openings[device])
        elif op in ("open", "switch"):
            self._openings[device] = fields
            return {"device_id": fields["device_id"]}
        return None

    async def _connect(self, device: str, opening: JsonObject) -> None:
        socket = await self._dial(domain_of(opening["identity"]["aid"]))
        client = self._clients[device] = RawClient(socket, lambda event, data: self.emit(device, event, data))
        if await client.challenge is None:
            raise CallRefusedError("the connection was closed before the challenge")
        if opening["options"].get("authenticate", True):
            token = await client.log_in(self._credential_of(opening["identity"]["aid"]))
            await client.start_session(token, opening["device_id"], opening["options"])


class RawClient:
    """One connection to a gateway."""

    def __init__(self, socket: Socket, emit: Callable[[str, Json], None]) -> None:
        self.socket = socket
        self.challenge: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        self._emit = emit
        self._credential: Credential | None = None
        self._ids = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[JsonObject]] = {}
        self._pumping = asyncio.create_task(self._pump())

    async def call(self, method: str, params: Json) -> Json:
        response = await patiently(partial(self._ask, method, signed(self._credential, method, params)))
        if isinstance(error := response.get("error"), dict):
            raise CallRefusedError(text_at(error, "message"), error.get("code"))
        return response.get("result")

    async def _ask(self, method: str, params: Json) -> JsonObject:
        if not self.socket.is_open:
            raise CallRefusedError("not connected")
        number = next(self._ids)
        self._waiting[number] = asyncio.get_running_loop().create_future()
        self.socket.send(to_json({"jsonrpc": "2.0", "id": number, "method": method, "params": params}))
        return await self._waiting[number]

    async def log_in(self, credential: Credential) -> str:
        aid, now, self._credential = credential.name, int(time.time()), credential
        begun = await self.call(
            "auth.aid_login1", {"aid": aid, "cert": credential.cert_pem, "client_nonce": str(uuid4())}
        )
        proof = {"client_time": now, "signature": credential.sign(f"{begun['nonce']}:{now}")}
        login = {"aid": aid, "request_id": begun["request_id"], "nonce": begun["nonce"], **proof}
        granted = await self.call("auth.aid_login2", {**login, "cert": credential.cert_pem})
        return text_at(granted, "access_token") or text_at(granted, "token")

    async def start_session(
        self, token: str, device_id: str, options: JsonObject, **capabilities: bool
    ) -> None:
        await self.call(
            "auth.connect",
            {
                "nonce": await self.challenge,
                "auth": {"method": "kite_token", "token": token},
                "protocol": {"min": "1.0", "max": "1.0"},
                "device": {"id": device_id, "type": "sdk"},
                "client": {"slot_id": options["slot"]},
                "capabilities": _CAPABILITIES | capabilities,
                **({"options": {"kind": "short"}} if options["connection"] == "short" else {}),
            },
        )

    async def _pump(self) -> None:
        await self.socket.pump(self._receive)
        if not self.challenge.done():
            self.challenge.set_result(None)
        for number in list(self._waiting):
            self._settle(number, {"error": {"message": "the connection was lost"}})

    def _receive(self, text: str) -> None:
        """The proxy reports a malformed frame, so it is only passed over here."""
        try:
            message = parse(text)
        except RpcError:
            return
        method = text_at(message, "method")
        if method == "challenge" and not self.challenge.done():
            self.challenge.set_result(text_at(message, "params", "nonce"))
        if method:
            self._emit(method.removeprefix("event/"), message.get("params"))
        elif isinstance(number := message.get("id"), int):
            self._settle(number, message)

    def _settle(self, number: int, response: JsonObject) -> None:
        if (answered := self._waiting.pop(number, None)) and not answered.done():
            answered.set_result(response)
