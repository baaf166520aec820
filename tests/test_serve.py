"""`readproof serve` says how to reach it and trust it, and can keep its root."""

import asyncio
import os
import ssl
from dataclasses import MISSING, fields
from pathlib import Path
from urllib.parse import urlsplit

import aiohttp
import pytest

from readproof.engine.hosting import ServeOptions
from readproof.errors import UsageError
from readproof.pki import Authority
from readproof.profiles.aun.serving import serve


def visit(**flags):
    """Follows what it prints. Returns that, and the AUN root that it serves under a gateway's name."""
    defaults = {each.name: None for each in fields(ServeOptions) if each.default is MISSING}

    async def main():
        async with serve(ServeOptions(**defaults | {"port": 0, "event_delay_ms": 0} | flags)) as facts:
            tls = {}
            if "SSL_CERT_FILE" in facts["environment"]:
                context = ssl.create_default_context(cafile=flags["tls"])
                tls = {"ssl": context, "server_hostname": urlsplit(facts["discovery"]).hostname}
            async with aiohttp.ClientSession() as http, http.get(facts["root certificate"], **tls) as answer:
                return facts, await answer.text()

    return asyncio.run(main())


def test_one_file_is_the_root_of_tls_and_of_aun(tmp_path):
    facts, root = visit(tls=tmp_path / "ca.pem")
    assert root == (tmp_path / "ca.pem").read_text()
    assert str(tmp_path / "ca.pem") in facts["trust"]
    assert facts["hosts file"] == "127.0.0.1 one.test gateway.one.test two.test gateway.two.test"


def test_the_root_outlives_a_start_only_if_it_is_kept(tmp_path):
    _, first = visit(root=tmp_path / "kept")
    assert visit(root=tmp_path / "kept", tls=tmp_path / "ca.pem")[1] == first
    assert (tmp_path / "kept/root.pem").read_text() == first != visit()[1]
    assert os.name == "nt" or (tmp_path / "kept/root.key").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (Path.unlink, "root.key is missing"),
        (lambda key: key.write_text("mine"), "damaged"),
        (lambda key: key.write_text(Authority().root.private_key_pem), "did not write"),
    ],
)
def test_a_root_that_cannot_be_used_is_not_replaced(tmp_path, spoil, cause):
    _, root = visit(root=tmp_path)
    spoil(tmp_path / "root.key")
    with pytest.raises(UsageError, match=cause):
        visit(root=tmp_path)
    assert (tmp_path / "root.pem").read_text() == root
