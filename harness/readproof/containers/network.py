"""One worker's container network, which has no route out. Relays lead its port 443 to the reference."""

import asyncio
import contextlib
import secrets
from collections.abc import Mapping

from docker.errors import DockerException

from readproof.agents.channel import AgentLog, Channel
from readproof.containers.engine import client, engine_errors, labels
from readproof.containers.images import relay_image
from readproof.containers.ingress import TlsIngress
from readproof.containers.launcher import ContainerLauncher
from readproof.containers.relay.tunnel import HEADER, Tunnel
from readproof.errors import BrokenError


class ContainerNetwork(TlsIngress):
    def __init__(self, run: str) -> None:
        super().__init__("127.0.0.1", 0)
        self._run = run
        self._name = f"readproof-{run}-{secrets.token_hex(3)}"
        self._relays: dict[Channel, asyncio.Task[None]] = {}
        with engine_errors("create a network"):
            self._network = client().networks.create(self._name, internal=True, labels=labels(run))

    def launcher(self, image: str) -> ContainerLauncher:
        return ContainerLauncher(image, self._run, self._name)

    async def publish(self, ports: Mapping[str, int]) -> None:
        await super().publish(ports)
        launcher, log = (
            ContainerLauncher(relay_image(lambda _: None), self._run, self._name, list(ports)),
            AgentLog(),
        )
        relay = await launcher.launch(log)
        try:
            await relay.reader.readexactly(HEADER.size)
        except asyncio.IncompleteReadError:
            raise BrokenError(f"the relay container {await relay.ending()}", output=log.tail()) from None
        receiving = Tunnel(relay.write).receive(
            relay.reader, lambda: asyncio.open_connection(self.host, self.port)
        )
        self._relays[relay] = asyncio.create_task(receiving)

    async def close(self) -> None:
        await super().close()
        for receiving in self._relays.values():
            receiving.cancel()
        await asyncio.gather(*(relay.close(0) for relay in self._relays))
        with contextlib.suppress(DockerException, OSError):
            self._network.remove()
