"""Opening, connecting, disconnecting and switching a device."""

import math

from readproof.agents.protocol import PROTOCOL_SCHEMA
from readproof.catalogue.model import Step
from readproof.catalogue.vocabulary import vocabulary_of
from readproof.engine.barriers import events_delivered, servers_idle
from readproof.engine.context import Call, CaseContext
from readproof.engine.devices import MARKER_HANDLER, Device
from readproof.engine.profile import CaseError
from readproof.engine.results import Mismatch
from readproof.engine.steps.calls import conclude
from readproof.engine.steps.events import release_handlers
from readproof.files.schema import load_schema
from readproof.values import Json, show


async def open_device(context: CaseContext, device: Device) -> None:
    """Create the SDK's client and subscribe, so that no event from the first connect is missed."""
    profile = context.instance.case.profile
    await _take_identity(
        context, _begin_identity(context, device, "open", is_new_device=True, profile=profile)
    )
    vocabulary = vocabulary_of(profile)
    names = [*vocabulary.events, *(vocabulary.definitions["raw_event"]["enum"] if device.is_raw else ())]
    handlers = {name: name for name in names} | {MARKER_HANDLER: context.world.marker_event}
    calls = {
        handler: context.begin(device, "subscribe", event=name, handler=handler, behaviour="report")
        for handler, name in handlers.items()
    }
    for handler, call in calls.items():
        # An SDK that is being written test-first need not know every event yet.
        if not (await context.reply(call, is_optional=True)).error:
            device.handlers.add(handler)


async def do(context: CaseContext, step: Step) -> None:
    device = context.device(step)
    match step.fields["do"]:
        case "connect":
            await connect(context, device)
        case "disconnect":
            await _let_events_land(context, device)
            await _disconnect(context, device)
        case "drop":
            await _let_events_land(context, device)
            context.world.cut_off(device)
        case "reconnect":
            await _await_reconnect(context, device)
        case "switch":
            await _switch(context, device, step)


async def connect(context: CaseContext, device: Device, discard_before: float = math.inf) -> None:
    if context.world.is_cut_off(device):
        await _disconnect(context, device)  # Also ends the SDK's own attempts to reconnect.
    elif device.wants_connection:
        raise CaseError(f"{device.name} is already connected")
    context.world.discard_stale_catch_ups(device, discard_before)
    caught_up = len(device.unread[context.world.catch_up_event])
    device.connected_at_frame = len(context.tap.frames)
    context.world.expect_connection(device)
    call = context.begin(device, "connect")

    def awaits_held_catch_up() -> bool:
        """An SDK may return from connect only once it has caught up."""
        return context.world.is_online(device) and context.tap.is_holding(device.name)

    await context.until(lambda: call.request.reply or awaits_held_catch_up())
    if not call.request.reply and awaits_held_catch_up():
        await context.ping(device)
    if call.request.reply or not awaits_held_catch_up():
        await conclude(context, call)
    context.world.expect_connection(None)
    if "either" in context.step.fields or (call.request.reply and call.request.reply.error):
        return
    if not await context.until(
        lambda: context.world.is_online(device) or context.tap.is_obstructing(device.name)
    ):
        context.fail(
            device, "connect", Mismatch("", "connect returned, but the server has no session for it")
        )
    device.wants_connection = True
    await _await_catch_up(context, device, caught_up)


async def _await_catch_up(context: CaseContext, device: Device, before: int) -> None:
    """Keep the SDK's catch-up from racing with the next steps.

    Its absence is for the cases about it to report. So an SDK that emits none in some situation is not
    failed here, and not waited for in that situation again.
    """
    name = context.world.catch_up_event
    situation = show([device.connects > 0, device.spec.options])
    device.connects += 1
    if device.is_raw or name not in device.handlers or situation in device.agent.missed_catch_ups:
        return
    if device.blocked or context.tap.is_obstructing(device.name):
        return
    if not await context.until(
        lambda: len(device.unread[name]) > before or not context.world.is_online(device)
    ):
        await context.ping(device)
        device.agent.missed_catch_ups.add(situation)


async def _let_events_land(context: CaseContext, device: Device) -> None:
    """Whether an event that is on its way gets through a disconnect must not be left to chance."""
    if any(
        frame.kind == "event" and frame.party == device.name and frame.name in device.handlers
        for frame in context.tap.frames[device.connected_at_frame :]
    ):
        await events_delivered(context, device)
    else:
        await servers_idle(context)


async def _disconnect(context: CaseContext, device: Device) -> None:
    device.wants_connection = False
    await context.ask(device, "disconnect")
    _end_old_connections(context, device)


def _end_old_connections(context: CaseContext, device: Device) -> None:
    """No requirement says that an SDK closes a socket that it has done with, and some leave it open."""
    context.world.cut_off(device)
    context.world.restore(device)


async def _await_reconnect(context: CaseContext, device: Device) -> None:
    if not context.world.is_cut_off(device):
        raise CaseError(f"{device.name} has not lost its connection")
    context.world.discard_stale_catch_ups(device, math.inf)
    device.connected_at_frame = len(context.tap.frames)
    context.world.restore(device)
    if not await context.until(lambda: context.world.is_online(device)):
        await context.ping(device)
        context.fail(
            device, "reconnect", Mismatch("", "the SDK did not reconnect", context.waited(device.name))
        )
    await _await_catch_up(context, device, 0)


async def _switch(context: CaseContext, device: Device, step: Step) -> None:
    if "user" not in step.fields and not step.fields.get("new_device"):
        raise CaseError("a switch needs a `user` or `new_device: true`")
    await _let_events_land(context, device)
    device.user = step.fields.get("user", device.user)
    device.wants_connection = False
    call = _begin_identity(context, device, "switch", step.fields.get("new_device", False))
    if device.blocked:
        # Some SDKs change identity at once; others close the connection, then wait for running handlers.
        await context.until(lambda: call.request.reply or not context.world.is_online(device))
        await context.ping(device)
        await release_handlers(context, device, device.blocked)
    device.switched_at = await _take_identity(context, call)
    _end_old_connections(context, device)
    await connect(context, device, discard_before=device.switched_at)


def _begin_identity(
    context: CaseContext, device: Device, op: str, is_new_device: bool, **fields: Json
) -> Call:
    opening = context.world.opening(device, is_new_device)
    # Some SDKs keep their device id in their folder, so a new device needs a new folder.
    device.folders += is_new_device
    folder = device.agent.scratch_folder(f"{device.handle}-{device.folders}")
    return context.begin(device, op, folder=folder, **opening, **fields)


async def _take_identity(context: CaseContext, call: Call) -> int:
    """Learn the device id that the SDK chose. Returns the reply's place in the agent's stream."""
    device, result = call.device, await context.result(call)
    for violation in load_schema(PROTOCOL_SCHEMA, "opened").violations(result):
        raise device.agent.fail(f"answered {call.subject} wrongly: {violation.cause}", "reply {device_id}")
    device.device_id = result["device_id"]
    if context.nonce not in device.device_id and "device_id" not in device.spec.options:
        context.label(device.device_id, f"${device.name}.device_id")
    context.saved[device.name] = {**context.world.user(device.user), "device_id": device.device_id}
    return (await context.reply(call)).position
