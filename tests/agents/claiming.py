"""The python sample, claiming every optional feature of AUN while it has none."""

import asyncio
import sys
from importlib import import_module
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "agents" / "python"))
agent, adapter = import_module("agent"), import_module("aun_adapter")
opening, calling = adapter.Adapter.open, adapter.Adapter.call


async def open_plainly(self, request):
    options = {**request["options"], "connection": "long", "heartbeat_ms": 30_000}
    return await opening(self, {**request, "options": options})


async def call_in_plaintext(self, request):
    request["params"].pop("encrypt", None)
    return await calling(self, request)


async def register_nowhere(_, aid, device_id):
    return adapter.Identity(aid, device_id, "no key", "no certificate")


async def stay_away(*_):
    pass


agent.HELLO["features"] = sys.argv[1:]
adapter.Adapter.open, adapter.Adapter.call = open_plainly, call_in_plaintext
adapter.register = register_nowhere
adapter.Client._reconnect_when_lost = stay_away
asyncio.run(agent.main())
