"""The AUN profile: a listener for each domain, which leads to the proxy of the running case."""

from collections.abc import Callable
from functools import partial

from aiohttp import web

from readproof.activity import ActivitySignal
from readproof.engine.context import CaseContext, CaseSetup
from readproof.engine.profile import OpenCase, Profile
from readproof.pki import Authority
from readproof.profiles.aun.frames import summary
from readproof.profiles.aun.in_process import ReferenceServer
from readproof.profiles.aun.lifecycle import AunLifecycle, gateway_url
from readproof.profiles.aun.proxy import AunProxy
from readproof.profiles.aun.routes import with_discovery
from readproof.profiles.aun.server import DEFAULT_DOMAINS
from readproof.profiles.aun.steps import AunSteps
from readproof.profiles.aun.users import Users
from readproof.wire.echo import EchoTap
from readproof.wire.listening import Listener
from readproof.wire.sockets import is_upgrade
from readproof.wire.tap import Tap


class AunProfile(Profile):
    def __init__(self) -> None:
        self._domains = DEFAULT_DOMAINS
        self._authority = Authority()
        self._proxy: AunProxy | None = None
        self._by_domain = {
            name: Listener([f"gateway.{name}", name], partial(self._handle, name))
            for name in self._domains.values()
        }
        self.listeners = list(self._by_domain.values())

    async def _handle(self, domain: str, request: web.BaseRequest) -> web.StreamResponse:
        if not (proxy := self._proxy) or domain not in proxy.server.domains.values():
            return web.Response(status=503)
        if is_upgrade(request):
            return await proxy.accept(domain, request)
        url = gateway_url(self._by_domain[domain])
        return await with_discovery(request, url, lambda: proxy.server.http(domain, request))

    async def open_case(self, setup: CaseSetup) -> OpenCase:
        case, tap = setup.instance.case, Tap(setup.activity)
        labels = {"one", *(options.get("domain", "one") for options in case.users.values())}
        domains = {label: name for label, name in self._domains.items() if label in labels}
        server = ReferenceServer(domains, self._authority, tap, setup.activity)
        users = Users(case.users, server, setup.nonce)
        await users.provision()
        await server.settle()
        self._proxy = proxy = AunProxy(server, tap, setup.activity)
        context = CaseContext(setup, proxy, server)
        lifecycle = AunLifecycle(context, proxy, users, self._by_domain)
        return OpenCase(context, lifecycle, AunSteps(context, proxy, users).runners())

    async def serve_alone(self, show_line: Callable[[str], None]) -> dict[str, str]:
        activity = ActivitySignal()
        tap = EchoTap(activity, summary, show_line)
        self._proxy = AunProxy(ReferenceServer(self._domains, self._authority, tap, activity), tap, activity)
        return {name: gateway_url(listener) for name, listener in self._by_domain.items()} | {
            "root certificate": f"{self.listeners[0].url('http')}/pki/chain"
        }

    async def close(self) -> None:
        if self._proxy:
            self._proxy.close()
        await super().close()


def make_profile() -> AunProfile:
    return AunProfile()
