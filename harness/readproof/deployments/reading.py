"""From what `--server` was given to a deployment. Nothing here connects to anything."""

import ipaddress
import os
import re
import ssl
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from yarl import URL

from readproof.catalogue.vocabulary import vocabulary_of
from readproof.deployments.model import PROFILE, QUIET_MS, Command, Deployment, Gateway
from readproof.errors import UsageError, suggest
from readproof.files.commands import read_command
from readproof.files.document import Document
from readproof.files.schema import KeyPath, load_schema
from readproof.redaction import hide_random_words, hide_settings, redact
from readproof.resources import shown_path

MANIFEST_NAMES = ("server.yaml", "server.yml")
DEFAULT_DOMAINS = ("one.test", "two.test")
RESET = "reset"
"""The hook that undoes those which have no opposite."""
LINK_CONTROLS = ("forge",)
"""The controls that speak the reference's own federation link, which no other server has."""

_LABEL = r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?"
_DOMAIN = re.compile(rf"{_LABEL}(\.{_LABEL})*")
_RESOLVE = re.compile(r"([^:]+):(?:(\d{1,5}):(?=\[|[^:]*$))?(.+)")
_NAMED_URL = re.compile(r"(?:([^=/:]*)=)?(\w+://.*)", re.DOTALL)


def read_deployment(
    texts: Sequence[str],
    allow_remote: bool = False,
    ca_file: Path | None = None,
    quiet_ms: int | None = None,
    resolve: Sequence[str] = (),
) -> Deployment:
    """The deployment that URLs or a manifest describe. The last three arguments override a manifest."""
    urls = [found for text in texts if (found := _NAMED_URL.fullmatch(text.strip()))]
    if len(urls) == len(texts) <= len(DEFAULT_DOMAINS):
        gateways: list[Gateway] = []
        for found, default in zip(urls, DEFAULT_DOMAINS, strict=False):
            try:
                gateways.append(gateway_of(default if found[1] is None else found[1], found[2], gateways))
            except ValueError as error:
                raise UsageError(redact(f"--server {found[0]}: {error}")) from None
        deployment = Deployment(name=gateways[0].domain, gateways=tuple(gateways))
    elif len(texts) == 1:
        deployment = _read_manifest(_find_manifest(texts[0]))
    else:
        raise UsageError("--server takes one or two URLs, or one server.yaml")
    deployment = replace(
        deployment,
        ca_file=str(ca_file.absolute()) if ca_file else deployment.ca_file,
        quiet_ms=quiet_ms or deployment.quiet_ms,
        addresses=deployment.addresses | _resolved(resolve, deployment.gateways),
    )
    hide_secrets(deployment)
    if deployment.ca_file:
        tls_context(deployment)
    for gateway in deployment.gateways:
        host = deployment.addresses.get(gateway.domain) or URL(gateway.url).host or ""
        if not (allow_remote or _is_loopback(host)):
            raise UsageError(
                f"{host} is not a loopback address, and a run creates accounts and groups there",
                "if that server is yours to test, add --allow-remote, or --resolve for a local one",
            )
    return deployment


def hide_secrets(deployment: Deployment) -> None:
    """Have this process redact the secrets in the server's URLs, its commands and their environment."""
    for words in (*deployment.commands, *([gateway.url] for gateway in deployment.gateways)):
        hide_settings(words, {})
        hide_random_words(words)
    hide_settings((), os.environ)


def tls_context(deployment: Deployment) -> ssl.SSLContext:
    try:
        if not deployment.ca_file:
            return ssl.create_default_context()
        pem = Path(deployment.ca_file).read_text("utf-8-sig").encode("ascii", "ignore").decode()
        return ssl.create_default_context(cadata=pem or "empty")
    except (OSError, ValueError) as error:
        cause = (
            "it holds no PEM certificate" if isinstance(error, ValueError | ssl.SSLError) else error.strerror
        )
        raise UsageError(f"cannot use {shown_path(Path(deployment.ca_file))} as a CA file: {cause}") from None


def domain_name(text: str) -> str:
    if not _DOMAIN.fullmatch(name := text.strip().lower()):
        raise ValueError(f"'{text}' is not a domain name such as one.test")
    return name


def gateway_of(domain: str, text: str, earlier: Sequence[Gateway]) -> Gateway:
    gateway, url = Gateway(domain_name(domain), text.strip()), URL(text.strip())
    if url.scheme not in ("ws", "wss") or not url.host:
        raise ValueError("a gateway is a ws:// or wss:// URL, such as ws://127.0.0.1:20001/aun")
    if url.user or url.password:
        raise ValueError("a gateway's URL cannot hold a user name or a password")
    if any(other.domain == gateway.domain for other in earlier):
        raise ValueError(f"both gateways are for the domain {gateway.domain}")
    return gateway


def _resolved(texts: Sequence[str], gateways: Sequence[Gateway]) -> dict[str, str]:
    """By domain, the addresses that `--resolve` gives."""
    addresses: dict[str, str] = {}
    for text in texts:
        try:
            if not (found := _RESOLVE.fullmatch(text.strip().lower())):
                raise ValueError("expected NAME:ADDRESS, such as gateway.one.test:127.0.0.1")
            name, port, address = found.groups()
            urls = [(gateway, URL(gateway.url)) for gateway in gateways]
            named = [each for each, url in urls if url.raw_host == name and port in (None, str(url.port))]
            if not named:
                raise ValueError("no gateway's URL has this name" + " and port" * bool(port))
            addresses |= {gateway.domain: _address_for(gateway, address) for gateway in named}
        except ValueError as error:
            raise UsageError(f"--resolve {text}: {error}") from None
    return addresses


def _address_for(gateway: Gateway, text: str) -> str:
    # A host that looks like an address is never looked up, so the given one would not be used.
    if re.fullmatch(r"[\d.]+|.*:.*", URL(gateway.url).raw_host or ""):
        raise ValueError("this gateway's URL already has an address")
    return str(ipaddress.ip_address(text.strip(" []")))


def _is_loopback(host: str) -> bool:
    """True for a loopback address or `localhost`. No other name is looked up, since its answer may change."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _find_manifest(text: str) -> Path:
    path = Path(text)
    for candidate in [path / name for name in MANIFEST_NAMES] if path.is_dir() else [path]:
        if candidate.is_file():
            return candidate.resolve()
    if path.is_dir():
        raise UsageError(f"--server {text}: this folder has no {MANIFEST_NAMES[0]}")
    hint = f"give a URL such as ws://127.0.0.1:20001/aun, or the path of a {MANIFEST_NAMES[0]}"
    raise UsageError(f"--server {redact(text)} is neither a URL nor a file", hint)


def _read_manifest(path: Path) -> Deployment:
    document = Document(path)
    written, folder = document.value, path.parent
    try:
        document.validate(load_schema("schemas/server"), written)
    except UsageError as error:  # It quotes the wrong value, which may be a command or a URL.
        raise UsageError(redact(error.cause), error.hint) from None
    places = {"dir": str(folder), "python": sys.executable}

    def command(words: str | list[str], *at: str) -> Command:
        split = read_command(document, words, at)
        return tuple(re.sub(r"\{(dir|python)\}", lambda name: places[name[1]], word) for word in split)

    gateways: list[Gateway] = []
    addresses = {}
    for index, domain in enumerate(written["domains"]):
        try:
            gateways.append(
                gateway_of(domain.get("name", DEFAULT_DOMAINS[index]), domain["gateway"], gateways)
            )
            if "address" in domain:
                addresses[gateways[-1].domain] = _address_for(gateways[-1], domain["address"])
        except ValueError as error:
            raise document.error(("domains", index), redact(str(error))) from None
    hooks: dict[str, Command] = {}
    for name, words in written.get("controls", {}).items():
        at: KeyPath = ("controls", name)
        if name.lower() not in hook_names():
            raise document.error(at, f"unknown control '{name}'", suggest(name, hook_names()))
        if name.lower() in hooks:
            raise document.error(at, f"the control '{name.lower()}' is given twice")
        hooks[name.lower()] = command(words, "controls", name)
    return Deployment(
        name=written["name"],
        gateways=tuple(gateways),
        addresses=addresses,
        ca_file=str(folder / written["ca_file"]) if "ca_file" in written else "",
        quiet_ms=written.get("quiet_ms", QUIET_MS),
        folder=str(folder),
        version=command(written.get("version", []), "version"),
        start=command(written.get("start", []), "start"),
        stop=command(written.get("stop", []), "stop"),
        hooks=hooks,
        known_failures=str(folder / written["known_failures"]) if "known_failures" in written else "",
    )


def hook_names() -> list[str]:
    return [*(name for name in vocabulary_of(PROFILE).controls if name not in LINK_CONTROLS), RESET]
