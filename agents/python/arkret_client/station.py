"""The Station's HTTP operations."""

import json
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from urllib.parse import quote

import aiohttp

from arkret_client.formats import Json

_ROUTES = {
    "server.read.describe": ("GET", "describe"),
    "read_cursor.command.advance": ("POST", "read-cursors"),
    "signal.command.send": ("POST", "signal"),
    "events.command.submit": ("POST", "events"),
    "account_data.resource.replace": ("PUT", "account_data/"),
    "device_messages.command.ack": ("POST", "device_messages/ack"),
    "account.stream.subscribe": ("GET", "account/subscribe"),
    "signal.stream.subscribe": ("GET", "signal/subscribe"),
}


class ArkretError(Exception):
    def __init__(self, code: str, detail: str = "", problem: Json | None = None) -> None:
        super().__init__(detail or code)
        self.code = code
        self.retry_after_ms: int = (problem or {}).get("retry_after_ms", 1000)
        self.details: Json = (problem or {}).get("details", {})


class Station:
    def __init__(self, url: str, access_token: str) -> None:
        self._url = url
        self._token = access_token
        self._is_confirmed = False
        self.http = aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(), read_bufsize=2**22)

    async def confirm(self) -> None:
        """Check once that a Station answers at the URL, before the token is sent there."""
        if not self._is_confirmed:
            async with await self._request("server.read.describe", {"service_kind": "station"}) as response:
                described = await response.json()
            bases = [each["base_url"] for each in described["transport_bindings"]]
            if described["service_kind"] != "station" or f"{self._url}/" not in bases:
                raise ArkretError("param_invalid", "the description does not confirm the Station's URL")
            self._is_confirmed = True

    async def call(self, operation: str, params: Json, key: str = "") -> Json:
        async with await self._request(operation, params, key) as response:
            result: Json = await response.json()
        return result

    @asynccontextmanager
    async def subscribe(self, operation: str, **params: str) -> AsyncIterator[AsyncIterator[Json]]:
        """The frames end when the stream does, for whatever reason."""

        async def frames() -> AsyncIterator[Json]:
            with suppress(aiohttp.ClientError):
                async for line in response.content:
                    yield json.loads(line)

        async with await self._request(operation, params) as response:
            yield frames()

    async def _request(self, operation: str, params: Json, key: str = "") -> aiohttp.ClientResponse:
        logging.debug("calling %s", operation)
        method, path = _ROUTES[operation]
        is_public = operation.startswith("server.")
        url = f"{self._url}/_arkret/{'' if is_public else 'self/'}{path}{quote(key, safe='')}"
        content: Json = {"params" if method == "GET" else "json": params}
        headers = {"Arkret-Operation": f"ak.{operation}.v1"}
        if not is_public:
            headers = {"Arkret-Operation": f"ak.self.{operation}.v1", "Authorization": f"DPoP {self._token}"}
        try:
            response = await self.http.request(method, url, headers=headers, **content)
            if response.ok:
                return response
            problem = await response.json()
        except aiohttp.ClientError as error:
            raise ArkretError("temporarily_unavailable", str(error)) from error
        raise ArkretError(problem["type"].rpartition("/")[2], problem.get("detail"), problem)
