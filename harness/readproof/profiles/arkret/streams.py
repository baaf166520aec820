"""A device's subscription, and the HTTP responses that carry its frames."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field

from aiohttp import web

from readproof.profiles.arkret.frames import operation_header
from readproof.profiles.arkret.reference.formats import wire_text
from readproof.values import JsonObject, text_at

_DRAIN = wire_text({"kind": "drain", "reconnect_after_ms": 0})


@dataclass(eq=False)
class Stream:
    """A client that polls gets one round in each response, and its next request shows that it has read it."""

    party: str
    operation: str
    connection: int
    request: web.BaseRequest
    is_polled: bool
    unsubscribe: Callable[[], None] = lambda: None
    cursor: str = ""
    """That of the latest frame that was written."""
    is_between_polls: bool = False
    _lines: asyncio.Queue[tuple[str, JsonObject]] = field(default_factory=asyncio.Queue)

    def put(self, message: JsonObject, text: str = "") -> None:
        self._lines.put_nowait((text or wire_text(message), message))

    def finish(self) -> None:
        self.unsubscribe()
        self._lines.put_nowait(("", {}))

    @property
    def is_open(self) -> bool:
        """The server notices only when it next writes that the client has closed a response."""
        return self.is_between_polls or bool(self.request.transport)

    @property
    def is_read(self) -> bool:
        """Whether a client that polls has asked for more, and there is nothing to give it."""
        return not self.is_between_polls and self._lines.empty()

    def goes_on_with(self, request: web.BaseRequest) -> bool:
        """Whether the request is the next poll. Any other begins a subscription of its own."""
        return (
            self.is_between_polls
            and request.query.get("after", "") == self.cursor
            and request.query.get("catchup") != "true"
            and request.query.get("filter") == self.request.query.get("filter")
        )

    async def respond(
        self, request: web.BaseRequest, notify: Callable[[], None], end: Callable[["Stream"], None]
    ) -> web.StreamResponse:
        """Writes frames until the round or the stream is over."""
        self.request, self.is_between_polls, is_round_over = request, False, False
        self.cursor = request.query.get("after", "")
        last_kinds = ("catchup_complete",) if request.query.get("catchup") == "true" else ("delta", "signal")
        headers = {
            "Content-Type": "application/x-ndjson",
            "Arkret-Operation": operation_header(self.operation),
        }
        response = web.StreamResponse(headers=headers)
        try:
            with contextlib.suppress(ConnectionError):
                await response.prepare(request)
                while not is_round_over:
                    if self._lines.empty():
                        notify()
                    line, message = await self._lines.get()
                    if not line:
                        break
                    kind, self.cursor = text_at(message, "kind"), text_at(message, "cursor") or self.cursor
                    is_round_over = self.is_between_polls = self.is_polled and kind in last_kinds
                    drain = f"{_DRAIN}\n" if is_round_over and kind == "signal" else ""
                    await response.write(f"{line}\n{drain}".encode())
        finally:
            if not is_round_over:
                end(self)
        return response
