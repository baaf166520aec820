"""Running one case from set-up to clean-up."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import zip_longest

from readproof.agents.protocol import Agent
from readproof.catalogue.model import WIRE, Step
from readproof.catalogue.templates import UnresolvedError
from readproof.engine.barriers import absences_settled, events_delivered
from readproof.engine.context import CaseContext, CaseFailed
from readproof.engine.devices import Device
from readproof.engine.history import History, Judge, StepBegan
from readproof.engine.profile import OpenCase
from readproof.engine.results import Mismatch
from readproof.engine.rules_fired import let_rules_fire
from readproof.engine.steps.events import release_handlers
from readproof.engine.steps.settling import ModelBroken, let_history_settle
from readproof.errors import BrokenError, CaseError
from readproof.files.schema import show_path
from readproof.values import shorten

StepWatcher = Callable[[Step], AbstractContextManager[object]]
"""Wraps each step, for a report that shows steps."""


def unwatched(_: Step) -> AbstractContextManager[object]:
    return nullcontext()


async def run_case(case: OpenCase, agents: Mapping[str, Agent], watch: StepWatcher, judge: Judge) -> History:
    """Run the case's steps, and return what happened. Raises only if something broke."""
    context = case.context
    context.judge_of_history = judge
    try:
        await _set_up(case, agents)
        await run_steps(case, context.instance.case.steps, watch)
        await _check_absences_again(context)
        if not context.findings:
            await let_rules_fire(context)
        await let_history_settle(context)
    except UnresolvedError as error:
        raise _authors_mistake(error) from None
    except ModelBroken:
        pass
    except CaseFailed:
        context.history.was_cut_short = True
    except (CaseError, BrokenError):
        if context.server.name and await _is_servers_doing(context):
            context.history.was_cut_short = True
            return context.history_so_far()
        raise
    await context.server.diagnose()
    context.raise_if_broken()
    context.history.was_cut_short |= _report_wire_violations(context)
    return context.history_so_far()


async def _is_servers_doing(context: CaseContext) -> bool:
    """A server that is down, or whose frames are malformed, may be why the case could not go on."""
    await context.server.diagnose()
    if context.server.failure:
        raise context.server.failure
    return _report_servers_violations(context)


def _report_servers_violations(context: CaseContext) -> bool:
    context.tap.violations = [each for each in context.tap.violations if each[0].direction == "down"]
    return _report_wire_violations(context)


async def clean_up(case: OpenCase) -> bool:
    """End the case. False if a device's close never returned."""
    has_closed = await close_sdks(case.context)
    await hang_up(case)
    return has_closed


async def close_sdks(context: CaseContext) -> bool:
    """Close the SDKs' devices, so that their agents are fit for the next case. False if one never did."""
    with_sdk = [device for device in context.devices.values() if not device.is_raw]
    devices = [device for device in with_sdk if not device.agent.failure]
    for device in devices:
        for handler in device.blocked:
            context.begin(device, "release", handler=handler)
    closing = [context.begin(device, "close") for device in devices]
    has_closed = True
    for call in closing:
        agent, deadline = call.device.agent, context.tap.now() + context.step_timeout
        while not (call.request.reply or agent.failure):
            if (seconds := deadline - context.tap.now()) <= 0:
                agent.fail(f"did not answer close for {call.device.name}")
                has_closed = False
            else:
                await context.activity.next(seconds)
    for device in with_sdk:
        del device.agent.listeners[device.handle]
    return has_closed


async def hang_up(case: OpenCase) -> None:
    """End the case's connections, and undo what its hooks did."""
    case.lifecycle.raw_agent.stop()
    case.context.proxy.close()
    await case.context.server.close()


def check_late_frames(context: CaseContext) -> None:
    """Hold what the server has sent since the case ended to the case's absences and to the wire schema."""
    try:
        for absence in (each for each in context.absences if not each.needs_sdk):
            context.step = absence.step
            absence.check_again()
    except CaseFailed:
        context.history.was_cut_short = True
    _report_servers_violations(context)


async def _set_up(case: OpenCase, agents: Mapping[str, Agent]) -> None:
    context, lifecycle = case.context, case.lifecycle
    context.saved.update({user: lifecycle.user(user) for user in context.instance.case.users})
    for index, (name, spec) in enumerate(context.instance.case.devices.items()):
        agent_name = context.instance.agents[name]
        agent = lifecycle.raw_agent if agent_name == WIRE else agents[agent_name]
        device = Device(name, spec, agent, f"{context.nonce}-{index}", spec.user)
        context.add_device(device)
        await lifecycle.open(device)
        if spec.connected:
            await lifecycle.connect(device)
    _end_step(context)


async def run_steps(case: OpenCase, steps: Sequence[Step], watch: StepWatcher) -> None:
    context = case.context
    for step, following in zip_longest(steps, steps[1:]):
        if step.verb == "repeat":
            for number in range(1, step.fields["repeat"] + 1):
                context.saved["n"] = number
                await run_steps(case, step.steps, watch)
                if context.server.name:  # Rounds that never wait would let the cases beside them time out.
                    await asyncio.sleep(0)
            continue
        context.step, context.tap.step = step, step.number
        context.tap.add(StepBegan(step.line, step.verb, step.summary, step.fields))
        is_action = not step.only_looks
        context.actions += is_action
        with watch(step):
            try:
                await case.run_step(step)
            except UnresolvedError as error:
                _blame_for(context, error)
            if is_action and not _should_overlap(context, step, following):
                await context.server.settle()
            _end_step(context)


def _should_overlap(context: CaseContext, step: Step, following: Step | None) -> bool:
    """Pending calls in a row are meant to race in the server, unless the case orders frames with a rule."""
    is_pair = following is not None and "pending" in step.fields and "pending" in following.fields
    return is_pair and not context.tap.rules


def _blame_for(context: CaseContext, error: UnresolvedError) -> None:
    """Whoever made a value answers for its missing field. An unsaved value follows a broken `should`."""
    party = context.returned_by.get(error.name)
    if error.name not in context.saved and context.findings:
        party = context.findings[-1].device
    is_made_here = error.name in context.instance.case.names_saved_by(context.names.saves)
    is_from_reference = party == "" and not (context.server.name or context.instance.case.checks_reference)
    if party is None or is_from_reference or (is_made_here and error.depth > 1):
        raise _authors_mistake(error)
    context.judge(party, "", Mismatch("", str(error), error.hint))


def _authors_mistake(error: UnresolvedError) -> CaseError:
    return CaseError("; ".join(filter(None, [str(error), error.hint])))


def _end_step(context: CaseContext) -> None:
    context.raise_if_broken()
    if _report_wire_violations(context):
        raise CaseFailed


async def _check_absences_again(context: CaseContext) -> None:
    if context.absences:
        can_listen = context.server.listens_undisturbed
        await absences_settled(
            context, (each for each in context.absences if each.needs_sdk or not can_listen)
        )
    flushed: set[Device] = set()
    for absence in context.absences:
        context.step = absence.step
        device = context.devices.get(absence.step.party)
        if device and device not in flushed and absence.step.verb == "no_event":
            flushed.add(device)
            await release_handlers(context, device, device.blocked)
            await events_delivered(context, device)
        absence.check_again()
    if not context.server.listens_undisturbed:
        context.absences.clear()  # Undoing a hook may rightly bring the event.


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
        if not (is_from_sdk or context.server.name or context.instance.case.checks_reference):
            raise CaseError(f"the reference broke the wire schema: {subject}: {mismatches[0].text}")
        culprit = None if is_from_sdk else context.server.name or WIRE
        context.cite([frame])
        context.record("must", frame.party, subject, mismatches, culprit, "sdk" if is_from_sdk else "server")
    return bool(violations)
