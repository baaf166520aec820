"""fastaun under `readproof_gateway`, with no adapter: `pip install fastaun`, and run this file with pytest.

The second test fails from fastaun 0.5.21, which misses a message that comes while it fetches a backlog.
"""

import asyncio
import functools
from contextlib import asynccontextmanager

import pytest
from aun_core import AIDStore, AUNClient
from aun_core.keystore.local_token_store import LocalTokenStore


def in_event_loop(test):
    """With pytest-asyncio or anyio, their marker does this."""
    return functools.wraps(test)(lambda **fixtures: asyncio.run(test(**fixtures)))


@pytest.fixture
def fastaun(tmp_path, monkeypatch):
    """Makes a client for an identity. It is told its gateway, so that it looks up no name."""

    @asynccontextmanager
    async def client_of(me):
        monkeypatch.setenv("AUN_NAMESERVICE_URL", me.gateway_url.replace("ws", "http").removesuffix("/aun"))
        (root := tmp_path / "root.pem").write_text(me.root_ca_pem)
        store = AIDStore(tmp_path / me.name, "seed", device_id=me.device_id, root_ca_path=str(root))
        store.import_group_identity(
            me.aid,
            private_key_pem=me.private_key_pem,
            public_key_der_b64=me.public_key_der_b64,
            cert_pem=me.cert_pem,
        )
        metadata = LocalTokenStore(tmp_path / me.name)
        metadata.set_metadata_value(me.aid, "gateway_url", me.gateway_url)
        metadata.close()
        client = AUNClient(store.load(me.aid).data["aid"])
        try:
            await client.connect({})
            yield client
        finally:
            await client.close()
            store.close()

    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "*")
    return client_of


@in_event_loop
async def test_a_sibling_hears_of_a_report_that_is_still_unanswered(readproof_gateway, fastaun):
    gateway = readproof_gateway
    phone, laptop, bob = gateway.identity("alice"), gateway.peer("alice"), gateway.peer("bob")
    async with fastaun(phone) as client:
        position = {"topic_key": "inbox", "last_read_message_id": bob.send(phone)}
        answer = gateway.hold(phone, response="message.read")
        report = asyncio.create_task(client.message.read(position))
        await answer
        assert laptop.event("message.read_changed")["topic_key"] == "inbox"
        answer.release()
        assert (await report)["updated"] == 1


@in_event_loop
async def test_a_message_that_races_the_backlog_arrives(readproof_gateway, fastaun):
    gateway, heard = readproof_gateway, asyncio.Queue()
    phone, bob = gateway.identity("alice"), gateway.peer("bob")
    team = bob.create_group("team", phone)
    async with fastaun(phone) as client:
        await client.disconnect()
        client.on("group.message_created", heard.put_nowait)
        first = bob.send(team)
        backlog = gateway.hold(
            phone, response="group.v2.pull", where={"result": {"messages": {"$length": 1}}}
        )
        await client.connect({})
        await backlog
        second = bob.send(team)
        backlog.release()
        async with asyncio.timeout(5):
            assert [(await heard.get())["message_id"] for _ in range(2)] == [first, second]
