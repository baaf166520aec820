"""The Station's listener, which all of a worker's Arkret cases share."""

from collections.abc import Callable

from aiohttp import ClientSession, ClientTimeout, TCPConnector, web

from readproof.activity import ActivitySignal
from readproof.engine.context import CaseContext
from readproof.engine.profile import Hosting, Site
from readproof.profiles.arkret.frames import summary
from readproof.profiles.arkret.gateway import STATION_NAME, Gateway
from readproof.profiles.arkret.keyring import Account, Signer
from readproof.profiles.arkret.reference.formats import timestamp, token
from readproof.profiles.arkret.reference.realms import MESSAGE, Scope
from readproof.profiles.arkret.reference.station import Station
from readproof.profiles.arkret.world import ArkretWorld
from readproof.values import to_json
from readproof.wire.echo import EchoTap
from readproof.wire.listening import Listener
from readproof.wire.sockets import MAX_FRAME_BYTES


class ArkretSite(Site):
    def __init__(self) -> None:
        self.gateway: Gateway | None = None
        self.listener = Listener([STATION_NAME], self._handle)
        self.http = ClientSession(
            connector=TCPConnector(limit=0), timeout=ClientTimeout(), read_bufsize=MAX_FRAME_BYTES
        )

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        return await self.gateway.handle(request) if self.gateway else web.Response(status=503)

    async def set_world(self, context: CaseContext) -> None:
        world = ArkretWorld(self, context)
        context.world, self.gateway = world, world.gateway

    async def serve_alone(self, show_line: Callable[[str], None]) -> dict[str, str]:
        """With two devices of one account, and a Realm that has one message."""
        activity, station, account = ActivitySignal(), Station(), Account("alice")
        self.gateway = Gateway(station, EchoTap(activity, summary, show_line), activity)
        self.gateway.on_crash = lambda error: show_line(f"the reference broke: {error!r}")
        facts = {STATION_NAME: self.listener.url("http")}
        for number, name in enumerate(("phone", "laptop")):
            signer = Signer(account, number)
            station.callers[signer.access_token], self.gateway.parties[signer.caller] = signer.caller, name
            facts[name] = to_json({"device_id": signer.device_id, **signer.identity()})
        ref = {"kind": "realm", "realm_id": token("realm", b"serve")}
        station.realms.scopes[ref["realm_id"]] = Scope(
            ref, True, account.principal_id, {account.principal_id: 0}
        )
        post = {
            "strand_id": token("strand", b"serve"),
            "track_name": "discussion",
            "text": "hello",
            "mentions": [],
        }
        station.realms.commit(signer.event(MESSAGE, ref, post, timestamp(station.now)))
        return facts

    async def close(self) -> None:
        if self.gateway:
            self.gateway.close()
        await self.listener.close()
        await self.http.close()


async def start_site(hosting: Hosting) -> ArkretSite:
    site = ArkretSite()
    await site.listen(hosting, [site.listener])
    return site
