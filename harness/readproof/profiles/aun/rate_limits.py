"""Waiting out a server's rate limits, so that no case and no SDK meets them."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from readproof.engine.server import ServerError
from readproof.profiles.aun.reference.rpc import RpcError, parse
from readproof.profiles.aun.server import AunServer, Downstream, Upstream
from readproof.values import Json, JsonObject, integer_at, text_at
from readproof.wire.sockets import Closing

Answer = TypeVar("Answer")

_CODES = (429, 4290, -32029, -32429)
_WORDS = re.compile(
    "rate.?limit|too many (requests|calls|messages)|too frequent|throttl|限流|频率", re.IGNORECASE
)
"""The message service gives its limit the code of any other failure."""
_PAUSES = (0.01, 0.05, 0.1, 0.25, 0.5, *[1.0] * 65)
"""Together they outlast a limit that is counted by the minute."""


def is_rate_limited(response: Json) -> bool:
    error = response.get("error") if isinstance(response, dict) else None
    return integer_at(error, "code") in _CODES or bool(_WORDS.search(text_at(error, "message")))


async def patiently(ask: Callable[[], Awaitable[Answer]]) -> Answer:
    """Asks until neither the response nor the HTTP status refuses for the rate, or the pauses run out."""
    for pause in _PAUSES:
        try:
            if not is_rate_limited(answer := await ask()):
                return answer
        except ServerError as error:
            if "HTTP 429" not in error.cause:
                raise
        await asyncio.sleep(pause)
    return await ask()


class Retrying:
    """Stands between a client's connection and the server, and sends again what was refused for its rate."""

    def __init__(self, server: AunServer, client: Downstream, on_refusal: Callable[[str], None]) -> None:
        self._server = server
        self._client = client
        self._on_refusal = on_refusal
        self._requests: list[tuple[str, Iterator[float]]] = []
        """Each with the pauses that it has left. They are parsed only after a refusal, which is rare."""
        self._is_open = True

    async def connect(self, domain: str) -> Upstream:
        self._upstream = await self._server.connect(domain, self)
        return _Sender(self._from_client, self._abort)

    def send(self, text: str) -> None:
        """Take a frame from the server."""
        if not ('"error"' in text and is_rate_limited(response := _message(text)) and self._retry(response)):
            self._client.send(text)

    def _retry(self, response: JsonObject) -> bool:
        """Sends the refused request again after its next pause. False if it has none left."""
        own = (each for each in reversed(self._requests) if _message(each[0]).get("id") == response.get("id"))
        request, pauses = next(own, ("", iter(())))
        if pause := next(pauses, 0):
            self._server.retries.add((self, request))
            asyncio.get_running_loop().call_later(pause, self._send_again, request)
            self._on_refusal(text_at(_message(request), "method"))
        return bool(pause)

    def close(self, closing: Closing) -> None:
        self._is_open = False
        self._client.close(closing)

    def _from_client(self, text: str) -> None:
        self._requests.append((text, iter(_PAUSES)))
        self._upstream.send(text)

    def _abort(self) -> None:
        self._is_open = False
        self._upstream.abort()

    def _send_again(self, request: str) -> None:
        self._server.retries.discard((self, request))
        if self._is_open:
            self._upstream.send(request)


@dataclass
class _Sender:
    send: Callable[[str], None]
    abort: Callable[[], None]


def _message(text: str) -> JsonObject:
    try:
        return parse(text)
    except RpcError:
        return {}
