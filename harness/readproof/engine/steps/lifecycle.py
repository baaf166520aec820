"""Opening, connecting, disconnecting and switching a device."""

import math

from readproof.agents.protocol import PROTOCOL_SCHEMA
from readproof.catalogue.model import Step
from readproof.catalogue.vocabulary import vocabulary_of
from readproof.engine.barriers import events_delivered, servers_idle
from readproof.engine.devices import MARKER_HANDLER, Device
from readproof.engine.profile import CaseError
from readproof.engine.results import Mismatch
from readproof.engine.scene import Call, Scene
from readproof.engine.steps.calls import conclude
from readproof.engine.steps.events import release_handlers
from readproof.files.schema import load_schema
from readproof.values import Json, show


async def open_device(scene: Scene, device: Device) -> None:
    """Create the SDK's client and subscribe, so that no event from the first connect is missed."""
    profile = scene.run.case.profile
    await _take_identity(scene, _begin_identity(scene, device, "open", is_new_device=True, profile=profile))
    vocabulary = vocabulary_of(profile)
    names = [*vocabulary.events, *(vocabulary.definitions["raw_event"]["enum"] if device.is_raw else ())]
    handlers = {name: name for name in names} | {MARKER_HANDLER: scene.world.marker_event}
    calls = {
        handler: scene.begin(device, "subscribe", event=name, handler=handler, behaviour="report")
        for handler, name in handlers.items()
    }
    for handler, call in calls.items():
        # An SDK that is being written test-first need not know every event yet.
        if not (await scene.reply(call, is_optional=True)).error:
            device.handlers.add(handler)


async def do(scene: Scene, step: Step) -> None:
    device = scene.device(step)
    match step.fields["do"]:
        case "connect":
            await connect(scene, device)
        case "disconnect":
            await _let_events_land(scene, device)
            await _disconnect(scene, device)
        case "drop":
            await _let_events_land(scene, device)
            scene.world.cut_off(device)
        case "reconnect":
            await _await_reconnect(scene, device)
        case "switch":
            await _switch(scene, device, step)


async def connect(scene: Scene, device: Device, discard_before: float = math.inf) -> None:
    if scene.world.is_cut_off(device):
        await _disconnect(scene, device)  # Also ends the SDK's own attempts to reconnect.
    elif device.wants_connection:
        raise CaseError(f"{device.name} is already connected")
    scene.world.discard_stale_catch_ups(device, discard_before)
    caught_up = len(device.unread[scene.world.catch_up_event])
    device.connected_at_frame = len(scene.tap.frames)
    scene.world.expect_connection(device)
    call = scene.begin(device, "connect")

    def awaits_held_catch_up() -> bool:
        """An SDK may return from connect only once it has caught up."""
        return scene.world.is_online(device) and scene.tap.is_holding(device.name)

    await scene.until(lambda: call.request.reply or awaits_held_catch_up())
    if not call.request.reply and awaits_held_catch_up():
        await scene.ping(device)
    if call.request.reply or not awaits_held_catch_up():
        await conclude(scene, call)
    scene.world.expect_connection(None)
    if "either" in scene.step.fields or (call.request.reply and call.request.reply.error):
        return
    if not await scene.until(lambda: scene.world.is_online(device) or scene.tap.is_obstructing(device.name)):
        scene.fail(device, "connect", Mismatch("", "connect returned, but the server has no session for it"))
    device.wants_connection = True
    await _await_catch_up(scene, device, caught_up)


async def _await_catch_up(scene: Scene, device: Device, before: int) -> None:
    """Keep the SDK's catch-up from racing with the next steps.

    Its absence is for the cases about it to report. So an SDK that emits none in some situation is not
    failed here, and not waited for in that situation again.
    """
    name = scene.world.catch_up_event
    situation = show([device.connects > 0, device.spec.options])
    device.connects += 1
    if device.is_raw or name not in device.handlers or situation in device.agent.missed_catch_ups:
        return
    if device.blocked or scene.tap.is_obstructing(device.name):
        return
    if not await scene.until(lambda: len(device.unread[name]) > before or not scene.world.is_online(device)):
        await scene.ping(device)
        device.agent.missed_catch_ups.add(situation)


async def _let_events_land(scene: Scene, device: Device) -> None:
    """Whether an event that is on its way gets through a disconnect must not be left to chance."""
    if any(
        frame.kind == "event" and frame.party == device.name and frame.name in device.handlers
        for frame in scene.tap.frames[device.connected_at_frame :]
    ):
        await events_delivered(scene, device)
    else:
        await servers_idle(scene)


async def _disconnect(scene: Scene, device: Device) -> None:
    device.wants_connection = False
    await scene.ask(device, "disconnect")
    _end_old_connections(scene, device)


def _end_old_connections(scene: Scene, device: Device) -> None:
    """No requirement says that an SDK closes a socket that it has done with, and some leave it open."""
    scene.world.cut_off(device)
    scene.world.restore(device)


async def _await_reconnect(scene: Scene, device: Device) -> None:
    if not scene.world.is_cut_off(device):
        raise CaseError(f"{device.name} has not lost its connection")
    scene.world.discard_stale_catch_ups(device, math.inf)
    device.connected_at_frame = len(scene.tap.frames)
    scene.world.restore(device)
    if not await scene.until(lambda: scene.world.is_online(device)):
        await scene.ping(device)
        scene.fail(device, "reconnect", Mismatch("", "the SDK did not reconnect", scene.waited(device.name)))
    await _await_catch_up(scene, device, 0)


async def _switch(scene: Scene, device: Device, step: Step) -> None:
    if "user" not in step.fields and not step.fields.get("new_device"):
        raise CaseError("a switch needs a `user` or `new_device: true`")
    await _let_events_land(scene, device)
    device.user = step.fields.get("user", device.user)
    device.wants_connection = False
    call = _begin_identity(scene, device, "switch", step.fields.get("new_device", False))
    if device.blocked:
        # Some SDKs change identity at once; others close the connection, then wait for running handlers.
        await scene.until(lambda: call.request.reply or not scene.world.is_online(device))
        await scene.ping(device)
        await release_handlers(scene, device, device.blocked)
    device.switched_at = await _take_identity(scene, call)
    _end_old_connections(scene, device)
    await connect(scene, device, discard_before=device.switched_at)


def _begin_identity(scene: Scene, device: Device, op: str, is_new_device: bool, **fields: Json) -> Call:
    opening = scene.world.opening(device, is_new_device)
    # Some SDKs keep their device id in their folder, so a new device needs a new folder.
    device.folders += is_new_device
    folder = device.agent.scratch_folder(f"{device.handle}-{device.folders}")
    return scene.begin(device, op, folder=folder, **opening, **fields)


async def _take_identity(scene: Scene, call: Call) -> int:
    """Learn the device id that the SDK chose. Returns the reply's place in the agent's stream."""
    device, result = call.device, await scene.result(call)
    for violation in load_schema(PROTOCOL_SCHEMA, "opened").violations(result):
        raise device.agent.fail(f"answered {call.subject} wrongly: {violation.cause}", "reply {device_id}")
    device.device_id = result["device_id"]
    if scene.nonce not in device.device_id and "device_id" not in device.spec.options:
        scene.label(device.device_id, f"${device.name}.device_id")
    scene.saved[device.name] = {**scene.world.user(device.user), "device_id": device.device_id}
    return (await scene.reply(call)).position
