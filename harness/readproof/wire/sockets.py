"""Two-way streams of text frames. A write never waits, and an abort looks like a failed network."""

import asyncio
import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import NamedTuple, cast

from aiohttp import ClientWebSocketResponse, WSMsgType, web

MAX_FRAME_BYTES = 4 * 2**20
MAX_UNSENT_CHARACTERS = 32 * 2**20
ABNORMAL_CLOSURE = 1006
_UPGRADE_SECONDS = 0.2
"""How long a client that ignores pings waits for its first frame."""

OnText = Callable[[str], None]


class Closing(NamedTuple):
    code: int = ABNORMAL_CLOSURE
    reason: str = ""


class Socket(ABC):
    def __init__(self) -> None:
        self.is_open = True
        self.is_silent = False
        """It stays open, and neither sends nor hears anything, as when a network has vanished."""
        self.pongs = 0
        self.closing = Closing()
        """How the other end closed, once it has."""
        self.may_end = asyncio.Event()
        """While it is clear, an agent's closing handshake is not answered."""
        self.may_end.set()

    @abstractmethod
    def send(self, text: str) -> None: ...

    @abstractmethod
    def ping(self) -> None: ...

    @abstractmethod
    def close(self, closing: Closing) -> None:
        """Close after all that was sent so far."""

    @abstractmethod
    def abort(self) -> None: ...

    @abstractmethod
    async def pump(self, on_text: OnText, notify: Callable[[], None] = lambda: None) -> None:
        """Carry frames both ways until the socket closes. `notify` wakes whoever waits for a pong."""


class MemorySocket(Socket):
    """One end of a connection inside this process."""

    peer: "MemorySocket"

    def __init__(self) -> None:
        super().__init__()
        self._arrived: asyncio.Queue[str | WSMsgType | Closing] = asyncio.Queue()

    @classmethod
    def pair(cls) -> tuple["MemorySocket", "MemorySocket"]:
        near, far = cls(), cls()
        near.peer, far.peer = far, near
        return near, far

    def send(self, text: str) -> None:
        if self.is_open:
            self.peer._arrived.put_nowait(text)

    def ping(self) -> None:
        self.peer._arrived.put_nowait(WSMsgType.PING)

    def close(self, closing: Closing) -> None:
        self.is_open = False
        for end in (self, self.peer):
            end._arrived.put_nowait(closing)

    def abort(self) -> None:
        self.close(Closing())

    async def pump(self, on_text: OnText, notify: Callable[[], None] = lambda: None) -> None:
        while not isinstance(item := await self._arrived.get(), Closing):
            if item is WSMsgType.PING:
                self.peer._arrived.put_nowait(WSMsgType.PONG)
            elif item is WSMsgType.PONG:
                self.pongs += 1
                notify()
            elif self.is_open and isinstance(item, str):
                on_text(item)
        self.is_open, self.closing = False, item


class WebSocket(Socket):
    """It must have been opened with `autoping=False`."""

    def __init__(self, websocket: web.WebSocketResponse | ClientWebSocketResponse) -> None:
        super().__init__()
        self._websocket = websocket
        self._unsent: asyncio.Queue[str | Closing | None] = asyncio.Queue()
        """None stands for a ping."""
        self._unsent_characters = 0
        self._has_spoken = asyncio.Event()

    def send(self, text: str) -> None:
        self._unsent_characters += len(text)
        if self._unsent_characters > MAX_UNSENT_CHARACTERS:  # The peer has stopped reading.
            self.abort()
        elif self.is_open and not self.is_silent:
            self._unsent.put_nowait(text)

    def ping(self) -> None:
        self._unsent.put_nowait(None)

    def close(self, closing: Closing) -> None:
        self.is_open = False
        self._unsent.put_nowait(closing)

    def abort(self) -> None:
        self.close(Closing())

    async def pump(self, on_text: OnText, notify: Callable[[], None] = lambda: None) -> None:
        writing = asyncio.create_task(self._write())
        try:
            while True:
                message = await self._websocket.receive()
                self._has_spoken.set()
                if self.is_silent and message.type in (WSMsgType.PING, WSMsgType.TEXT):
                    continue
                if message.type is WSMsgType.PING:
                    with contextlib.suppress(ConnectionError):
                        await self._websocket.pong(message.data)
                elif message.type is WSMsgType.PONG:
                    self.pongs += not message.data
                    notify()
                elif message.type not in (WSMsgType.TEXT, WSMsgType.BINARY):
                    if message.type is WSMsgType.CLOSE:
                        self.closing = Closing(message.data or 1000, message.extra or "")
                    break
                elif self.is_open:
                    is_text = message.type is WSMsgType.TEXT
                    on_text(message.data if is_text else f"<a binary frame of {len(message.data)} bytes>")
            if not self.is_open and message.type is WSMsgType.CLOSING:
                await writing  # It is closing the socket, and must get to send the code.
        finally:
            self.is_open = False
            writing.cancel()

    async def _write(self) -> None:
        with contextlib.suppress(ConnectionError):
            while not isinstance(item := await self._unsent.get(), Closing):
                self._unsent_characters -= len(item or "")
                await (self._websocket.ping() if item is None else self._websocket.send_str(item))
            await self._end(item)

    async def _end(self, closing: Closing) -> None:
        code = 1001 if closing.code == ABNORMAL_CLOSURE else closing.code
        await self._websocket.close(code=code, message=closing.reason.encode()[:120])


class AcceptedSocket(WebSocket):
    """The server's end. Frames may be queued on it before the upgrade is answered."""

    def __init__(self, request: web.BaseRequest, is_eager: bool = False) -> None:
        """An eager socket writes its first frame together with the upgrade. Others wait for the client."""
        self.response = web.WebSocketResponse(
            max_msg_size=MAX_FRAME_BYTES, autoping=False, autoclose=False, compress=False
        )
        super().__init__(self.response)
        self._request = request
        self._is_eager = is_eager

    def abort(self) -> None:
        super().abort()
        if self._request.transport:
            self._request.transport.abort()

    async def pump(self, on_text: OnText, notify: Callable[[], None] = lambda: None) -> None:
        first = await self._unsent.get() if self._is_eager else None
        try:
            with _in_one_write(self._request) if self._is_eager else contextlib.nullcontext():
                await self.response.prepare(self._request)
                await (
                    self.response.send_str(first) if isinstance(first, str) else self.response.ping(b"open")
                )
        except (ConnectionError, RuntimeError):  # The client left during the handshake.
            self.is_open = False
            return
        if isinstance(first, Closing):
            self.abort()
        await super().pump(on_text, notify)
        notify()  # Someone may be waiting for the socket to close, too.
        await self.may_end.wait()

    async def _write(self) -> None:
        if not self._is_eager:
            # Some SDKs lose a frame that comes with the upgrade. That should fail one case, not all.
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_UPGRADE_SECONDS):
                    await self._has_spoken.wait()
        await super()._write()

    async def _end(self, closing: Closing) -> None:
        if closing.code != ABNORMAL_CLOSURE:
            await super()._end(closing)
        elif self._request.transport:
            self._request.transport.close()


class _CorkedTransport:
    """Keeps back what is written until it is uncorked. The WebSocket's writer goes on using it afterwards."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._chunks: list[bytes] = []
        self.write: Callable[[bytes], None] = self._chunks.append

    def __getattr__(self, name: str) -> object:
        return getattr(self._transport, name)

    def uncork(self) -> None:
        self.write = self._transport.write
        self.write(b"".join(self._chunks))


@contextlib.contextmanager
def _in_one_write(request: web.BaseRequest) -> Iterator[None]:
    """aiohttp writes the upgrade and each frame separately, which makes a TCP segment of each."""
    if (transport := request.transport) is None:
        raise ConnectionError
    corked = _CorkedTransport(transport)
    request.protocol.transport = cast(asyncio.Transport, corked)
    try:
        yield
    finally:
        if request.transport:
            request.protocol.transport = transport
            corked.uncork()


def is_upgrade(request: web.BaseRequest) -> bool:
    return request.headers.get("Upgrade", "").lower() == "websocket"
