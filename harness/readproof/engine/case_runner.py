"""Playing one case from set-up to clean-up."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext

from readproof.agents.protocol import Agent
from readproof.catalogue.model import WIRE, Step
from readproof.catalogue.templates import UnresolvedError
from readproof.engine.barriers import events_delivered
from readproof.engine.context import CaseContext, CaseFailed
from readproof.engine.devices import Device
from readproof.engine.profile import CaseError
from readproof.engine.results import Mismatch
from readproof.engine.steps import CORE_STEPS, OBSERVING_STEPS
from readproof.engine.steps.events import release_handlers
from readproof.engine.steps.lifecycle import connect, open_device
from readproof.files.schema import show_path
from readproof.values import shorten

StepWatcher = Callable[[Step], AbstractContextManager[object]]
"""Wraps each step, for a report that shows steps."""


def unwatched(_: Step) -> AbstractContextManager[object]:
    return nullcontext()


async def run_case(context: CaseContext, agents: Mapping[str, Agent], watch: StepWatcher) -> None:
    """Run the case, leaving its findings in the context. Raises only if something broke."""
    try:
        await _set_up(context, agents)
        await _run_steps(context, context.instance.case.steps, watch)
        await _check_absences_again(context)
    except CaseFailed:
        pass
    _report_wire_violations(context)
    context.raise_if_broken()


async def clean_up(context: CaseContext) -> None:
    """Close every device, so that the agents are fit for the next case."""
    devices = [device for device in context.devices.values() if not device.agent.failure]
    for device in devices:
        for handler in device.blocked:
            context.begin(device, "release", handler=handler)
    closing = [context.begin(device, "close") for device in devices]
    for call in closing:
        agent = call.device.agent
        while not (call.request.reply or agent.failure):
            if not await context.activity.next(context.step_timeout):
                agent.fail(f"did not answer close for {call.device.name}")
    for device in context.devices.values():
        del device.agent.listeners[device.handle]
    await context.world.close()


async def _set_up(context: CaseContext, agents: Mapping[str, Agent]) -> None:
    case = context.instance.case
    context.saved.update({user: context.world.user(user) for user in case.users})
    for index, (name, spec) in enumerate(case.devices.items()):
        agent = context.instance.agents[name]
        handle = f"{context.nonce}-{index}"
        device = Device(
            name, spec, context.world.raw_agent if agent == WIRE else agents[agent], handle, spec.user
        )
        context.add_device(device)
        await open_device(context, device)
        if spec.connected:
            await connect(context, device)
    _end_step(context)


async def _run_steps(context: CaseContext, steps: Sequence[Step], watch: StepWatcher) -> None:
    functions = {**CORE_STEPS, **context.world.steps}
    for step in steps:
        if step.verb == "repeat":
            for number in range(1, step.fields["repeat"] + 1):
                context.saved["n"] = number
                await _run_steps(context, step.steps, watch)
            continue
        context.step, context.tap.step = step, step.number
        context.actions += step.verb not in OBSERVING_STEPS
        with watch(step):
            try:
                await functions[step.verb](context, step)
            except UnresolvedError as error:
                context.judge(step.fields.get("as", ""), "", Mismatch("", str(error)))
            _end_step(context)


def _end_step(context: CaseContext) -> None:
    context.raise_if_broken()
    if _report_wire_violations(context):
        raise CaseFailed


async def _check_absences_again(context: CaseContext) -> None:
    flushed: set[Device] = set()
    for step, check_again in context.final_checks:
        context.step = step
        if (device := context.device(step)) not in flushed:
            flushed.add(device)
            await release_handlers(context, device, device.blocked)
            await events_delivered(context, device)
        await check_again()


def _report_wire_violations(context: CaseContext) -> bool:
    violations, context.tap.violations = context.tap.violations, []
    for frame in dict.fromkeys(frame for frame, _ in violations[:20]):
        mismatches = [
            Mismatch(show_path(violation.path), violation.cause, shorten(frame.text, 400))
            for source, violation in violations
            if source is frame
        ]
        subject = f"{frame.name} {frame.kind} on the wire".strip()
        is_from_sdk = frame.direction == "up" and frame.party in context.devices
        if not is_from_sdk and not context.instance.case.checks_reference:
            raise CaseError(f"the reference broke the wire schema: {subject}: {mismatches[0].text}")
        context.record("must", frame.party, subject, mismatches)
    return bool(violations)
