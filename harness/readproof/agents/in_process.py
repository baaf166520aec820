"""The base of `wire` clients: agents that live inside the harness and have no SDK."""

import asyncio
import itertools
from abc import abstractmethod
from collections import defaultdict

from readproof.activity import ActivitySignal
from readproof.agents.protocol import Agent, AppEvent, Hello, Reply, Request, Sdk
from readproof.values import Json, JsonObject


class CallRefusedError(Exception):
    def __init__(self, message: str, code: Json = None) -> None:
        super().__init__(message)
        self.error = {"kind": "sdk", "message": message, "code": code}


class InProcessAgent(Agent):
    def __init__(self, profile: str, activity: ActivitySignal) -> None:
        super().__init__("wire", activity)
        self.hello = Hello(Sdk("wire", ""), (profile,))
        self._positions = itertools.count(1)
        self._handlers: defaultdict[str, dict[str, str]] = defaultdict(dict)
        self._tasks: set[asyncio.Task[None]] = set()

    @abstractmethod
    async def perform(self, op: str, fields: JsonObject) -> Json:
        """`open`, `switch`, `connect`, `disconnect`, `call` or `close`. May raise `CallRefusedError`."""

    def request(self, op: str, **fields: Json) -> Request:
        request = Request(op)
        if op == "subscribe":
            self._handlers[fields["device"]][fields["handler"]] = fields["event"]
        elif op == "unsubscribe":
            del self._handlers[fields["device"]][fields["handler"]]
        elif op not in ("ping", "release"):
            self._tasks.add(task := asyncio.create_task(self._answer(request, fields)))
            task.add_done_callback(self._tasks.discard)
            return request
        request.reply = Reply(next(self._positions))
        return request

    def emit(self, device: str, event: str, data: Json) -> None:
        for handler, name in self._handlers[device].items():
            if name == event and device in self.listeners:
                self.listeners[device](AppEvent(next(self._positions), handler, data))
        self.activity.notify()

    def stop(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def _answer(self, request: Request, fields: JsonObject) -> None:
        result, error = None, None
        try:
            result = await self.perform(request.op, fields)
        except CallRefusedError as refusal:
            error = refusal.error
        except Exception as bug:
            error = {"kind": "adapter", "message": repr(bug)}
        request.reply = Reply(next(self._positions), result, error)
        self.activity.notify()
