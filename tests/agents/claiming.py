"""The python sample, without one optional feature that it still claims: `python claiming.py FEATURE`."""

import asyncio
import sys
from importlib import import_module
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "agents" / "python"))
agent, adapter = import_module("agent"), import_module("aun_adapter")
opening, calling, answering = adapter.Adapter.open, adapter.Adapter.call, agent.answer


def opening_with(**options):
    return lambda self, request: opening(self, {**request, "options": request["options"] | options})


async def call_in_plaintext(self, request):
    request["params"].pop("encrypt", None)
    return await calling(self, request)


async def register_nowhere(_, aid, device_id):
    return adapter.Identity(aid, device_id, "no key", "no certificate")


async def answer_outside_handlers(devices, request):
    if "inside" not in request:
        await answering(devices, request)


async def stay_away(*_):
    pass


REPLACEMENTS = {
    "auto_reconnect": (adapter.Client, "_reconnect_when_lost", stay_away),
    "encryption": (adapter.Adapter, "call", call_in_plaintext),
    "handler_calls": (agent, "answer", answer_outside_handlers),
    "heartbeat": (adapter.Adapter, "open", opening_with(heartbeat_ms=30_000)),
    "registration": (adapter, "register", register_nowhere),
    "retry_delay": (adapter.Adapter, "open", opening_with(max_retry_ms=64_000)),
    "short_connections": (adapter.Adapter, "open", opening_with(connection="long")),
}

setattr(*REPLACEMENTS[sys.argv[1]])
agent.HELLO["features"] = sorted({*agent.HELLO["features"], sys.argv[1]})
asyncio.run(agent.main())
