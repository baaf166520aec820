"""A container's stdio as a channel."""

import asyncio
import contextlib
import io
import tarfile
import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from docker.errors import DockerException
from docker.models.containers import Container
from docker.utils.socket import STDOUT, SocketError, frames_iter

from readproof.agents.channel import MAX_LINE_BYTES, AgentLog, Channel, Launcher
from readproof.containers.engine import client, engine_errors, labels
from readproof.containers.ingress import CA_VARIABLES, authority

MEMORY_LIMIT = "1g"
_CA_FILE = "readproof-ca.pem"


@dataclass(frozen=True)
class ContainerLauncher(Launcher):
    image: str
    run: str
    network: str = "none"
    aliases: Sequence[str] = ()

    async def launch(self, log: AgentLog) -> Channel:
        return _ContainerChannel(*await asyncio.to_thread(self._start), log)

    def _start(self) -> tuple[Container, Any]:
        with engine_errors("start a container"):
            named = {self.network: client().api.create_endpoint_config(aliases=list(self.aliases))}
            container = client().containers.create(
                self.image,
                stdin_open=True,
                init=True,
                labels=labels(self.run),
                environment=dict.fromkeys(CA_VARIABLES, f"/{_CA_FILE}"),
                network=self.network,
                networking_config=named if self.aliases else None,
                dns=["127.0.0.1"],  # Unknown names must not be looked up outside the network.
                dns_opt=["timeout:1", "attempts:1"],
                sysctls={"net.ipv4.ip_unprivileged_port_start": "0"} if self.aliases else {},
                mem_limit=MEMORY_LIMIT,
                cap_drop=["ALL"],
                security_opt=["no-new-privileges"],
                log_config={"type": "none"},  # type: ignore[arg-type]
                use_config_proxy=False,
            )
            container.put_archive("/", _archive(_CA_FILE, authority().root_pem.encode()))
            stream = container.attach_socket(params={"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
            container.start()
        return container, stream


class _ContainerChannel(Channel):
    """The engine's client blocks, so one thread reads and one writes."""

    def __init__(self, container: Container, stream: Any, log: AgentLog) -> None:
        self.reader = asyncio.StreamReader(MAX_LINE_BYTES)
        self._container = container
        self._stream = stream
        self._socket = getattr(stream, "_sock", stream)
        self._socket.settimeout(None)
        self._log = log
        self._writing = ThreadPoolExecutor(1)
        self._is_closed = False
        threading.Thread(target=self._read, args=[asyncio.get_running_loop()], daemon=True).start()

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        async def take(source: int, data: bytes) -> None:
            (self.reader.feed_data if source == STDOUT else self._log.write)(data)

        with contextlib.suppress(OSError, ValueError, SocketError, RuntimeError, CancelledError):
            for source, data in frames_iter(self._stream, tty=False):  # type: ignore[no-untyped-call]
                if self._is_closed:
                    return
                asyncio.run_coroutine_threadsafe(take(source, data), loop).result()
        with contextlib.suppress(RuntimeError):
            loop.call_soon_threadsafe(self.reader.feed_eof)

    def write(self, line: bytes) -> None:
        if not self._is_closed:
            self._writing.submit(self._socket.sendall, line)

    async def ending(self) -> str:
        try:
            code = (await asyncio.to_thread(self._container.wait, timeout=5))["StatusCode"]
            await asyncio.to_thread(self._container.reload)
        except (DockerException, OSError):
            return "lost its container"
        is_starved = self._container.attrs["State"]["OOMKilled"]
        return f"ran out of its {MEMORY_LIMIT} of memory" if is_starved else f"exited with code {code}"

    async def close(self, grace: float) -> None:
        self._is_closed = True
        self._writing.shutdown(wait=False, cancel_futures=True)
        with contextlib.suppress(DockerException, OSError):
            await asyncio.to_thread(self._container.remove, force=True)
        self._socket.close()


def _archive(name: str, content: bytes) -> bytes:
    entry = tarfile.TarInfo(name)
    entry.size = len(content)
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()
