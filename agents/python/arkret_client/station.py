"""The Station's HTTP operations."""

import json
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from urllib.parse import quote

import aiohttp

from arkret_client.formats import Json

_ROUTES = {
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
        self.http = aiohttp.ClientSession(
            headers={"Authorization": f"DPoP {access_token}"},
            timeout=aiohttp.ClientTimeout(),
            read_bufsize=2**22,
        )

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
        url = f"{self._url}/_arkret/self/{path}{quote(key, safe='')}"
        content: Json = {"params" if method == "GET" else "json": params}
        headers = {"Arkret-Operation": f"ak.self.{operation}.v1"}
        try:
            response = await self.http.request(method, url, headers=headers, **content)
            if response.ok:
                return response
            problem = await response.json()
        except aiohttp.ClientError as error:
            raise ArkretError("temporarily_unavailable", str(error)) from error
        raise ArkretError(problem["type"].rpartition("/")[2], problem.get("detail"), problem)
