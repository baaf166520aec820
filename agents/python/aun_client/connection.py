"""JSON-RPC over one WebSocket."""

import asyncio
import contextlib
import itertools
import json
import logging
from collections.abc import Callable
from typing import Any, Self

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, WebSocketException

Json = dict[str, Any]

TOKEN_EXPIRED = -32005


class AunError(Exception):
    """`code` is the server's, and None if the server did not refuse."""

    def __init__(self, message: str, code: int | None = None) -> None:
        super().__init__(message)
        self.code = code


class Connection:
    def __init__(self, socket: ClientConnection, nonce: str) -> None:
        self.nonce = nonce
        self.on_event: Callable[[str, Any], None] = lambda *_: None
        self._socket = socket
        self._ids = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[Json]] = {}
        self._reading = asyncio.create_task(self._read())

    @classmethod
    async def open(cls, url: str) -> Self:
        """Returns once the gateway has sent its challenge."""
        try:
            async with contextlib.AsyncExitStack() as on_failure:
                socket = await connect(
                    url, max_size=None, compression=None, proxy=None, open_timeout=None, ping_interval=None
                )
                on_failure.callback(socket.transport.abort)
                challenge = json.loads(await socket.recv())
                on_failure.pop_all()
        except (OSError, WebSocketException) as error:
            raise AunError(f"cannot reach the gateway: {error}") from error
        return cls(socket, challenge["params"]["nonce"])

    @property
    def is_open(self) -> bool:
        return not self._reading.done()

    def decode(self, text: str | bytes) -> Any:
        """Python's integers are exact, so orders beyond 2^53 need no special care."""
        return json.loads(text)

    def encode(self, request: Json) -> str:
        return json.dumps(request)

    async def call(self, method: str, params: Json) -> Any:
        logging.debug("calling %s", method)
        number = next(self._ids)
        answered = self._waiting[number] = asyncio.get_running_loop().create_future()
        try:
            await self._socket.send(
                self.encode({"jsonrpc": "2.0", "id": number, "method": method, "params": params})
            )
            response = await answered
        except ConnectionClosed:
            raise AunError("the connection was lost") from None
        finally:
            del self._waiting[number]
        if error := response.get("error"):
            if error.get("code") == TOKEN_EXPIRED and not method.startswith("auth."):
                self.abort()  # Only a new session can present a new token.
            raise AunError(error["message"], error.get("code"))
        return response["result"]

    async def close(self) -> None:
        """Gives the gateway a second to answer the closing handshake."""
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._socket.close(), 1)
        self.abort()

    def abort(self) -> None:
        self._socket.transport.abort()

    async def wait_closed(self) -> None:
        await asyncio.wait([self._reading])

    def receive(self, message: Json) -> None:
        if "method" in message:
            self.on_event(message["method"].removeprefix("event/"), message.get("params"))
        elif (answered := self._waiting.get(message["id"])) and not answered.done():
            answered.set_result(message)

    async def _read(self) -> None:
        try:
            with contextlib.suppress(ConnectionClosed):
                async for text in self._socket:
                    self.receive(self.decode(text))
        finally:
            self.abort()
            for answered in self._waiting.values():
                if not answered.done():
                    answered.set_result({"error": {"message": "the connection was lost"}})
