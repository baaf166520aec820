"""The Arkret adapter: it calls the SDK's public API and reports what came back."""

from collections.abc import Awaitable, Callable
from inspect import isawaitable
from pathlib import Path
from typing import Any

from arkret_client import Client, Keys, notification_id

Message = dict[str, Any]


class Adapter:
    client: Client

    async def open(self, request: Message) -> Message:
        self.now: int = request["options"]["now"]
        keys = Keys(request["device_id"], request["identity"], request["endpoint"]["devices"])
        folder, policy_kind = Path(request["folder"]), request["options"]["policy_kind"]
        self.client = Client(request["endpoint"]["station"], keys, lambda: self.now, folder, policy_kind)
        return {"device_id": keys.device_id}

    async def connect(self, _: Message) -> None:
        await self.client.connect()

    async def disconnect(self, _: Message) -> None:
        await self.client.disconnect()

    async def close(self, _: Message) -> None:
        await self.client.close()

    async def set_clock(self, now: int) -> None:
        self.now = now
        await self.client.tick()

    async def call(self, request: Message) -> Any:
        client = self.client
        methods: dict[str, Callable[..., Any]] = {
            "clock.set": self.set_clock,
            "keys.install": client.keys.install,
            "strand.enter": client.enter,
            "strand.leave": client.leave,
            "app.background": client.flush,
            "read.view": client.view,
            "read.mark": client.mark_read,
            "read.state": client.read_state,
            "receipts.list": client.indicators.readers,
            "policy.get": client.policies.effective,
            "preferences.get": client.preferences.effective,
            "preferences.set": client.preferences.change,
            "notifications.id": notification_id,
            "notifications.query": client.inbox.query,
            "notifications.dispose": client.inbox.dispose,
        }
        if request["method"] not in methods:
            raise NotImplementedError(request["method"])
        result = methods[request["method"]](**request["params"])
        return await result if isawaitable(result) else result

    def subscribe(self, event: str, handler: Callable[[Any], Awaitable[None]]) -> Callable[[], None]:
        self.client.on_heartbeat.append(handler)
        return lambda: self.client.on_heartbeat.remove(handler)
