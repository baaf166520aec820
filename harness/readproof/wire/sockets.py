"""A WebSocket that can be written to without waiting, in order, and aborted like a failed network."""

import asyncio
import contextlib
from collections.abc import Callable

from aiohttp import ClientSession, ClientWebSocketResponse, WSMsgType, web

MAX_FRAME_BYTES = 4 * 2**20
MAX_UNSENT_CHARACTERS = 32 * 2**20

WebSocket = web.WebSocketResponse | ClientWebSocketResponse


class Socket:
    def __init__(self, websocket: WebSocket, abort: Callable[[], None]) -> None:
        self.is_open = True
        self.pongs = 0
        self._websocket = websocket
        self._abort = abort
        self._unsent: asyncio.Queue[str | None] = asyncio.Queue()
        self._unsent_characters = 0

    def send(self, text: str) -> None:
        self._unsent_characters += len(text)
        if self._unsent_characters > MAX_UNSENT_CHARACTERS:  # The peer has stopped reading.
            self.abort()
        elif self.is_open:
            self._unsent.put_nowait(text)

    def ping(self) -> None:
        self._unsent.put_nowait(None)

    def abort(self) -> None:
        self.is_open = False
        self._abort()

    async def pump(self, on_text: Callable[[str], None], on_pong: Callable[[], None] = lambda: None) -> None:
        """Carry frames both ways until the socket closes. It must have been opened with `autoping=False`."""
        writing = asyncio.create_task(self._write())
        try:
            async for message in self._websocket:
                if not self.is_open:
                    break
                if message.type is WSMsgType.TEXT:
                    on_text(message.data)
                elif message.type is WSMsgType.BINARY:
                    on_text(f"<a binary frame of {len(message.data)} bytes>")
                elif message.type is WSMsgType.PING:
                    with contextlib.suppress(ConnectionError):
                        await self._websocket.pong(message.data)
                elif message.type is WSMsgType.PONG:
                    self.pongs += 1
                    on_pong()
        finally:
            self.is_open = False
            writing.cancel()

    async def _write(self) -> None:
        with contextlib.suppress(ConnectionError):
            while True:
                text = await self._unsent.get()
                self._unsent_characters -= len(text or "")
                await (self._websocket.ping() if text is None else self._websocket.send_str(text))


async def accept(request: web.BaseRequest) -> tuple[web.WebSocketResponse, Socket]:
    websocket = web.WebSocketResponse(max_msg_size=MAX_FRAME_BYTES, autoping=False, compress=False)
    await websocket.prepare(request)
    return websocket, Socket(websocket, request.transport.abort if request.transport else lambda: None)


async def dial(http: ClientSession, url: str) -> Socket:
    websocket = await http.ws_connect(url, autoping=False, max_msg_size=0)
    closing: set[asyncio.Task[bool]] = set()
    return Socket(websocket, lambda: closing.add(asyncio.create_task(websocket.close())))
