"""Calls to an SDK, and controls of the server."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated

from msgspec import field

from readproof.catalogue.model import SWEPT_TAG
from readproof.catalogue.templates import referred_names
from readproof.engine.context import Call, CaseContext, CaseFailed, unexpected_refusal
from readproof.engine.devices import Device
from readproof.engine.refusals import raise_if_lacking, why_no_refusal
from readproof.engine.results import Mismatch
from readproof.engine.server import RefusedError
from readproof.engine.steps.keys import Holds, Method, Object, Template, Value
from readproof.engine.steps.records import Observation, Outcome, observe, runner
from readproof.errors import CaseError
from readproof.files.schema import show_path
from readproof.values import ABSENT, Json, JsonObject, show


class CallStep(Outcome, frozen=True, kw_only=True):
    method: Method = field(name="call")
    params: Value = field(default_factory=dict)
    parity: bool = False
    warns_if: Object = None


class AwaitStep(Outcome, frozen=True, kw_only=True):
    without = ("as", "pending")
    name: Annotated[str, Holds(uses="pending call")] = field(name="await")


class ControlStep(Outcome, frozen=True, kw_only=True):
    without = ("as", "pending", "either")
    name: str = field(name="control")
    params: Object = field(default_factory=dict)


class CheckStep(Observation, frozen=True, kw_only=True):
    without = ("save",)
    value: Template = field(name="check")
    expect: Template


@runner(call=CallStep)
async def call(context: CaseContext, step: CallStep) -> None:
    device, method = context.devices[step.party], context.value(step.method)
    params = params_of(context, step.params)
    if step.refused is not None or step.either or context.names.faults_in(method, params):
        context.tap.unchecked.add(device.name)
    await follow(context, begin_call(context, device, method, params), step)
    context.tap.unchecked.discard(device.name)


def begin_call(context: CaseContext, device: Device, method: str, params: JsonObject) -> Call:
    return context.begin(device, "call", method, method=method, params=params)


def params_of(context: CaseContext, template: Template) -> JsonObject:
    params = context.value(template)
    if not isinstance(params, dict):
        raise CaseError(f"params must be an object, not {show(params)}")
    return params


async def follow(context: CaseContext, begun: Call, step: Outcome) -> None:
    """See a call through as the step asks: judge its outcome, or leave it in flight."""
    if not step.pending:
        await conclude(context, begun, step)
        return
    context.calls[step.pending] = partial(conclude, context, begun)
    # Later steps count on the request having left the SDK.
    requests = context.tap.by_channel[begun.device.name, "request", begun.subject]
    before = len(requests)
    device = begun.device

    def has_left() -> object:
        return begun.is_raw or len(requests) > before or begun.request.reply

    if not context.tap.is_holding(device.name):
        device.queues_calls = False
        await context.until(has_left)
    elif not device.queues_calls:
        device.queues_calls = not await context.briefly_until(device, has_left)


@runner(**{"await": AwaitStep})
async def await_call(context: CaseContext, step: AwaitStep) -> None:
    await context.calls[step.name](step)


async def conclude(context: CaseContext, begun: Call, step: Outcome) -> None:
    is_optional = begun.op == "call" and begun.subject not in context.names.calls
    reply = await context.reply(begun, is_optional and context.instance.case.is_built_in)
    device, error = begun.device, reply.error
    if error and is_optional:
        raise_if_lacking(context, begun, error)
    device.overlooked_error = (
        f"its {begun.subject} had failed: {error['message']}" if error and step.either else ""
    )
    if error and step.refused is None and not step.either:
        _check_params(context, begun)
        # Shrinking must not keep a failure by taking away the connect that the call needs.
        is_offline = SWEPT_TAG in context.instance.case.tags and not (
            begun.was_online or device.wants_connection
        )
        if is_offline and context.names.is_for_the_server(begun.subject, begun.params):
            raise CaseError(f"{begun.subject} is to succeed, but {device.name} is not connected")
    _judge_outcome(context, step, device.name, begun.subject, reply.result, error, begun.is_raw)
    if error and step.refused is not None and (mismatch := await why_no_refusal(context, begun, error)):
        context.judge(device.name, begun.subject, mismatch)


def _check_params(context: CaseContext, begun: Call) -> None:
    """Raise an error of the case if a call that was to succeed had malformed params."""
    if begun.is_raw or begun.device.is_raw:
        return
    sources = referred_names(context.step.fields.get("params")) & context.returned_by.keys()
    if sources - context.instance.case.names_saved_by(context.names.saves):
        return
    for fault in context.names.faults_in(begun.subject, begun.params):
        where = show_path(("params", *fault.path))
        raise CaseError(
            f"{begun.subject} is to succeed, but its params are malformed: {where}: {fault.cause}"
        )


async def run_control(
    context: CaseContext, step: ControlStep, apply: Callable[[str, JsonObject], Awaitable[Json]]
) -> None:
    """Run a `control` step for a profile, which carries controls out with `apply`."""
    await context.server.settle()
    result, error = None, None
    try:
        result = await apply(step.name, params_of(context, step.params))
    except RefusedError as refusal:
        error = refusal.error
    _judge_outcome(context, step, "", step.name, result, error, raw=True)


@runner(check=CheckStep)
async def check(context: CaseContext, step: CheckStep) -> None:
    observe(context, step, step.party, "check", context.value(step.value), raw=False)


def _judge_outcome(
    context: CaseContext,
    step: Outcome,
    party: str,
    subject: str,
    result: Json,
    error: JsonObject | None,
    raw: bool,
) -> None:
    if step.either:
        return
    if error is None and step.refused is not None:
        context.judge(
            party, subject, Mismatch("", "expected a refusal, but the call succeeded", show(result))
        )
    elif error is None:
        if isinstance(step, CallStep) and step.warns_if is not None:
            _warn_and_end_if_due(context, step, subject, result)
        observe(context, step, party, subject, result, raw)
    elif step.refused is None:
        context.judge(party, subject, unexpected_refusal(error))
    else:
        refusal = {key: value for key, value in error.items() if key != "kind"}
        if step.refused is not True:
            pattern = context.pattern(step.refused)
            context.compare(party, f"{subject} error", pattern, refusal, context.matcher(party, raw))
        context.save(step.save, refusal, party)


def _warn_and_end_if_due(context: CaseContext, step: CallStep, subject: str, result: Json) -> None:
    """End the case with a warning if the result misses `expect` in a way that only a `should` forbids."""
    matcher = context.devices[step.party].matcher
    if step.expect is ABSENT or not matcher.matches(context.pattern(step.warns_if), result):
        return
    if mismatches := matcher.mismatches(context.pattern(step.expect), result):
        context.record("should", step.party, subject, mismatches)
        if not context.instance.is_model_only:
            raise CaseFailed
