"""`readproof serve` for AUN: the reference's domains, their certificate, and a server.yaml for them."""

import contextlib
import ipaddress
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

import yaml
from cryptography import x509

from readproof.catalogue.cache import shared_digests
from readproof.deployments.model import QUIET_MS
from readproof.deployments.reading import DEFAULT_DOMAINS, domain_name, hook_names
from readproof.engine.hosting import ServeOptions
from readproof.errors import UsageError
from readproof.files.digests import digest
from readproof.files.writing import replace_file, write_ca_file, writing
from readproof.pki import Authority
from readproof.profiles.aun.standalone import HOST, StandaloneServer, hook_command
from readproof.resources import shown_path

_MANIFEST_HEADING = "# Written by `readproof serve`, and good for as long as that process lives.\n"


@contextlib.asynccontextmanager
async def serve(options: ServeOptions) -> AsyncIterator[dict[str, str]]:
    server = StandaloneServer(_domains(options.domains), options.show, options.event_delay_ms)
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
