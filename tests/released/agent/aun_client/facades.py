"""`client.message` and `client.group`."""

from typing import TYPE_CHECKING, Any

from aun_client.connection import AunError, Json
from aun_client.delivery import messages_in

if TYPE_CHECKING:
    from aun_client.client import Client


class Facade:
    """Params go out as given, explicit nulls too: the server decides what is valid."""

    def __init__(self, client: "Client", service: str) -> None:
        self.client = client
        self.service = service

    async def read(self, params: Json) -> Any:
        memory = (
            self.client.memory
        )  # That of the identity which made the call, whoever is current when it returns.
        result = await self.client.call(f"{self.service}.read", params)
        memory.note_report(self.service, params, result)
        return result

    async def read_state(self, params: Json) -> Any:
        memory = self.client.memory
        result = await self.client.call(f"{self.service}.read_state", params)
        memory.note_query(self.service, dict(params), result)
        return result

    async def send(self, params: Json) -> Any:
        if params.get("encrypt"):
            raise AunError("this client sends plaintext only")
        plain = {key: value for key, value in params.items() if key != "encrypt"}
        return await self.client.call(f"{self.service}.send", plain)

    async def history(self, params: Json) -> Any:
        page = await self.client.call(f"{self.service}.history", params)
        return {**page, "messages": messages_in(page)}


class GroupFacade(Facade):
    async def create(self, params: Json) -> Any:
        return await self.client.call("group.create", params)

    async def add_member(self, params: Json) -> Any:
        return await self.client.call("group.add_member", params)
