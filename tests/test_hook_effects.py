"""A hook that has no effect is an error, and what a hook leaves in force is undone."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager, nullcontext

import pytest

from in_process import load
from readproof.deployments.model import Deployment, Gateway
from readproof.deployments.reading import DEFAULT_DOMAINS, hook_names
from readproof.engine.server import ServerError
from readproof.faults.library import library
from readproof.profiles.aun.gateways import Gateways
from readproof.profiles.aun.standalone import StandaloneServer

DOMAIN = {"domain": "one.test"}
PARAMS = {
    "next_order": {"order": 5},
    "next_seq": {"device": "phone", "seq": 5},
    "purge": {"message_id": "m"},
    "cursors": {"device": "phone"},
    "expire_tokens": {"user": "alice"},
    "publish": {"event": "message.read_changed", "params": {}},
}
CHECKED = [
    *PARAMS,
    *("restart", "cut_link", "hold_writes", "fail_writes", "fail_events"),
    *("disable_read_state", "inline_payloads", "counters"),
]
UNDOING = {
    "cut_link": "heal_link",
    "hold_writes": "release_writes",
    "fail_writes": "recover_writes",
    **dict.fromkeys(["disable_read_state", "fail_events", "next_order", "counters"], "reset"),
}


class Rig:
    """The reference on loopback. Its hooks run in this process, and those in `idle` do nothing."""

    def __init__(self, monkeypatch):
        self.idle, self.calls = set(), []
        monkeypatch.setattr("readproof.profiles.aun.hooks.run_command", self._run_command)

    async def _run_command(self, deployment, title, command, seconds, params):
        self.calls.append(name := command[1])
        return "{}" if name in self.idle else json.dumps(await self._server._control(name, dict(params)))

    @asynccontextmanager
    async def serving(self):
        self._server = StandaloneServer(DEFAULT_DOMAINS, None, 0)
        self._urls, self._opened = await self._server.start(0, None), []
        try:
            yield
        finally:
            for each in (*self._opened, self._server):
                await each.close()

    def gateways(self, without=(), scale=0.1):
        hooks = {name: (sys.executable, name) for name in hook_names() if name not in without}
        gateways = tuple(Gateway(*each) for each in self._urls.items())
        self._opened.append(Gateways(Deployment(name="kite", gateways=gateways, hooks=hooks), scale))
        return self._opened[-1]

    def run(self, story):
        async def main():
            async with self.serving():
                await story()

        asyncio.run(main())


@pytest.fixture
def rig(monkeypatch, tmp_path):
    monkeypatch.setenv("READPROOF_CACHE", str(tmp_path))
    return Rig(monkeypatch)


def using(*controls):
    steps = [json.dumps({"control": name, "params": PARAMS.get(name, {})}) for name in controls]
    return load(*steps, agent="wire", phase="integration")


async def use(gateways, control):
    await gateways.hooks.prepare(using(control))
    if control == "restart":
        await gateways.hooks.run(control, DOMAIN)


@pytest.mark.parametrize(("control", "idle"), [*((name, name) for name in CHECKED), *UNDOING.items()])
def test_a_hook_that_does_nothing_is_named(rig, control, idle):
    rig.idle = {idle}
    with pytest.raises(ServerError, match=f"its {idle} hook had no effect"):
        rig.run(lambda: use(rig.gateways(), control))


def test_hooks_that_work_are_accepted_and_tried_once(rig):
    async def story():
        gateways = rig.gateways(scale=1)
        for control in CHECKED:
            await use(gateways, control)
        assert set(rig.calls) == set(hook_names()) - {"logs"}
        rig.calls.clear()
        await gateways.hooks.prepare(using(*set(CHECKED) - {"counters"}))
        assert rig.calls == []

    rig.run(story)


def test_a_cut_that_stops_working_is_named(rig):
    async def story():
        await use(gateways := rig.gateways(), "cut_link")
        rig.idle = {"cut_link"}
        await gateways.hooks.run("cut_link", DOMAIN)

    with pytest.raises(ServerError, match="its cut_link hook had no effect"):
        rig.run(story)


@pytest.mark.parametrize(
    ("fault", "control"),
    [
        ("success-comes-before-storage", "hold_writes"),
        ("storage-errors-are-swallowed", "fail_writes"),
        ("old-server-says-internal-error", "disable_read_state"),
        ("failure-abroad-is-remembered", "fail_writes"),
        ("crash-loses-the-positions", "restart"),
    ],
)
def test_a_bug_of_the_server_is_not_taken_for_an_idle_hook(rig, fault, control):
    with library()[fault].applied():
        rig.run(lambda: use(rig.gateways(scale=1), control))
    assert control in rig.calls


def test_without_a_restart_hook_an_early_success_may_be_either(rig):
    rig.idle = {"hold_writes"}
    with pytest.raises(ServerError, match="Or else the server confirms what it has not stored"):
        rig.run(lambda: use(rig.gateways(without=["restart"]), "hold_writes"))


def test_a_link_that_did_not_heal_stops_every_case_until_the_hook_is_mended(rig):
    async def story():
        rig.idle = {"heal_link"}
        for control in ("cut_link", "logs"):
            with pytest.raises(ServerError, match="its heal_link hook had no effect"):
                await use(rig.gateways(), control)
        rig.idle = set()
        assert await rig.gateways(scale=1).undo() == ["cut_link"]
        assert await rig.gateways().undo() == []

    rig.run(story)


@pytest.mark.parametrize("without", [(), ("recover_writes",)])
def test_the_next_run_undoes_what_one_left_or_says_that_it_cannot(rig, without):
    async def story():
        first = rig.gateways()
        for control in ("fail_events", "hold_writes", "fail_writes"):
            await first.hooks.run(control, DOMAIN)
        rig.calls.clear()
        await rig.gateways(without).undo()

    with pytest.raises(ServerError, match="has no recover_writes hook") if without else nullcontext():
        rig.run(story)
    assert rig.calls == ([] if without else ["recover_writes", "release_writes", "reset"])
