"""`readproof serve`: a reference server in a process of its own."""

import asyncio
import contextlib
import ipaddress
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml
from cryptography import x509

from readproof.catalogue.cache import shared_digests
from readproof.cli.output import say
from readproof.deployments.model import PROFILE, QUIET_MS
from readproof.deployments.reading import DEFAULT_DOMAINS, domain_name, hook_names
from readproof.engine.hosting import Hosting
from readproof.errors import BrokenError, UsageError
from readproof.faults.library import graft_named
from readproof.files.digests import digest
from readproof.files.writing import replace_file, writing
from readproof.pki import Authority
from readproof.profiles.arkret.profile import make_profile as arkret_profile
from readproof.profiles.aun.standalone import HOST, StandaloneServer, hook_command
from readproof.resources import shown_path
from readproof.runs.environment import write_ca_file

_MANIFEST_HEADING = "# Written by `readproof serve`, and good for as long as that process lives.\n"


@dataclass(frozen=True, kw_only=True)
class ServeOptions:
    port: int
    domains: Sequence[str]
    event_delay_ms: int
    fault: str
    manifest: Path | None
    tls: Path | None
    quiet: bool


def serve(profile: str, options: ServeOptions) -> None:
    graft = graft_named(options.fault) if options.fault else None
    if graft and graft.kind != "references":
        raise UsageError(
            f"{graft.name} is no fault of a server", "`readproof faults -k references` lists those"
        )
    if profile != PROFILE and (options.domains or options.event_delay_ms or options.manifest or options.tls):
        raise UsageError(f"--domain, --event-delay, --manifest and --tls are for the profile {PROFILE} only")
    with graft.applied() if graft else contextlib.nullcontext():
        asyncio.run(_serve(profile, options))


async def _serve(profile: str, options: ServeOptions) -> None:
    lines: asyncio.Queue[str] = asyncio.Queue()
    async with contextlib.AsyncExitStack() as stack:
        try:
            serving = _aun if profile == PROFILE else _arkret
            facts = await stack.enter_async_context(serving(options, lines.put_nowait))
        except OSError as error:
            raise BrokenError(f"cannot listen: {error.strerror}", "choose another --port") from None
        for title, fact in facts.items():
            say(f"{title}: {fact}", "bold")
        while True:
            say(await lines.get())


@contextlib.asynccontextmanager
async def _arkret(options: ServeOptions, show: Callable[[str], None]) -> AsyncIterator[dict[str, str]]:
    profile = arkret_profile()
    try:
        await Hosting(port=options.port).listen(profile.listeners)
        yield await profile.serve_alone((lambda _: None) if options.quiet else show)
    finally:
        await profile.close()


@contextlib.asynccontextmanager
async def _aun(options: ServeOptions, show: Callable[[str], None]) -> AsyncIterator[dict[str, str]]:
    server = StandaloneServer(
        _domains(options.domains), None if options.quiet else show, options.event_delay_ms
    )
    tls = None
    if options.tls:
        authority = Authority()
        write_ca_file("--tls", options.tls, authority.root_pem)
        tls = authority.tls_context(x509.DNSName("localhost"), x509.IPAddress(ipaddress.ip_address(HOST)))
    try:
        gateways = await server.start(options.port, tls)
        origin = next(iter(gateways.values())).replace("ws", "http", 1).removesuffix("/aun")
        facts = {**gateways, "root certificate": f"{origin}/pki/chain"}
        if options.manifest:
            _write_manifest(options.manifest, gateways, await server.take_controls(), options)
            facts["manifest"] = shown_path(options.manifest)
        yield facts
    finally:
        await server.close()


def _domains(given: Sequence[str]) -> list[str]:
    try:
        names = [domain_name(text) for text in given or DEFAULT_DOMAINS]
    except ValueError as error:
        raise UsageError(f"--domain: {error}") from None
    if len(names) > len(DEFAULT_DOMAINS) or len(set(names)) < len(names):
        raise UsageError("--domain takes one name, or two different ones")
    return names


def _write_manifest(path: Path, gateways: dict[str, str], control_port: int, options: ServeOptions) -> None:
    version = digest([shared_digests(), options.fault, options.event_delay_ms])[:16]
    manifest = {
        "format": 1,
        "name": "served",
        "domains": [{"name": name, "gateway": url} for name, url in gateways.items()],
        **({"ca_file": str(options.tls.absolute())} if options.tls else {}),
        "quiet_ms": max(QUIET_MS, 2 * options.event_delay_ms),
        "version": ["{python}", "-I", "-S", "-c", f"print('{version}')"],
        "controls": {name: ["{python}", *hook_command(control_port, name)] for name in hook_names()},
    }
    with writing(path):
        if path.exists() and not path.read_bytes().startswith(_MANIFEST_HEADING.strip().encode()):
            raise UsageError(
                f"--manifest would replace {path}, which readproof did not write", "name a new file"
            )
        path.parent.mkdir(parents=True, exist_ok=True)
    body = yaml.safe_dump(manifest, sort_keys=False, default_flow_style=None, width=10**6)
    replace_file(path, _MANIFEST_HEADING + body)
