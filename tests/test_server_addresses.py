"""Reaching a server whose certificate names its gateway, or which allows only auth.* before login."""

import asyncio
import json
import socket

import pytest
from cryptography import x509
from yarl import URL

from readproof.deployments.reading import read_deployment
from readproof.engine.server import ServerError
from readproof.errors import UsageError
from readproof.pki import Authority
from readproof.profiles.aun.gateways import Gateways
from readproof.profiles.aun.reference.domain import Domain
from readproof.profiles.aun.standalone import StandaloneServer
from support import write

NAME = "gateway.one.test"
NAMED = f"wss://{NAME}:1/aun"


@pytest.fixture(autouse=True)
def no_look_ups(monkeypatch):
    real = socket.getaddrinfo

    def look_up(host, *args, **options):
        assert host == "127.0.0.1"
        return real(host, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)


def reach(folder, host, resolve=()):
    async def main():
        server, authority = StandaloneServer(["one.test"], None, 0), Authority()
        urls = await server.start(0, authority.tls_context(x509.DNSName(NAME)))
        url, ca_file = URL(urls["one.test"]).with_host(host), write(folder / "ca.pem", authority.root_pem)
        gateways = Gateways(read_deployment([str(url)], ca_file=ca_file, resolve=resolve), 1)
        try:
            await gateways.probe()
            return await gateways.root_ca_pem()
        finally:
            await gateways.close()
            await server.close()

    return asyncio.run(main())


def test_a_name_is_reached_at_its_given_address(tmp_path):
    assert "CERTIFICATE" in reach(tmp_path, NAME, [f"{NAME}:127.0.0.1"])


def test_a_certificate_for_another_name_points_to_resolve(tmp_path):
    with pytest.raises(ServerError, match="has a bad certificate") as refusal:
        reach(tmp_path, "127.0.0.1")
    assert "--resolve" in refusal.value.hint


def test_only_auth_is_called_before_login(tmp_path, monkeypatch):
    real, methods = Domain.dispatch, []

    def dispatch(self, connection, method, params):
        methods.append(method)
        return real(self, connection, method, params)

    monkeypatch.setattr(Domain, "dispatch", dispatch)
    reach(tmp_path, NAME, [f"{NAME}:127.0.0.1"])
    assert {method.partition(".")[0] for method in methods} == {"auth"}


@pytest.mark.parametrize("given", [f"{NAME}:::1", f"{NAME}:1:[::1]", f" {NAME.upper()}:[::1]"])
def test_an_address_may_be_given_as_to_curl(given):
    assert read_deployment([NAMED], resolve=[given]).addresses == {"one.test": "::1"}


@pytest.mark.parametrize(
    ("url", "given", "cause"),
    [
        ("ws://localhost:1/", "localhost:192.0.2.1", "192.0.2.1 is not a loopback address"),
        ("ws://192.0.2.1:1/", "192.0.2.1:127.0.0.1", "already has an address"),
        (NAMED, f"{NAME}:2:127.0.0.1", "no gateway's URL has this name and port"),
        (NAMED, f"{NAME}:elsewhere.test", "IPv4 or IPv6 address"),
        (NAMED, NAME, "expected NAME:ADDRESS"),
    ],
)
def test_a_wrong_or_remote_address_is_refused(url, given, cause):
    with pytest.raises(UsageError, match=cause):
        read_deployment([url], resolve=[given])


def test_a_manifest_gives_an_address_too(tmp_path):
    manifest = {"name": "kite", "domains": [{"gateway": NAMED, "address": "127.0.0.1"}]}
    path = write(tmp_path / "server.yaml", json.dumps(manifest))
    assert read_deployment([str(path)]).addresses == {"one.test": "127.0.0.1"}
    with pytest.raises(UsageError, match="not a loopback address"):
        read_deployment([str(path)], resolve=[f"{NAME}:192.0.2.1"])
