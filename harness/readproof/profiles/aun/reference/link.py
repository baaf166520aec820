"""One end of the link between two domains: JSON-RPC both ways."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable

from readproof.profiles.aun.reference.rpc import Code, RpcError, answer, parse, refusal
from readproof.profiles.aun.reference.sessions import Send
from readproof.profiles.aun.reference.tasks import Tasks
from readproof.values import Json, JsonObject


class UnreachableError(RpcError):
    def __init__(self) -> None:
        super().__init__(Code.FAILED, "that domain cannot be reached")


class Link:
    def __init__(self, send: Send, serve: Callable[[str, JsonObject], Awaitable[Json]], tasks: Tasks) -> None:
        self._send = send
        self._serve = serve
        self._tasks = tasks
        self._is_open = True
        self._ids = itertools.count(1)
        self._waiting: dict[Json, asyncio.Future[JsonObject]] = {}

    async def call(self, method: str, params: JsonObject) -> Json:
        if not self._is_open:
            raise UnreachableError
        number = next(self._ids)
        answered = self._waiting[number] = asyncio.get_running_loop().create_future()
        self._send({"jsonrpc": "2.0", "id": number, "method": method, "params": params})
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
            self._tasks.spawn(self._respond(message))
        elif isinstance(message.get("id"), int):
            self._settle(message["id"], message)

    def close(self) -> None:
        self._is_open = False
        for number in list(self._waiting):
            self._settle(number, {})

    def _settle(self, number: int, response: JsonObject) -> None:
        if (answered := self._waiting.pop(number, None)) and not answered.done():
            answered.set_result(response)

    async def _respond(self, request: JsonObject) -> None:
        if response := await answer(request, self._serve):
            self._send(response)
