"""The listeners and the certificate authority, which all of a worker's AUN cases share."""

from collections.abc import Callable

from aiohttp import ClientSession, TCPConnector

from readproof.engine.profile import Hosting, Site
from readproof.engine.scene import Scene
from readproof.profiles.aun.frames import device_and_slot, summary
from readproof.profiles.aun.listeners import Listener
from readproof.profiles.aun.network import Network
from readproof.profiles.aun.reference.domain import Domain
from readproof.profiles.aun.reference.pki import Authority
from readproof.profiles.aun.world import DOMAINS, AunWorld
from readproof.pulse import Pulse
from readproof.wire.echo import EchoTap


class AunSite(Site):
    def __init__(self, domain_class: type[Domain]) -> None:
        self.domain_class = domain_class
        self.authority = Authority()
        self.network: Network | None = None
        self.listeners = {name: Listener(name, lambda: self.network) for name in DOMAINS.values()}
        self.http = ClientSession(connector=TCPConnector(limit=0))

    async def set_world(self, scene: Scene) -> None:
        world = AunWorld(self, scene)
        scene.world, self.network = world, world.network
        await world.link_up()

    async def serve_alone(self, show_line: Callable[[str], None]) -> dict[str, str]:
        pulse = Pulse()
        self.network = Network(self, list(self.listeners), EchoTap(pulse, summary, show_line), pulse)
        self.network.identify = lambda params: device_and_slot(params)[0]
        self.network.on_crash = lambda error: show_line(f"the reference broke: {error!r}")
        await self.network.dial_link()
        return {name: listener.url for name, listener in self.listeners.items()} | {
            "root certificate": f"http://{self.listeners[DOMAINS['one']].address}/pki/chain"
        }

    async def close(self) -> None:
        if self.network:
            self.network.close()
        for listener in self.listeners.values():
            await listener.close()
        await self.http.close()


async def start_site(hosting: Hosting, domain_class: type[Domain] = Domain) -> AunSite:
    site = AunSite(domain_class)
    try:
        for index, listener in enumerate(site.listeners.values()):
            await listener.start(hosting.host, hosting.port and hosting.port + index)
    except OSError:
        await site.close()
        raise
    return site
