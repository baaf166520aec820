"""The python sample as on a busy machine: its logins, requests and handlers all start late."""

import asyncio
import sys
from importlib import import_module
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "agents" / "python"))


def slowed(method, seconds):
    async def call(*args, **kwargs):
        await asyncio.sleep(seconds)
        return await method(*args, **kwargs)

    return call


agent = import_module("agent")
for module, owner, name, seconds in [
    ("aun_client.connection", "Connection", "call", 0.005),
    ("aun_client.events", "Dispatcher", "dispatch", 0.002),
    ("aun_client.session", "Sessions", "_attempt", 0.25),
    ("arkret_client.station", "Station", "call", 0.005),
    ("arkret_client.connection", "Connection", "catch_up", 0.05),
]:
    patched = getattr(import_module(module), owner)
    setattr(patched, name, slowed(getattr(patched, name), seconds))
asyncio.run(agent.main())
