"""The control protocol: JSON lines on stdio. Each profile's adapter maps the operations onto its client."""

import asyncio
import contextlib
import itertools
import json
import logging
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from error_kinds import kind_of

Message = dict[str, Any]

# Take stdout before any SDK is imported; whatever the SDK prints then goes to stderr.
CONTROL = os.fdopen(os.dup(1), "w", encoding="ascii")
os.dup2(2, 1)

ENCODER = json.JSONEncoder(default=repr)
ADAPTERS = sorted(Path(__file__).parent.glob("*_adapter.py"))
FUNCTIONS = Path(__file__).with_name("arkret_functions.py")
MARKER = "readproof:marker:"
"""Marks an event that the harness sends for its own use."""

HELLO = {
    "protocol": 1,
    "sdk": {"name": "readproof-sample-python", "version": "1"},
    "profiles": [adapter.stem.removesuffix("_adapter") for adapter in ADAPTERS],
    "integers": "int64",
    "ordered_events": True,
    "features": [
        *(["vectors"] if FUNCTIONS.exists() else []),
        *("auto_reconnect", "handler_calls", "heartbeat", "registration", "retry_delay", "short_connections"),
        *("arkret_wire_2", "inherited_policy", "scope_policy"),
    ],
}


SEEN_MODULES: set[str] = set()


def newly_loaded() -> list[str]:
    """The files of the modules imported since the last call, so that `--resume` notices an edit to one."""
    names = set(sys.modules) - SEEN_MODULES
    SEEN_MODULES.update(names)
    modules = (sys.modules.get(name) for name in names if name.split(".")[0] not in sys.stdlib_module_names)
    return [file for module in modules if (file := getattr(module, "__dict__", {}).get("__file__"))]


def write(message: Message) -> None:
    if "id" in message and len(sys.modules) != len(SEEN_MODULES):
        message["loaded"] = newly_loaded()
    CONTROL.write(ENCODER.encode(message) + "\n")
    CONTROL.flush()


class Device:
    """The operations that are the same for every profile: subscriptions and their test behaviours."""

    def __init__(self, request: Message) -> None:
        self.name = request["device"]
        if request.get("debug"):
            logging.basicConfig(
                level=logging.DEBUG, format="[%(levelname)s][%(name)s] %(message)s", force=True
            )
            logging.getLogger("websockets").setLevel(logging.INFO)  # It would repeat each frame, cut short.
        self.adapter = import_module(f"{request['profile']}_adapter").Adapter()
        self.unsubscribers: dict[str, Any] = {}
        self.released: dict[str, asyncio.Event] = {}
        self.inside: dict[str, Any] = {}

    async def perform(self, op: str, request: Message) -> Any:
        match op:
            case "subscribe":
                self.subscribe(request["event"], request["handler"], request["behaviour"])
            case "unsubscribe":
                self.unsubscribers.pop(request["handler"])()
            case "release":
                self.released[request["handler"]].set()
            case _:
                return await getattr(self.adapter, op)(request)
        return None

    def subscribe(self, event: str, name: str, behaviour: str) -> None:
        released = self.released[name] = asyncio.Event()

        async def handler(data: Any) -> None:
            write({"device": self.name, "handler": name, "data": data})
            if name in self.inside and MARKER not in ENCODER.encode(data):
                await self.inside.pop(name)()
            if behaviour == "throw":
                raise RuntimeError("this handler fails on purpose")
            if behaviour == "block":
                await released.wait()

        self.unsubscribers[name] = self.adapter.subscribe(event, handler)


def load_ahead() -> None:
    """Most runs begin with AUN, so its SDK is imported while the harness is still getting ready."""
    with contextlib.suppress(Exception):  # The first `open` meets the same error, and reports it.
        import_module("aun_adapter")


async def answer(devices: dict[str, Device], request: Message) -> None:
    if handler := request.pop("inside", None):  # That handler's next run performs it.
        devices[request["device"]].inside[handler] = lambda: answer(devices, request)
        return
    op, result = request["op"], None
    try:
        if op == "open":
            devices[request["device"]] = Device(request)
        if op == "hello":
            result = HELLO
            asyncio.get_running_loop().call_soon(load_ahead)
        elif op == "compute":
            result = import_module(FUNCTIONS.stem).compute(request["function"], request["params"])
        elif op != "ping":
            device = devices.pop(request["device"]) if op == "close" else devices[request["device"]]
            result = await device.perform(op, request)
        write({"id": request["id"], "result": result})
    except Exception as error:
        details = {
            "kind": kind_of(error, __name__),
            "message": f"{type(error).__name__}: {error}",
            "code": getattr(error, "code", None),
        }
        write({"id": request["id"], "error": details})


def stdin_stream() -> asyncio.StreamReader:
    """Stdin stays blocking, because under socat it is the same socket as stdout."""
    loop, stream = asyncio.get_running_loop(), asyncio.StreamReader(limit=2**26)

    def take(chunk: bytes) -> None:
        stream.feed_data(chunk) if chunk else stream.feed_eof()

    def read_in_a_thread() -> None:
        for line in itertools.chain(sys.stdin.buffer, [b""]):
            loop.call_soon_threadsafe(take, line)

    if sys.platform == "win32":  # There the loop cannot watch stdin, so a thread reads it.
        loop.run_in_executor(None, read_in_a_thread)
    else:
        loop.add_reader(0, lambda: take(os.read(0, 2**16)))
    return stream


async def main() -> None:
    """Requests overlap: each is answered in a task of its own, begun in the order of arrival."""
    devices, running = dict[str, Device](), set[asyncio.Task[None]]()
    async for line in stdin_stream():
        running.add(task := asyncio.create_task(answer(devices, json.loads(line))))
        task.add_done_callback(running.discard)


if __name__ == "__main__":
    asyncio.run(main())
