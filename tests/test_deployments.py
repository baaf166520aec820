"""Reading what `--server` was given, and what a case needs of such a server. Nothing here connects."""

import socket

import pytest

from in_process import load
from readproof.catalogue.loading import built_in_cases
from readproof.deployments.reading import read_deployment
from readproof.errors import UsageError
from readproof.profiles.aun.needs import unmet_need

LOCAL = "ws://127.0.0.1:1/aun"
MANIFEST = f"""name: kite
domains:
  - {{name: Kite.test, gateway: '{LOCAL}'}}

controls:
  RESTART: [x, '{{dir}}']
"""


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    for name in ("socket", "getaddrinfo", "gethostbyname"):
        monkeypatch.setattr(socket, name, lambda *_, **__: pytest.fail("it tried to connect"))


@pytest.mark.parametrize(
    "host", ["gateway.example.test", "192.0.2.1", "0.0.0.0", "[2001:db8::1]", "127.0.0.1.example.test"]
)
def test_a_host_that_is_not_loopback_needs_leave(host, tmp_path):
    (tmp_path / "server.yaml").write_text(MANIFEST.replace("127.0.0.1", host))
    for given in ([LOCAL, f"ws://{host}/aun"], [str(tmp_path)]):
        with pytest.raises(UsageError, match="is not a loopback address"):
            read_deployment(given)
        assert read_deployment(given, allow_remote=True)


@pytest.mark.parametrize("host", ["LOCALHOST", "127.8.9.1", "[::1]"])
def test_loopback_needs_none(host):
    assert [each.domain for each in read_deployment([f"WS://{host}/aun?a=b", LOCAL]).gateways] == [
        "one.test",
        "two.test",
    ]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (["http://127.0.0.1/aun"], "is a ws:// or wss:// URL"),
        (["127.0.0.1:20001"], "neither a URL nor a file"),
        (["ws://me:secret@127.0.0.1/"], "cannot hold a user name"),
        (["ws://127.0.0.1:99999/"], "--server ws://127.0.0.1:99999/"),
        ([f"two.test={LOCAL}", LOCAL], "both gateways are for the domain two.test"),
        ([f"not a domain={LOCAL}"], "is not a domain name"),
        ([LOCAL] * 3, "one or two URLs"),
    ],
)
def test_a_wrong_address_is_explained(given, cause):
    with pytest.raises(UsageError, match=cause):
        read_deployment(given)


def test_a_manifest_reads_the_same_however_it_was_saved(tmp_path):
    path = tmp_path / "server.yaml"
    path.write_bytes(MANIFEST.encode())
    clean = read_deployment([str(path)])
    assert (clean.gateways[0].domain, clean.hooks) == ("kite.test", {"restart": ("x", str(tmp_path))})
    path.write_bytes(MANIFEST.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_deployment([str(tmp_path)]) == clean


def test_a_misspelt_hook_gets_a_suggestion(tmp_path):
    (tmp_path / "server.yaml").write_text(MANIFEST.replace("RESTART", "restrat"))
    with pytest.raises(UsageError, match=r"server\.yaml:6: unknown control") as refusal:
        read_deployment([str(tmp_path)])
    assert "'restart'" in refusal.value.hint


@pytest.mark.parametrize(
    ("step", "need"),
    [
        ("{as: phone, send: {to: alice}}", ""),
        ("{as: phone, send: {to: alice}, order: 5}", "server one.test has no hook for: next_order, reset"),
        ("{control: cut_link}", "server one.test has no hook for: cut_link, heal_link"),
    ],
)
def test_needs_follow_from_the_steps(step, need):
    assert unmet_need(load(step), read_deployment([LOCAL])) == need


def test_most_server_cases_need_only_two_urls():
    deployment = read_deployment([LOCAL, LOCAL])
    cases = [case for case in built_in_cases() if case.profile == "aun" and case.checks_reference]
    assert len({case.base_id for case in cases if not unmet_need(case, deployment)}) >= 90
