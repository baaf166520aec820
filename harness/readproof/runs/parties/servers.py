"""A user's server over the length of a run: started, checked, described and stopped."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from readproof.deployments.commands import HOOK_SECONDS, START_SECONDS, run_command
from readproof.deployments.fingerprint import commands_digest
from readproof.deployments.model import Deployment, Gateway
from readproof.errors import BrokenError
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
    """A hash of the build and the commands. Empty without a `version`, since the build is then unknown."""

    @property
    def description(self) -> str:
        return f"server {self.name}, with a quiet period of {self.quiet_ms} ms"


@contextmanager
def open_server(
    deployment: Deployment | None, timeout_scale: float, announce: Callable[[str], None]
) -> Iterator[ServerInfo | None]:
    """Start the server, and stop it however the run ends. At both times, undo what is left in force."""
    if deployment is None:
        yield None
        return
    with _followed_by(lambda: _stop(deployment, timeout_scale), announce):
        info = asyncio.run(_start(deployment, timeout_scale, announce))
        with _followed_by(lambda: asyncio.run(_undo(deployment, timeout_scale, announce)), announce):
            yield info


@contextmanager
def _followed_by(clean_up: Callable[[], None], announce: Callable[[str], None]) -> Iterator[None]:
    """Like `finally`, but the first error is the one to end with."""
    try:
        yield
    except BaseException:
        try:
            clean_up()
        except BrokenError as error:
            announce(error.cause)
        raise
    clean_up()


async def _start(deployment: Deployment, scale: float, announce: Callable[[str], None]) -> ServerInfo:
    if deployment.start:
        announce(f"starting server {deployment.name}")
        await run_command(deployment, "start command", deployment.start, START_SECONDS * scale)
    server = server_under_test(deployment, scale)
    try:
        await server.wait_until_up(_COMING_UP_SECONDS * scale if deployment.start else 0)
    finally:
        await server.close()
    await _undo(deployment, scale, announce)
    version = ""
    if deployment.version:
        version = await run_command(deployment, "version command", deployment.version, HOOK_SECONDS * scale)
    urls = [(gateway.domain, gateway.url) for gateway in deployment.gateways]
    settings = [deployment.name, urls, deployment.addresses, deployment.quiet_ms]
    return ServerInfo(
        name=deployment.name,
        gateways=tuple(Gateway(domain, redact(url)) for domain, url in urls),
        quiet_ms=deployment.quiet_ms,
        hooks=tuple(sorted(deployment.hooks)),
        version=shorten(redact(version), 200),
        fingerprint=version and digest([*settings, commands_digest(deployment), version]),
    )


async def _undo(deployment: Deployment, scale: float, announce: Callable[[str], None]) -> None:
    server = server_under_test(deployment, scale)
    try:
        if controls := await server.undo():
            announce(f"undid {', '.join(controls)}, left in force on server {deployment.name}")
    finally:
        await server.close()


def _stop(deployment: Deployment, scale: float) -> None:
    if deployment.stop:
        asyncio.run(run_command(deployment, "stop command", deployment.stop, START_SECONDS * scale))
