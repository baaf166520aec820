"""The reference as a `Server`: in this process, with no socket between it and the proxy."""

import asyncio
from collections.abc import Mapping

from aiohttp import web

from readproof.activity import ActivitySignal
from readproof.pki import Authority, Credential
from readproof.profiles.aun.cluster import Cluster
from readproof.profiles.aun.controls import Controls
from readproof.profiles.aun.reference.rpc import domain_of
from readproof.profiles.aun.reference.store import Account
from readproof.profiles.aun.routes import reference_answer
from readproof.profiles.aun.server import AunServer, Downstream, Upstream
from readproof.values import Json, JsonObject
from readproof.wire.tap import Tap

_RETRY_SECONDS = 0.005
_TURNS_PER_FRAME = 3
"""A frame causes the next within this many turns of the loop: deliver, start a task, resume one."""


class ReferenceServer(AunServer):
    def __init__(
        self, domains: Mapping[str, str], authority: Authority, tap: Tap, activity: ActivitySignal
    ) -> None:
        self.domains = domains
        self._authority = authority
        self._activity = activity
        self._cluster = Cluster(list(domains.values()), authority, tap, self._crashed)
        self._cluster.heal_link()

    def _crashed(self, error: BaseException) -> None:
        self.failure = error
        self._activity.notify()

    async def connect(self, domain: str, client: Downstream) -> Upstream:
        return self._cluster.connect(domain, client)

    async def http(self, domain: str, request: web.BaseRequest) -> web.Response:
        return await reference_answer(self._cluster.domains[domain], request)

    async def provision(self, aid: str) -> Credential:
        credential = self._authority.issue(aid)
        self._cluster.domains[domain_of(aid)].store.accounts[aid] = Account(credential.cert_pem)
        return credential

    async def root_ca_pem(self) -> str:
        return self._authority.root_pem

    async def control(self, name: str, params: JsonObject) -> Json:
        domain = params.get("domain", self.domains["one"])
        arguments = {key: value for key, value in params.items() if key != "domain"}
        return await Controls(self._cluster, domain).apply(name, arguments)

    def clock_tick(self) -> float:
        """The reference counts its orders."""
        return 0

    async def settle(self) -> None:
        """The reference does no I/O and sets no timers, so it has drained once no frame follows the last."""
        quiet = 0
        while quiet < _TURNS_PER_FRAME:
            frames = self._cluster.frames
            await asyncio.sleep(_RETRY_SECONDS if self.retries else 0)
            quiet = quiet + 1 if frames == self._cluster.frames and not self.retries else 0

    async def close(self) -> None:
        self._cluster.close()
