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
from readproof.files.writing import write_ca_file, write_own_file, writing
from readproof.pki import Authority, load_root
from readproof.profiles.aun.standalone import HOST, StandaloneServer, hook_command
from readproof.resources import shown_path
from readproof.system import join_command

_ROOT_KEY, _ROOT_CERTIFICATE = "root.key", "root.pem"
_MANIFEST_HEADING = "# Written by `readproof serve`, and good for as long as that process lives.\n"


@contextlib.asynccontextmanager
async def serve(options: ServeOptions) -> AsyncIterator[dict[str, str]]:
    domains = _domains(options.domains)
    authority = _kept_authority(options.root) if options.root else Authority()
    server = StandaloneServer(domains, options.show, options.event_delay_ms, authority)
    tls = None
    if options.tls:
        write_ca_file("--tls", options.tls, authority.root_pem)
        names = map(x509.DNSName, ["localhost", *domains, *(f"*.{name}" for name in domains)])
        tls = authority.tls_context(*names, x509.IPAddress(ipaddress.ip_address(HOST)))
    try:
        gateways = await server.start(options.port, tls)
        facts = gateways | _instructions(gateways, options)
        if options.manifest:
            _write_manifest(options.manifest, gateways, await server.take_controls(), options)
            facts["manifest"] = shown_path(options.manifest)
        yield facts
    finally:
        await server.close()


def _instructions(gateways: dict[str, str], options: ServeOptions) -> dict[str, str]:
    """What an unmodified SDK needs in order to find the server and to trust it."""
    domain, first = next(iter(gateways.items()))
    origin = first.replace("ws", "http", 1).removesuffix("/aun")
    file = options.root / _ROOT_CERTIFICATE if options.root else options.tls
    life = "" if options.root else "; it is new at each start, unless you add --root DIR"
    facts = {
        "root certificate": f"{origin}/pki/chain",
        "trust": f"give the SDK {file.absolute() if file else 'that certificate'} as its AUN root{life}",
    }
    variables = [f"AUN_NAMESERVICE_URL={origin}"]
    if options.tls:
        variables.append(f"SSL_CERT_FILE={options.tls.absolute()}")
        port = origin.rpartition(":")[2]
        advice = "" if port == "443" else "; most SDKs ask only port 443, so add --port 443"
        facts["discovery"] = f"https://gateway.{domain}:{port}/.well-known/aun-gateway{advice}"
        facts["hosts file"] = " ".join([HOST, *(f"{name} gateway.{name}" for name in gateways)])
    else:
        facts["discovery"] = (
            "give the SDK its gateway's URL, or add --tls FILE --port 443 so that it finds it"
        )
    return facts | {"environment": join_command(variables)}


def _kept_authority(folder: Path) -> Authority:
    key, certificate = folder / _ROOT_KEY, folder / _ROOT_CERTIFICATE
    with writing(folder):
        if key.exists() or certificate.exists():
            try:
                return Authority(load_root(key.read_bytes(), certificate.read_bytes()))
            except (ValueError, FileNotFoundError) as error:
                cause = error if isinstance(error, ValueError) else f"{error.filename} is missing"
                raise UsageError(
                    f"the root in {folder} cannot be used: {cause}", "name a new folder"
                ) from None
        authority = Authority()
        folder.mkdir(parents=True, exist_ok=True)
        key.touch(0o600, exist_ok=False)
        key.write_text(authority.root.private_key_pem)
        certificate.write_text(authority.root_pem)
    return authority


def _domains(given: Sequence[str]) -> list[str]:
    try:
        names = [domain_name(text) for text in given or DEFAULT_DOMAINS]
    except ValueError as error:
        raise UsageError(f"--domain: {error}") from None
    if len(names) > len(DEFAULT_DOMAINS) or len(set(names)) < len(names):
        raise UsageError("--domain takes one name, or two different ones")
    return names


def _write_manifest(path: Path, gateways: dict[str, str], control_port: int, options: ServeOptions) -> None:
    version = digest([shared_digests(), options.grafts, options.event_delay_ms])[:16]
    manifest = {
        "format": 1,
        "name": "served",
        "domains": [{"name": name, "gateway": url} for name, url in gateways.items()],
        **({"ca_file": str(options.tls.absolute())} if options.tls else {}),
        "quiet_ms": max(QUIET_MS, 2 * options.event_delay_ms),
        "version": ["{python}", "-I", "-S", "-c", f"print('{version}')"],
        "controls": {name: ["{python}", *hook_command(control_port, name)] for name in hook_names()},
    }
    body = yaml.safe_dump(manifest, sort_keys=False, default_flow_style=None, width=10**6)
    heading = _MANIFEST_HEADING.strip().encode()
    write_own_file("--manifest", path, _MANIFEST_HEADING + body, lambda content: content.startswith(heading))
