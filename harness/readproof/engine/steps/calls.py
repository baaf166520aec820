"""Calls to an SDK, and controls of the server."""

from collections.abc import Awaitable, Callable

from msgspec import field

from readproof.engine.context import Call, CaseContext, unexpected_refusal
from readproof.engine.devices import Device
from readproof.engine.results import Mismatch
from readproof.engine.server import RefusedError
from readproof.engine.steps.records import Observation, Outcome, StepRunner, Template, observe, runner
from readproof.errors import CaseError
from readproof.values import Json, JsonObject, show


class CallStep(Outcome, frozen=True, kw_only=True):
    method: str = field(name="call")
    params: Template = field(default_factory=dict)


class AwaitStep(Outcome, frozen=True, kw_only=True):
    name: str = field(name="await")


class ControlStep(Outcome, frozen=True, kw_only=True):
    name: str = field(name="control")
    params: Template = field(default_factory=dict)


class CheckStep(Observation, frozen=True, kw_only=True):
    value: Template = field(name="check")


async def call(context: CaseContext, step: CallStep) -> None:
    device, method = context.devices[step.party], context.value(step.method)
    if step.refused is not None or step.either:
        context.tap.unchecked.add(device.name)
    await follow(context, begin_call(context, device, method, params_of(context, step.params)), step)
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
    context.calls[step.pending] = begun
    # Later steps count on the request having left the SDK.
    requests = context.tap.by_channel[begun.device.name, "request", begun.subject]
    before = len(requests)
    await context.until(lambda: begun.is_raw or len(requests) > before or begun.request.reply)


async def await_call(context: CaseContext, step: AwaitStep) -> None:
    await conclude(context, context.calls[step.name], step)


async def conclude(context: CaseContext, begun: Call, step: Outcome) -> None:
    reply = await context.reply(begun)
    _judge_outcome(context, step, begun.device.name, begun.subject, reply.result, reply.error, begun.is_raw)


def control_runner(apply: Callable[[str, JsonObject], Awaitable[Json]]) -> StepRunner:
    """The `control` step, for a profile that carries controls out with `apply`."""

    async def control(context: CaseContext, step: ControlStep) -> None:
        await context.server.settle()
        result, error = None, None
        try:
            result = await apply(step.name, params_of(context, step.params))
        except RefusedError as refusal:
            error = refusal.error
        _judge_outcome(context, step, "", step.name, result, error, raw=True)

    return runner(ControlStep, control)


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
        observe(context, step, party, subject, result, raw)
    elif step.refused is None:
        context.judge(party, subject, unexpected_refusal(error))
    else:
        refusal = {key: value for key, value in error.items() if key != "kind"}
        if step.refused is not True:
            pattern = context.pattern(step.refused)
            context.compare(party, f"{subject} error", pattern, refusal, context.matcher(party, raw))
        context.save(step.save, refusal)
