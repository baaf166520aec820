"""Playing one case from set-up to clean-up."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext

from readproof.agents.protocol import Agent
from readproof.catalogue.model import WIRE, Step
from readproof.catalogue.templates import UnresolvedError
from readproof.engine.barriers import events_delivered
from readproof.engine.devices import Device
from readproof.engine.profile import CaseError
from readproof.engine.results import Mismatch
from readproof.engine.scene import CaseFailed, Scene
from readproof.engine.steps import CORE_STEPS, OBSERVING_STEPS
from readproof.engine.steps.events import release_handlers
from readproof.engine.steps.lifecycle import connect, open_device
from readproof.files.schema import show_path
from readproof.values import shorten

StepWatcher = Callable[[Step], AbstractContextManager[object]]
"""Wraps each step, for a report that shows steps."""


def unwatched(_: Step) -> AbstractContextManager[object]:
    return nullcontext()


async def play(scene: Scene, agents: Mapping[str, Agent], watch: StepWatcher) -> None:
    """Run the case, leaving its findings in the scene. Raises only if something broke."""
    try:
        await _set_up(scene, agents)
        await _run_steps(scene, scene.run.case.steps, watch)
        await _check_absences_again(scene)
    except CaseFailed:
        pass
    _report_wire_violations(scene)
    scene.raise_if_broken()


async def clean_up(scene: Scene) -> None:
    """Close every device, so that the agents are fit for the next case."""
    devices = [device for device in scene.devices.values() if not device.agent.failure]
    for device in devices:
        for handler in device.blocked:
            scene.begin(device, "release", handler=handler)
    closing = [scene.begin(device, "close") for device in devices]
    for call in closing:
        agent = call.device.agent
        while not (call.request.reply or agent.failure):
            if not await scene.pulse.next(scene.patience):
                agent.fail(f"did not answer close for {call.device.name}")
    for device in scene.devices.values():
        del device.agent.listeners[device.handle]
    await scene.world.close()


async def _set_up(scene: Scene, agents: Mapping[str, Agent]) -> None:
    case = scene.run.case
    scene.saved.update({user: scene.world.user(user) for user in case.users})
    for index, (name, spec) in enumerate(case.devices.items()):
        agent = scene.run.agents[name]
        handle = f"{scene.nonce}-{index}"
        device = Device(
            name, spec, scene.world.raw_agent if agent == WIRE else agents[agent], handle, spec.user
        )
        scene.add_device(device)
        await open_device(scene, device)
        if spec.connected:
            await connect(scene, device)
    _end_step(scene)


async def _run_steps(scene: Scene, steps: Sequence[Step], watch: StepWatcher) -> None:
    functions = {**CORE_STEPS, **scene.world.steps}
    for step in steps:
        if step.verb == "repeat":
            for number in range(1, step.fields["repeat"] + 1):
                scene.saved["n"] = number
                await _run_steps(scene, step.steps, watch)
            continue
        scene.step, scene.tap.step = step, step.number
        scene.actions += step.verb not in OBSERVING_STEPS
        with watch(step):
            try:
                await functions[step.verb](scene, step)
            except UnresolvedError as error:
                scene.judge(step.fields.get("as", ""), "", Mismatch("", str(error)))
            _end_step(scene)


def _end_step(scene: Scene) -> None:
    scene.raise_if_broken()
    if _report_wire_violations(scene):
        raise CaseFailed


async def _check_absences_again(scene: Scene) -> None:
    flushed: set[Device] = set()
    for step, check_again in scene.final_checks:
        scene.step = step
        if (device := scene.device(step)) not in flushed:
            flushed.add(device)
            await release_handlers(scene, device, device.blocked)
            await events_delivered(scene, device)
        await check_again()


def _report_wire_violations(scene: Scene) -> bool:
    violations, scene.tap.violations = scene.tap.violations, []
    for frame in dict.fromkeys(frame for frame, _ in violations[:20]):
        mismatches = [
            Mismatch(show_path(violation.path), violation.cause, shorten(frame.text, 400))
            for source, violation in violations
            if source is frame
        ]
        subject = f"{frame.name} {frame.kind} on the wire".strip()
        is_from_sdk = frame.direction == "up" and frame.party in scene.devices
        if not is_from_sdk and not scene.run.case.checks_reference:
            raise CaseError(f"the reference broke the wire schema: {subject}: {mismatches[0].text}")
        scene.record("must", frame.party, subject, mismatches)
    return bool(violations)
