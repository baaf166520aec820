"""The Arkret profile: the Station's listener, which leads to the proxy of the running case."""

from aiohttp import ClientSession, ClientTimeout, TCPConnector, web

from readproof.engine.context import CaseContext, CaseSetup
from readproof.engine.profile import OpenCase, Profile
from readproof.profiles.arkret.accounts import Accounts
from readproof.profiles.arkret.lifecycle import ArkretLifecycle
from readproof.profiles.arkret.proxy import STATION_NAME, ArkretProxy
from readproof.profiles.arkret.raw_client import RawAgent
from readproof.profiles.arkret.reference.policies import INHERITED_POLICY, SCOPE_POLICY
from readproof.profiles.arkret.server import StationServer
from readproof.profiles.arkret.steps import ArkretSteps
from readproof.wire.listening import Listener
from readproof.wire.sockets import MAX_FRAME_BYTES
from readproof.wire.tap import Tap


class ArkretProfile(Profile):
    def __init__(self) -> None:
        self.proxy: ArkretProxy | None = None
        self.listener = Listener([STATION_NAME], self._handle)
        self.listeners = [self.listener]
        self.http = ClientSession(
            connector=TCPConnector(limit=0), timeout=ClientTimeout(), read_bufsize=MAX_FRAME_BYTES
        )

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        return await self.proxy.handle(request) if self.proxy else web.Response(status=503)

    async def open_case(self, setup: CaseSetup) -> OpenCase:
        server, accounts = StationServer(), Accounts(setup.instance.case, setup.nonce)
        self.proxy = proxy = ArkretProxy(server, Tap(setup.activity), setup.activity)
        server.station.policies.kind = _policy_kind(setup)
        if setup.traits and "virtual_clock" not in setup.traits:
            server.station.store.use_real_clock()
        proxy.open_payload = accounts.open_payload
        for name, signer in accounts.signers.items():
            server.station.devices.by_token[signer.access_token] = signer.caller
            proxy.parties[signer.caller] = name
        context = CaseContext(setup, proxy, server)
        context.history.facts = {
            "signed": accounts.signed,
            "policy_kind": server.station.policies.kind,
            "heartbeats_sent": proxy.heartbeats,
            "heartbeats_heard": {},
        }
        raw_agent = RawAgent(setup.activity, self.http, self.listener.local_url("http"))
        lifecycle = ArkretLifecycle(context, raw_agent, proxy, accounts, self.listener.url("http"))
        return OpenCase(context, lifecycle, [ArkretSteps(context, proxy, accounts)])

    async def close(self) -> None:
        if self.proxy:
            self.proxy.close()
        await super().close()
        await self.http.close()


def _policy_kind(setup: CaseSetup) -> str:
    """The revision that the case asks for, or else the earliest that all its agents follow."""
    is_inherited = "inherited_policy" in setup.traits or "scope_policy" not in setup.traits
    is_scoped = "scope_policy" in setup.instance.case.requires or not is_inherited
    return SCOPE_POLICY if is_scoped else INHERITED_POLICY


def make_profile() -> ArkretProfile:
    return ArkretProfile()
