"""Barriers: ways to know that something has not happened, and will not, without sleeping."""

import asyncio

from readproof.engine.devices import Device
from readproof.engine.results import Mismatch
from readproof.engine.scene import Scene

SETTLING_SECONDS = 0.02
"""The engine's only timed wait: for SDKs that dispatch concurrently, where a marker can overtake."""

_QUIET_TURNS = 4


async def servers_idle(scene: Scene) -> None:
    """The servers do no I/O of their own, so they are idle once the loop turns and nothing moves."""
    quiet = 0
    while quiet < _QUIET_TURNS:
        if not await scene.until(scene.world.is_idle):
            raise RuntimeError("the reference did not go idle")
        scene.raise_if_broken()
        frames = len(scene.tap.frames)
        await asyncio.sleep(0)
        quiet = quiet + 1 if frames == len(scene.tap.frames) else 0


async def events_delivered(scene: Scene, device: Device, markers: int = 1) -> None:
    """Return once the application has been given all that was on its way to it."""
    await servers_idle(scene)
    if device.blocked or not scene.world.is_online(device):
        await scene.ping(device)
    else:
        for _ in range(markers):
            await _pass_marker(scene, device)
    if not device.agent.hello.ordered_events:
        await asyncio.sleep(SETTLING_SECONDS * min(max(scene.timeout_scale, 1), 50))
        await scene.ping(device)


async def frames_arrived(scene: Scene, party: str) -> None:
    """Return once the tap has seen all that the party was sent, and all that it sent in answer."""
    if device := scene.devices.get(party):
        await events_delivered(scene, device)
        if not await scene.until(scene.world.flush(device)):
            await scene.ping(device)
            scene.fail(device, "barrier", Mismatch("", "the connection did not answer a ping"))
    await servers_idle(scene)


async def _pass_marker(scene: Scene, device: Device) -> None:
    world = scene.world
    is_lost = world.watch_connection(device)
    token = "none" if is_lost() else world.send_marker(device)
    await scene.until(lambda: token in device.markers or is_lost())
    if token not in device.markers:
        await scene.ping(device)
        problem = f"a valid {world.marker_event} event, sent as a marker, never reached the application"
        detail = "the SDK dropped its connection" if is_lost() else scene.waited(device.name)
        scene.fail(device, "barrier", Mismatch("", problem, detail))
