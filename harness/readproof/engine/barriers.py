"""Barriers: ways to know that something has not happened, and will not, without sleeping."""

import asyncio
from collections.abc import Iterable

from readproof.catalogue.model import SWEPT_TAG
from readproof.engine.context import Absence, CaseContext
from readproof.engine.devices import Device
from readproof.engine.history import MARKER_HANDLER
from readproof.engine.results import Mismatch
from readproof.engine.wording import MARKER_NOTE

SETTLING_SECONDS = 0.02
"""The wait for an SDK in which a marker can overtake an event, or which has no event for markers."""


async def events_delivered(context: CaseContext, device: Device, markers: int = 1) -> None:
    """Return once the application has been given all that was on its way to it."""
    await context.server.settle()
    context.raise_if_broken()
    takes_markers = MARKER_HANDLER in device.handlers
    if device.blocked or not context.proxy.is_online(device.name):
        await context.ping(device)
    elif takes_markers:
        for _ in range(markers):
            await _pass_marker(context, device)
    else:
        await context.until(context.proxy.flush(device.name))
    if not (takes_markers and device.agent.hello.ordered_events):
        await asyncio.sleep(SETTLING_SECONDS * min(max(context.timeout_scale, 1), 50))
        await context.ping(device)


async def frames_arrived(context: CaseContext, party: str) -> None:
    """Return once the tap has seen all that the party was sent, and all that it sent in answer."""
    if device := context.devices.get(party):
        await events_delivered(context, device)
        if not await context.until(context.proxy.flush(party)):
            await context.ping(device)
            context.fail(device, "barrier", Mismatch("", "the connection did not answer a ping"))
    await context.server.settle()


async def connection_regained(context: CaseContext, device: Device) -> None:
    """Wait for an SDK that has hung up by itself, before a step that needs its connection."""
    proxy, name = context.proxy, device.name
    is_expected = device.wants_connection and not (device.is_raw or proxy.is_cut_off(name))
    if not is_expected or proxy.is_online(name) or SWEPT_TAG in context.instance.case.tags:
        return
    frames = (each for each in context.tap.frames[device.connected_at_frame :] if each.party == name)
    if any(each.kind == "other" and (each.direction == "down" or each.view) for each in frames):
        return  # The server or the proxy has ended a connection.
    comes_back = "auto_reconnect" in device.agent.hello.traits
    if not (comes_back and await context.until(lambda: proxy.is_online(name))):
        await context.ping(device)
        context.fail(device, "barrier", Mismatch("", "the SDK dropped its connection, and stayed away"))


async def absences_settled(context: CaseContext, absences: Iterable[Absence]) -> None:
    """Return once what the absences deny can no longer arrive."""
    unproved = [each.since for each in absences if not each.is_proved()]
    await context.server.settle()
    if unproved:
        await context.server.wait_quiet(max(unproved))


async def _pass_marker(context: CaseContext, device: Device) -> None:
    proxy = context.proxy
    is_lost = proxy.watch_connection(device.name)
    token = "none" if is_lost() else proxy.send_marker(device.name)

    def is_excused() -> bool:
        """Whether a handler's own call has ended the connection, or waits for a frame that the case keeps."""
        if not device.handler_calls:
            return False
        frames = context.tap.frames[device.connected_at_frame :]
        is_kept = any(frame.party == device.name and frame.arrived is None for frame in frames)
        return is_lost() or (is_kept and any(is_inside() for is_inside in device.handler_calls))

    await context.until(lambda: token in device.markers or is_lost() or is_excused())
    if token not in device.markers and not is_excused():
        await context.ping(device)
        problem = f"a valid {proxy.marker_event} event, sent as a marker, never reached the application"
        detail = "the SDK dropped its connection" if is_lost() else context.waited(device.name)
        context.fail(device, "barrier", Mismatch("", problem, f"{detail}; {MARKER_NOTE}"))
