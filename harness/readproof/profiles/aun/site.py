"""The listeners and the certificate authority, which all of a worker's AUN cases share."""

from collections.abc import Callable

from aiohttp import ClientSession, TCPConnector

from readproof.activity import ActivitySignal
from readproof.engine.context import CaseContext
from readproof.engine.profile import Hosting, Site
from readproof.pki import Authority
from readproof.profiles.aun.frames import device_and_slot, summary
from readproof.profiles.aun.network import Network
from readproof.profiles.aun.routes import handle
from readproof.profiles.aun.world import DOMAINS, AunWorld
from readproof.wire.echo import EchoTap
from readproof.wire.listening import Listener


class AunSite(Site):
    def __init__(self) -> None:
        self.authority = Authority()
        self.network: Network | None = None
        self.listeners = {name: self._listener(name) for name in DOMAINS.values()}
        self.http = ClientSession(connector=TCPConnector(limit=0))

    def _listener(self, domain: str) -> Listener:
        """It outlives the cases: each request goes to whichever network is current."""
        return Listener([f"gateway.{domain}", domain], lambda request: handle(self.network, domain, request))

    def gateway_url(self, domain: str) -> str:
        return f"{self.listeners[domain].url('ws')}/aun"

    async def set_world(self, context: CaseContext) -> None:
        world = AunWorld(self, context)
        context.world, self.network = world, world.network
        await world.link_up()

    async def serve_alone(self, show_line: Callable[[str], None]) -> dict[str, str]:
        activity = ActivitySignal()
        self.network = Network(self, list(self.listeners), EchoTap(activity, summary, show_line), activity)
        self.network.identify = lambda params: device_and_slot(params)[0]
        self.network.on_crash = lambda error: show_line(f"the reference broke: {error!r}")
        await self.network.dial_link()
        return {name: self.gateway_url(name) for name in self.listeners} | {
            "root certificate": f"{self.listeners[DOMAINS['one']].url('http')}/pki/chain"
        }

    async def close(self) -> None:
        if self.network:
            self.network.close()
        for listener in self.listeners.values():
            await listener.close()
        await self.http.close()


async def start_site(hosting: Hosting) -> AunSite:
    site = AunSite()
    await site.listen(hosting, list(site.listeners.values()))
    return site
