"""Calls to an SDK, and controls of the reference."""

from readproof.catalogue.model import Step
from readproof.engine.barriers import servers_idle
from readproof.engine.context import Call, CaseContext, unexpected_refusal
from readproof.engine.devices import Device
from readproof.engine.matching import Matcher
from readproof.engine.profile import CaseError, RefusedError
from readproof.engine.results import Mismatch
from readproof.values import Json, JsonObject, show


async def call(context: CaseContext, step: Step) -> None:
    device, method = context.device(step), context.value(step.fields["call"])
    if "refused" in step.fields or "either" in step.fields:
        context.tap.unchecked.add(device.name)
    await follow(context, begin_call(context, device, method, params_of(context, step)))
    context.tap.unchecked.discard(device.name)


def begin_call(context: CaseContext, device: Device, method: str, params: JsonObject) -> Call:
    return context.begin(device, "call", method, method=method, params=params)


def params_of(context: CaseContext, step: Step) -> JsonObject:
    params = context.value(step.fields.get("params", {}))
    if not isinstance(params, dict):
        raise CaseError(f"params must be an object, not {show(params)}")
    return params


async def follow(context: CaseContext, begun: Call) -> None:
    """See a call through as the current step asks: judge its outcome, or leave it in flight."""
    if "pending" not in context.step.fields:
        await conclude(context, begun)
        return
    context.calls[context.step.fields["pending"]] = begun
    # Later steps count on the request having left the SDK.
    requests = context.tap.by_channel[begun.device.name, "request", begun.subject]
    before = len(requests)
    await context.until(lambda: begun.is_raw or len(requests) > before or begun.request.reply)
    await servers_idle(context)


async def await_call(context: CaseContext, step: Step) -> None:
    await conclude(context, context.calls[step.fields["await"]])


async def conclude(context: CaseContext, begun: Call) -> None:
    reply = await context.reply(begun)
    matcher = Matcher() if begun.is_raw else begun.device.matcher
    _judge_outcome(context, begun.device.name, begun.subject, reply.result, reply.error, matcher)


async def control(context: CaseContext, step: Step) -> None:
    name = step.fields["control"]
    await servers_idle(context)
    result, error = None, None
    try:
        result = await context.world.control(name, params_of(context, step))
    except RefusedError as refusal:
        error = refusal.error
    await servers_idle(context)
    _judge_outcome(context, "", name, result, error, Matcher())


async def check(context: CaseContext, step: Step) -> None:
    device = context.device(step)
    context.expect(device.name, "check", context.value(step.fields["check"]), device.matcher)


def _judge_outcome(
    context: CaseContext, party: str, subject: str, result: Json, error: JsonObject | None, matcher: Matcher
) -> None:
    fields = context.step.fields
    if "either" in fields:
        return
    if error is None and "refused" in fields:
        context.judge(
            party, subject, Mismatch("", "expected a refusal, but the call succeeded", show(result))
        )
    elif error is None:
        context.expect(party, subject, result, matcher)
    elif "refused" not in fields:
        context.judge(party, subject, unexpected_refusal(error))
    else:
        refusal = {key: value for key, value in error.items() if key != "kind"}
        if fields["refused"] is not True:
            context.compare(party, f"{subject} error", context.pattern(fields["refused"]), refusal, matcher)
        context.save(context.step, refusal)
