"""The Station's HTTP operations."""

import json
from collections.abc import AsyncIterator

import aiohttp

from arkret_client.formats import Json

_ROUTES = {
    "read_cursor.command.advance": ("POST", "read-cursors"),
    "signal.command.send": ("POST", "signal"),
    "events.command.submit": ("POST", "events"),
    "account_data.read.get": ("GET", "account-data"),
    "account_data.command.put": ("PUT", "account-data"),
    "account.stream.subscribe": ("GET", "account/subscribe"),
    "signal.stream.subscribe": ("GET", "signal/subscribe"),
}


class ArkretError(Exception):
    def __init__(self, code: str, detail: str = "", retry_after_ms: int = 1000) -> None:
        super().__init__(detail or code)
        self.code = code
        self.retry_after_ms = retry_after_ms


class Station:
    def __init__(self, url: str, access_token: str) -> None:
        self._url = url
        self.http = aiohttp.ClientSession(
            headers={"Authorization": f"DPoP {access_token}"},
            timeout=aiohttp.ClientTimeout(),
            read_bufsize=2**22,
        )

    async def call(self, operation: str, params: Json) -> Json:
        async with await self._request(operation, params) as response:
            result: Json = await response.json()
        return result

    async def subscribe(self, operation: str, params: Json) -> AsyncIterator[Json]:
        """Returns once the stream is open."""
        response = await self._request(operation, params)

        async def frames() -> AsyncIterator[Json]:
            async with response:
                async for line in response.content:
                    yield json.loads(line)

        return frames()

    async def _request(self, operation: str, params: Json) -> aiohttp.ClientResponse:
        method, path = _ROUTES[operation]
        content: Json = {"params" if method == "GET" else "json": params}
        headers = {"Arkret-Operation": f"ak.self.{operation}.v1"}
        try:
            response = await self.http.request(
                method, f"{self._url}/_arkret/self/{path}", headers=headers, **content
            )
            if response.ok:
                return response
            problem = await response.json()
        except aiohttp.ClientError as error:
            raise ArkretError("temporarily_unavailable", str(error)) from error
        raise ArkretError(
            problem["type"].rpartition("/")[2], problem.get("detail"), problem.get("retry_after_ms", 1000)
        )
