"""`wire`: a raw Arkret client. It calls any operation with what it is told, and keeps no state."""

import asyncio
import contextlib
import json
from dataclasses import replace
from urllib.parse import quote

from aiohttp import ClientError, ClientResponse, ClientSession

from readproof.activity import ActivitySignal
from readproof.agents.in_process import CallRefusedError, InProcessAgent
from readproof.profiles.arkret.frames import (
    ACCOUNT_STREAM,
    KEY_PARAM,
    ROUTES,
    SIGNAL_STREAM,
    WIRE_FEATURE,
    operation_header,
    problem_code,
)
from readproof.profiles.arkret.reference.formats import canonical
from readproof.values import Json, JsonObject, to_json

_FIRST_NEWS = {ACCOUNT_STREAM: "delta", SIGNAL_STREAM: "signal"}


class RawAgent(InProcessAgent):
    def __init__(self, activity: ActivitySignal, http: ClientSession, url: str) -> None:
        super().__init__("arkret", activity)
        self.hello = replace(self.hello, features=(WIRE_FEATURE,))
        self._http = http
        self._url = url
        self._tokens: dict[str, str] = {}
        self._listening: dict[str, list[asyncio.Task[None]]] = {}

    async def perform(self, op: str, fields: JsonObject) -> Json:
        device = fields["device"]
        if op == "call":
            return await self._call(device, fields["method"], fields["params"])
        for task in self._listening.pop(device, ()):
            task.cancel()
        if op == "connect":
            streams = [
                await self._send(device, SIGNAL_STREAM, {}),
                await self._send(device, ACCOUNT_STREAM, {"catchup": True}),
            ]
            self._listening[device] = [asyncio.create_task(self._listen(device, each)) for each in streams]
        elif op == "open":
            self._tokens[device] = fields["identity"]["access_token"]
            return {"device_id": fields["device_id"]}
        return None

    async def _call(self, device: str, operation: str, params: JsonObject) -> Json:
        async with await self._send(device, operation, params) as response:
            if operation in _FIRST_NEWS and response.ok:
                is_catch_up = params.get("catchup") is True
                return await _round(response, "catchup_complete" if is_catch_up else _FIRST_NEWS[operation])
            body = await response.json(content_type=None) or {}
        if response.ok:
            return body
        refusal = CallRefusedError(str(body.get("detail", response.reason)), problem_code(body))
        refusal.error |= {key: body[key] for key in ("status", "retry_after_ms", "details") if key in body}
        raise refusal

    async def _send(self, device: str, operation: str, params: JsonObject) -> ClientResponse:
        """An unknown operation gets a route made from its first word."""
        method, path = ROUTES.get(operation, ("GET", f"/_arkret/self/{operation.partition('.')[0]}"))
        if path.endswith("/"):
            params = dict(params)
            path += quote(str(params.pop(KEY_PARAM, "")), safe="")
        headers = {
            "Arkret-Operation": operation_header(operation),
            "Authorization": f"DPoP {self._tokens[device]}",
        }
        query = {name: each if isinstance(each, str) else to_json(each) for name, each in params.items()}
        content: JsonObject = {"params": query} if method == "GET" else {"data": to_json(params)}
        return await self._http.request(method, self._url + path, headers=headers, **content)

    async def _listen(self, device: str, stream: ClientResponse) -> None:
        with contextlib.closing(stream), contextlib.suppress(ClientError):
            async for line in stream.content:
                frame = json.loads(line)
                self.emit(device, frame["kind"], frame)


async def _round(stream: ClientResponse, last_kind: str) -> JsonObject:
    """Reads a stream as upstream's SDK does, which takes only canonical JSON."""
    frames: list[JsonObject] = []
    async for line in stream.content:
        frames.append(frame := json.loads(line))
        if line.rstrip() != canonical(frame):
            raise CallRefusedError("a frame is not canonical JSON", "schema_violation")
        if frame["kind"] == last_kind:
            return {"frames": frames, "cursor": frame.get("cursor")}
    raise CallRefusedError(f"the stream ended before a {last_kind}", "temporarily_unavailable")
