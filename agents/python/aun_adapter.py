"""The AUN adapter: it calls the SDK's public API and reports what came back. To test your SDK, edit this."""

from collections.abc import Awaitable, Callable
from typing import Any

from aun_client import Client, Identity, Options, register

Message = dict[str, Any]


class Adapter:
    client: Client

    async def open(self, request: Message) -> Message:
        self.gateway, options = request["endpoint"]["gateway"], request["options"]
        self.client = Client(
            await self.identity(request),
            Options(
                self.gateway,
                request["endpoint"]["root_ca_pem"],
                slot=options["slot"],
                background_sync=options["background_sync"],
                short_lived=options["connection"] == "short",
                heartbeat_seconds=options.get("heartbeat_ms", 30_000) / 1000,
                longest_retry_seconds=options.get("max_retry_ms", 1000) / 1000,
            ),
        )
        return {"device_id": self.client.identity.device_id}

    async def identity(self, request: Message) -> Identity:
        given = request["identity"]
        if "private_key_pem" not in given:
            return await register(self.gateway, given["aid"], request["device_id"])
        return Identity(given["aid"], request["device_id"], given["private_key_pem"], given["cert_pem"])

    async def switch(self, request: Message) -> Message:
        await self.client.switch_identity(await self.identity(request))
        return {"device_id": self.client.identity.device_id}

    async def connect(self, _: Message) -> None:
        await self.client.connect()

    async def disconnect(self, _: Message) -> None:
        await self.client.disconnect()

    async def close(self, _: Message) -> None:
        await self.client.close()

    async def call(self, request: Message) -> Any:
        facade, _, name = request["method"].partition(".")
        if not (method := getattr(getattr(self.client, facade, None), name, None)):
            raise NotImplementedError(request["method"])
        return await method(request["params"])

    def subscribe(self, event: str, handler: Callable[[Any], Awaitable[None]]) -> Callable[[], None]:
        """Returns the function that unsubscribes."""
        return self.client.on(event, handler)
