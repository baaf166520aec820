"""The reference as a server of its own, with no proxy: what `readproof serve` runs."""

import asyncio
import json
import random
import ssl
import traceback
from collections.abc import Callable, Sequence
from functools import partial

from aiohttp import web

from readproof.activity import ActivitySignal
from readproof.deployments.reading import RESET, hook_names
from readproof.engine.server import RefusedError
from readproof.errors import CaseError
from readproof.pki import Authority
from readproof.profiles.aun import control_hook
from readproof.profiles.aun.cluster import Cluster
from readproof.profiles.aun.controls import Controls
from readproof.profiles.aun.frames import Conversation, summary, violations_of
from readproof.profiles.aun.routes import reference_answer, with_discovery
from readproof.system import allow_many_sockets
from readproof.values import Json, JsonObject, to_json
from readproof.wire.echo import EchoTap
from readproof.wire.frames import Direction
from readproof.wire.listening import Listener
from readproof.wire.sockets import AcceptedSocket, Closing, Socket, is_upgrade

HOST = "127.0.0.1"
_MAX_CONTROL_BYTES = 2**22


def hook_command(control_port: int, control: str) -> list[str]:
    """The arguments with which Python applies a control to a `StandaloneServer`."""
    return ["-I", "-S", control_hook.__file__, str(control_port), control]


class StandaloneServer:
    def __init__(
        self,
        domains: Sequence[str],
        show_line: Callable[[str], None] | None,
        delay_ms: int,
        authority: Authority | None = None,
    ) -> None:
        """Each event is late by up to `delay_ms`. With no `show_line`, frames are not shown."""
        self._is_showing = show_line is not None
        self._delay = delay_ms / 1000
        self._authority = authority or Authority()
        self._tap = EchoTap(ActivitySignal(), summary, show_line or (lambda _: None))
        self._listeners = {name: Listener([name], partial(self._handle, name)) for name in domains}
        self._scheme = "ws"
        self._control_port: asyncio.Server | None = None
        self._cluster = self._boot()

    def _boot(self) -> Cluster:
        cluster = Cluster(list(self._listeners), self._authority, self._tap, traceback.print_exception)
        cluster.heal_link()
        return cluster

    async def start(self, port: int, tls: ssl.SSLContext | None) -> dict[str, str]:
        """Returns each domain's gateway."""
        allow_many_sockets()
        self._scheme = "wss" if tls else "ws"
        for index, listener in enumerate(self._listeners.values()):
            await listener.start(HOST, port and port + index, tls)
        return {name: self._gateway(name) for name in self._listeners}

    async def take_controls(self) -> int:
        """Returns the port that `hook_command` is to be given."""
        self._control_port = await asyncio.start_server(self._obey, HOST, 0, limit=_MAX_CONTROL_BYTES)
        return int(self._control_port.sockets[0].getsockname()[1])

    async def close(self) -> None:
        if self._control_port:
            self._control_port.close()
        self._cluster.close()
        for listener in self._listeners.values():
            await listener.close()

    def _gateway(self, domain: str) -> str:
        return f"{self._listeners[domain].local_url(self._scheme)}/aun"

    async def _handle(self, domain: str, request: web.BaseRequest) -> web.StreamResponse:
        if not is_upgrade(request):
            answer = partial(reference_answer, self._cluster.domains[domain], request)
            return await with_discovery(request, self._gateway(domain), answer)
        socket, talk = AcceptedSocket(request), Conversation()

        def show(direction: Direction, text: str) -> None:
            if self._is_showing:
                frame, message = talk.frame("", domain, direction, text)
                self._tap.violations += [(frame, each) for each in violations_of(frame, message)]
                self._tap.record(frame)

        def receive(text: str) -> None:
            show("up", text)
            connection.send(text)

        connection = self._cluster.connect(domain, _Outlet(socket, self._delay, partial(show, "down")))
        try:
            await socket.pump(receive)
        finally:
            connection.abort()
        return socket.response if socket.response.prepared else web.Response(status=400)

    async def _obey(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            name, _, params = (await reader.readline()).decode("utf-8-sig").partition(" ")
            answer = f"ok {to_json(await self._control(name, json.loads(params.strip() or '{}')))}"
        except (RefusedError, CaseError, ValueError, TypeError, LookupError) as error:
            answer = f"error {error}"
        if not writer.is_closing():
            writer.write(answer.encode(errors="replace"))
        writer.close()

    async def _control(self, name: str, params: JsonObject) -> Json:
        if name not in hook_names() or not isinstance(params, dict):
            raise ValueError("expected the name of a control, and its params as a JSON object")
        if name == RESET:
            self._cluster.close()
            self._cluster = self._boot()
            return None
        domain = params.pop("domain", next(iter(self._listeners)))
        return await Controls(self._cluster, domain).apply(name, params)


class _Outlet:
    """A connection's way out. Events are late by a random time, but stay in order."""

    def __init__(self, socket: Socket, delay: float, show: Callable[[str], None]) -> None:
        self._socket = socket
        self._delay = delay
        self._show = show
        self._late: list[str] = []

    def send(self, text: str) -> None:
        if self._delay and str(json.loads(text).get("method")).startswith("event/"):
            self._late.append(text)
            # Each timer lets out the oldest event, so none waits longer than the delay.
            asyncio.get_running_loop().call_later(random.uniform(0, self._delay), self._let_out)
        else:
            self._write(text)

    def close(self, closing: Closing) -> None:
        while self._late:
            self._let_out()
        self._socket.close(closing)

    def _let_out(self) -> None:
        if self._late:
            self._write(self._late.pop(0))

    def _write(self, text: str) -> None:
        self._show(text)
        self._socket.send(text)
