"""readproof's adapter for the published fastaun SDK. Any Python with fastaun 0.5.19 or later can run it."""

import asyncio
import json
import os
import sys
import tempfile
import traceback
from importlib.metadata import version
from pathlib import Path
from typing import Any

Message = dict[str, Any]

# Before the SDK is imported: it may log to stdout, and it reads its settings from the home folder.
CONTROL = os.fdopen(os.dup(1), "w", encoding="ascii")
os.dup2(2, 1)
HOME = tempfile.TemporaryDirectory(prefix="readproof-fastaun-")
os.environ.update(HOME=HOME.name, USERPROFILE=HOME.name, no_proxy="*")

from aun_core import AIDStore, AUNClient  # noqa: E402
from aun_core.keystore.local_token_store import LocalTokenStore  # noqa: E402

MARKER = "readproof:marker:"
"""Marks an event that the harness sends for its own use."""

HELLO = {
    "protocol": 1,
    "sdk": {"name": "fastaun", "version": version("fastaun")},
    "profiles": ["aun"],
    "integers": "int64",
    "ordered_events": True,
    "features": ["auto_reconnect", "handler_calls", "encryption", "registration", "short_connections"],
}
# The group.create facade would also give the group an identity of its own, which read state has no use for.
NOT_THROUGH_FACADES = {"group.create", "group.add_member"}


def write(message: Message) -> None:
    print(json.dumps(message, default=repr), file=CONTROL, flush=True)


class RefusalError(Exception):
    """The SDK returned a failure as a value."""


def unwrap(result: Any) -> Any:
    if not result.ok:
        raise RefusalError(result.error)
    return result.data


class Device:
    def __init__(self, name: str, opening: Message) -> None:
        self.name, self.endpoint, self.options = name, opening["endpoint"], opening["options"]
        self.debug = opening.get("debug", False)
        self.client: Any = None
        self.stores: list[Any] = []
        self.subscriptions: dict[str, Any] = {}
        self.released: dict[str, asyncio.Event] = {}
        self.inside: dict[str, Message] = {}

    async def load(self, request: Message) -> Any:
        folder, identity = Path(request["folder"]), request["identity"]
        folder.mkdir(parents=True, exist_ok=True)
        (root := folder / "root.pem").write_text(self.endpoint["root_ca_pem"])
        store = AIDStore(
            folder,
            "readproof",
            device_id=request["device_id"],
            slot_id=self.options["slot"],
            root_ca_path=str(root),
            debug=self.debug,
        )
        self.stores.append(store)
        os.environ.pop("AUN_NAMESERVICE_URL", None)
        if self.endpoint["gateways"]:
            self.replace_discovery(folder)
        aid = identity.pop("aid")
        unwrap(
            store.import_group_identity(aid, **identity)
            if identity
            else await store.register(aid, type="human")
        )
        return unwrap(store.load(aid))["aid"]

    def replace_discovery(self, folder: Path) -> None:
        """The SDK has no option for a gateway's URL, and an AID's own name leads nowhere."""
        metadata = LocalTokenStore(folder)
        for aid, url in self.endpoint["gateways"].items():
            metadata.set_metadata_value(aid, "gateway_url", url)
        metadata.close()
        # Without this, a missing agent.md would be looked for at the identity's own domain.
        os.environ["AUN_NAMESERVICE_URL"] = (
            self.endpoint["gateway"].replace("ws", "http", 1).removesuffix("/aun")
        )

    async def open(self, request: Message) -> Message:
        identity = await self.load(request)
        self.client = AUNClient(identity)
        return {"device_id": identity.device_id}

    async def switch(self, request: Message) -> Message:
        await self.client.close()
        identity = await self.load(request)
        self.client.load_identity(identity)
        return {"device_id": identity.device_id}

    async def connect(self, _: Message) -> None:
        options = {
            "background_sync": self.options["background_sync"],
            "connection_kind": self.options["connection"],
        }
        await self.client.connect({**options, "retry_max_delay": 1})

    async def disconnect(self, _: Message) -> None:
        await self.client.disconnect()

    async def call(self, request: Message) -> Any:
        if request["method"] in NOT_THROUGH_FACADES:
            return await self.client.call(request["method"], request["params"])
        facade, _, name = request["method"].partition(".")
        if not (method := getattr(getattr(self.client, facade, None), name, None)):
            raise NotImplementedError(request["method"])
        return await method(request["params"])

    async def subscribe(self, request: Message) -> None:
        name, behaviour = request["handler"], request["behaviour"]
        released = self.released[name] = asyncio.Event()

        async def handler(data: Any) -> None:
            write({"device": self.name, "handler": name, "data": data})
            if name in self.inside and MARKER not in str(data):
                await answer(self.inside.pop(name))
            if behaviour == "throw":
                raise RuntimeError("this handler fails on purpose")
            if behaviour == "block":
                await released.wait()

        self.subscriptions[name] = self.client.on(request["event"], handler)

    async def unsubscribe(self, request: Message) -> None:
        self.subscriptions.pop(request["handler"]).unsubscribe()

    async def release(self, request: Message) -> None:
        self.released[request["handler"]].set()

    async def close(self, _: Message) -> None:
        del DEVICES[self.name]
        if self.client:
            await self.client.close()
        for store in self.stores:
            store.close()


DEVICES: dict[str, Device] = {}


def kind_of(error: BaseException) -> str:
    """A built-in exception that the adapter's own code raised is its bug, and never the SDK's refusal.

    To pass on a refusal that the SDK returns as a value, raise an exception class of your own.
    """
    if isinstance(error, NotImplementedError):
        return "unimplemented"
    modules = [frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__)]
    raiser = [name for name in modules if not is_standard(name)][-1]
    is_own = raiser == __name__
    return "adapter" if is_own and is_standard(type(error).__module__) else "sdk"


def is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names


async def answer(request: Message) -> None:
    if handler := request.pop("inside", None):  # That handler's next run performs it.
        DEVICES[request["device"]].inside[handler] = request
        return
    op = request["op"]
    try:
        if op == "open":
            DEVICES[request["device"]] = Device(request["device"], request)
        result = HELLO if op in ("hello", "ping") else await getattr(DEVICES[request["device"]], op)(request)
        write({"id": request["id"], "result": result})
    except (Exception, asyncio.CancelledError) as error:
        details = {
            "kind": kind_of(error),
            "message": f"{type(error).__name__}: {error}",
            "code": getattr(error, "code", None),
        }
        write({"id": request["id"], "error": details})


async def main() -> None:
    running: set[asyncio.Task[None]] = set()
    while line := await asyncio.to_thread(sys.stdin.buffer.readline):
        running.add(task := asyncio.create_task(answer(json.loads(line))))
        task.add_done_callback(running.discard)


if __name__ == "__main__":
    asyncio.run(main())
