"""Barriers: ways to know that something has not happened, and will not, without sleeping."""

import asyncio

from readproof.engine.context import CaseContext
from readproof.engine.devices import Device
from readproof.engine.results import Mismatch

SETTLING_SECONDS = 0.02
"""The engine's only timed wait: for SDKs that dispatch concurrently, where a marker can overtake."""

_QUIET_TURNS = 4


async def servers_idle(context: CaseContext) -> None:
    """The servers do no I/O of their own, so they are idle once the loop turns and nothing moves."""
    quiet = 0
    while quiet < _QUIET_TURNS:
        if not await context.until(context.world.is_idle):
            raise RuntimeError("the reference did not go idle")
        context.raise_if_broken()
        frames = len(context.tap.frames)
        await asyncio.sleep(0)
        quiet = quiet + 1 if frames == len(context.tap.frames) else 0


async def events_delivered(context: CaseContext, device: Device, markers: int = 1) -> None:
    """Return once the application has been given all that was on its way to it."""
    await servers_idle(context)
    if device.blocked or not context.world.is_online(device):
        await context.ping(device)
    else:
        for _ in range(markers):
            await _pass_marker(context, device)
    if not device.agent.hello.ordered_events:
        await asyncio.sleep(SETTLING_SECONDS * min(max(context.timeout_scale, 1), 50))
        await context.ping(device)


async def frames_arrived(context: CaseContext, party: str) -> None:
    """Return once the tap has seen all that the party was sent, and all that it sent in answer."""
    if device := context.devices.get(party):
        await events_delivered(context, device)
        if not await context.until(context.world.flush(device)):
            await context.ping(device)
            context.fail(device, "barrier", Mismatch("", "the connection did not answer a ping"))
    await servers_idle(context)


async def _pass_marker(context: CaseContext, device: Device) -> None:
    world = context.world
    is_lost = world.watch_connection(device)
    token = "none" if is_lost() else world.send_marker(device)
    await context.until(lambda: token in device.markers or is_lost())
    if token not in device.markers:
        await context.ping(device)
        problem = f"a valid {world.marker_event} event, sent as a marker, never reached the application"
        detail = "the SDK dropped its connection" if is_lost() else context.waited(device.name)
        context.fail(device, "barrier", Mismatch("", problem, detail))
