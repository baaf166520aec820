"""A user's server over the length of a run: started, checked, described and stopped."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from readproof.deployments.commands import HOOK_SECONDS, START_SECONDS, run_command
from readproof.deployments.model import Deployment, Gateway
from readproof.engine.server import ServerError
from readproof.files.digests import digest
from readproof.profiles import server_under_test
from readproof.redaction import redact
from readproof.values import shorten

_COMING_UP_SECONDS = 60.0
"""How long a server may take to answer after its `start` command has returned."""


@dataclass(frozen=True, kw_only=True)
class ServerInfo:
    """What the journal and the reports say of a user's server."""

    name: str
    gateways: tuple[Gateway, ...]
    quiet_ms: int
    hooks: tuple[str, ...] = ()
    version: str = ""
    """The start of what the manifest's `version` printed."""
    fingerprint: str = ""
    """It is empty without a `version`, since the same address may lead to another build."""

    @property
    def description(self) -> str:
        return f"server {self.name}, with a quiet period of {self.quiet_ms} ms"


@contextmanager
def open_server(
    deployment: Deployment | None, timeout_scale: float, announce: Callable[[str], None]
) -> Iterator[ServerInfo | None]:
    if deployment is None:
        yield None
        return
    try:
        yield asyncio.run(_start(deployment, timeout_scale, announce))
    except BaseException:
        try:
            _stop(deployment, timeout_scale)
        except ServerError as error:  # The first error is the one to end with.
            announce(error.cause)
        raise
    _stop(deployment, timeout_scale)


async def _start(deployment: Deployment, scale: float, announce: Callable[[str], None]) -> ServerInfo:
    if deployment.start:
        announce(f"starting server {deployment.name}")
        await run_command(deployment, "start command", deployment.start, START_SECONDS * scale)
    server = server_under_test(deployment, scale)
    try:
        await server.wait_until_up(_COMING_UP_SECONDS * scale if deployment.start else 0)
    finally:
        await server.close()
    version = ""
    if deployment.version:
        version = await run_command(deployment, "version command", deployment.version, HOOK_SECONDS * scale)
    hooks = tuple(sorted(deployment.hooks))
    urls = [(gateway.domain, gateway.url) for gateway in deployment.gateways]
    return ServerInfo(
        name=deployment.name,
        gateways=tuple(Gateway(domain, redact(url)) for domain, url in urls),
        quiet_ms=deployment.quiet_ms,
        hooks=hooks,
        version=shorten(redact(version), 200),
        fingerprint=version and digest([deployment.name, urls, deployment.quiet_ms, hooks, version]),
    )


def _stop(deployment: Deployment, scale: float) -> None:
    if deployment.stop:
        asyncio.run(run_command(deployment, "stop command", deployment.stop, START_SECONDS * scale))
