"""JSON-RPC over one WebSocket."""

import asyncio
import contextlib
import itertools
import json
from collections.abc import Callable
from typing import Any, Self

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, WebSocketException

Json = dict[str, Any]


class AunError(Exception):
    def __init__(self, message: str, code: int | None = None) -> None:
        super().__init__(message)
        self.code = code


class Connection:
    def __init__(self, socket: ClientConnection, nonce: str, on_event: Callable[[str, Any], None]) -> None:
        self.nonce = nonce
        self._socket = socket
        self._on_event = on_event
        self._ids = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[Json]] = {}
        self._reading = asyncio.create_task(self._read())

    @classmethod
    async def open(cls, url: str, on_event: Callable[[str, Any], None] = lambda *_: None) -> Self:
        try:
            socket = await connect(url, max_size=None, compression=None, proxy=None, open_timeout=None)
            challenge = json.loads(await socket.recv())
        except (OSError, WebSocketException) as error:
            raise AunError(f"cannot reach the gateway: {error}") from error
        return cls(socket, challenge["params"]["nonce"], on_event)

    def decode(self, text: str | bytes) -> Any:
        """Python's integers are exact, so orders beyond 2^53 need no special care."""
        return json.loads(text)

    def encode(self, request: Json) -> str:
        return json.dumps(request)

    async def call(self, method: str, params: Json) -> Any:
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
        if "error" in response:
            raise AunError(response["error"]["message"], response["error"].get("code"))
        return response["result"]

    async def close(self) -> None:
        await self._socket.close()

    async def wait_closed(self) -> None:
        await asyncio.shield(self._reading)

    async def _read(self) -> None:
        with contextlib.suppress(ConnectionClosed):
            async for text in self._socket:
                message = self.decode(text)
                if "method" in message:
                    self._on_event(message["method"].removeprefix("event/"), message.get("params"))
                elif (answered := self._waiting.get(message["id"])) and not answered.done():
                    answered.set_result(message)
        for answered in self._waiting.values():
            if not answered.done():
                answered.set_result({"error": {"message": "the connection was lost"}})
