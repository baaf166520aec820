"""One end of the link between two domains: JSON-RPC both ways, once both have proved who they are."""

import asyncio
import itertools
from collections.abc import Callable
from secrets import token_urlsafe
from typing import TYPE_CHECKING

from readproof.pki import is_signed_by
from readproof.profiles.aun.reference.part import Send
from readproof.profiles.aun.reference.rpc import Code, RpcError, answer, parse, refusal, text_param
from readproof.values import Json, JsonObject

if TYPE_CHECKING:
    from readproof.profiles.aun.reference.domain import Domain


class UnreachableError(RpcError):
    def __init__(self) -> None:
        super().__init__(Code.FAILED, "that domain cannot be reached")


class Link:
    def __init__(self, domain: "Domain", send: Send) -> None:
        self.peer = ""
        """The domain at the other end, once it has proved itself."""
        self._domain = domain
        self._send = send
        self._ids = itertools.count(1)
        self._waiting: dict[Json, Callable[[JsonObject], None]] = {}
        nonce = token_urlsafe()
        self._request("federation.prove", {"nonce": nonce}, lambda response: self._accept(nonce, response))

    async def call(self, method: str, params: JsonObject) -> Json:
        answered: asyncio.Future[JsonObject] = asyncio.get_running_loop().create_future()
        self._request(
            method, params, lambda response: None if answered.done() else answered.set_result(response)
        )
        response = await answered
        if not response:
            raise UnreachableError
        if "error" in response:
            raise RpcError(response["error"]["code"], response["error"]["message"])
        return response["result"]

    def receive(self, text: str) -> None:
        try:
            message = parse(text)
        except RpcError as error:
            self._send(refusal(None, error))
            return
        if "method" in message:
            self._domain.spawn(self._respond(message))
        elif isinstance(message.get("id"), int) and (on_response := self._waiting.pop(message["id"], None)):
            on_response(message)

    def close(self) -> None:
        if self._domain.federation.links.get(self.peer) is self:
            del self._domain.federation.links[self.peer]
        waiting, self._waiting = self._waiting, {}
        for on_response in waiting.values():
            on_response({})

    def _request(self, method: str, params: JsonObject, on_response: Callable[[JsonObject], None]) -> None:
        number = next(self._ids)
        self._waiting[number] = on_response
        self._send({"jsonrpc": "2.0", "id": number, "method": method, "params": params})

    def _accept(self, nonce: str, response: JsonObject) -> None:
        match response.get("result"):
            case {"domain": str(peer), "cert": str(cert_pem), "signature": str(signature)} if (
                peer in self._domain.peers
                and self._domain.authority.vouches_for(f"link.gateway.{peer}", cert_pem)
                and is_signed_by(cert_pem, nonce, signature)
            ):
                self.peer = peer
                self._domain.federation.link_up(self)

    async def _respond(self, request: JsonObject) -> None:
        if response := await answer(request, self._dispatch):
            self._send(response)

    async def _dispatch(self, method: str, params: JsonObject) -> Json:
        if method == "federation.prove":
            # Not the login key: that one signs whatever nonce a client sends.
            own = self._domain.authority.service(f"link.gateway.{self._domain.name}")
            signature = own.sign(text_param(params, "nonce", required=True))
            return {"domain": self._domain.name, "cert": own.cert_pem, "signature": signature}
        if not self.peer:
            raise RpcError(Code.UNAUTHENTICATED, "prove your domain first")
        return await self._domain.federation.serve(self.peer, method, params)
