"""`client.message` and `client.group`."""

from typing import Any, Protocol

from aun_client.connection import AunError, Json
from aun_client.delivery import messages_in
from aun_client.login import Identity
from aun_client.read_state import ReadState


class Caller(Protocol):
    identity: Identity
    memory: ReadState

    async def call(self, method: str, params: Json) -> Any: ...


class Facade:
    """Params go out as given, explicit nulls too: the server decides what is valid."""

    def __init__(self, client: Caller, service: str) -> None:
        self.client = client
        self.service = service

    async def read(self, params: Json) -> Any:
        # A late result belongs to the identity that made the call.
        memory = self.client.memory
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

    async def recall(self, params: Json) -> Any:
        return await self.client.call(f"{self.service}.recall", params)

    async def history(self, params: Json) -> Any:
        scope = {"cursor_scope": "peer"} if "sender_aid" in params else {}
        page = await self.client.call(f"{self.service}.history", scope | params)
        return {**page, "messages": messages_in(page)}


class GroupFacade(Facade):
    async def create(self, params: Json) -> Any:
        return await self.client.call("group.create", params)

    async def add_member(self, params: Json) -> Any:
        return await self.client.call(
            "group.add_member", self.client.identity.signed("group.add_member", params)
        )
