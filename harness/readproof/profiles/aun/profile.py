"""The AUN profile: a listener for each domain, which leads to the proxy of the running case."""

import asyncio
from functools import partial

from aiohttp import web

from readproof.engine.context import CaseContext, CaseSetup
from readproof.engine.profile import OpenCase, Profile
from readproof.pki import Authority
from readproof.profiles.aun.external import ExternalServer
from readproof.profiles.aun.gateways import Gateways
from readproof.profiles.aun.in_process import ReferenceServer
from readproof.profiles.aun.lifecycle import AunLifecycle, gateway_url
from readproof.profiles.aun.needs import domain_labels
from readproof.profiles.aun.outages import Outages
from readproof.profiles.aun.overlaps import Overlaps
from readproof.profiles.aun.proxy import AunProxy
from readproof.profiles.aun.routes import with_discovery
from readproof.profiles.aun.server import DEFAULT_DOMAINS, AunServer
from readproof.profiles.aun.steps import AunSteps
from readproof.profiles.aun.users import Users
from readproof.profiles.aun.workload import Workloads
from readproof.wire.listening import Listener
from readproof.wire.sockets import is_upgrade
from readproof.wire.tap import Tap


class AunProfile(Profile):
    def __init__(self, gateways: Gateways | None) -> None:
        self._gateways = gateways
        self._domains = DEFAULT_DOMAINS
        if gateways:
            names = (gateway.domain for gateway in gateways.deployment.gateways)
            self._domains = dict(zip(DEFAULT_DOMAINS, names, strict=False))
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
        server = await self._server_for(setup, tap)
        users = Users(case.users, server, setup.nonce)
        await users.provision()
        await server.settle()
        proxy = AunProxy(server, tap, setup.activity)
        if not case.checks_reference:  # The raw client needs no listener.
            self._proxy = proxy
        context = CaseContext(setup, proxy, server)
        lifecycle = AunLifecycle(context, proxy, users, self._by_domain)
        steps = (
            AunSteps(context, proxy, users),
            Outages(context, proxy, lifecycle),
            Overlaps(context, proxy, lifecycle),
            Workloads(context, proxy, lifecycle),
        )
        return OpenCase(context, lifecycle, steps)

    async def _server_for(self, setup: CaseSetup, tap: Tap) -> AunServer:
        case = setup.instance.case
        domains = {label: name for label, name in self._domains.items() if label in domain_labels(case)}
        if not self._gateways:
            return ReferenceServer(domains, self._authority, tap, setup.activity)
        await asyncio.shield(self._gateways.clock_tick)
        await self._gateways.hooks.prepare(case)
        return ExternalServer(domains, self._gateways, setup.activity, self._gateways.isolation_of(case))

    async def close(self) -> None:
        if self._proxy:
            self._proxy.close()
        await super().close()


def make_profile(gateways: Gateways | None = None) -> AunProfile:
    return AunProfile(gateways)
