"""Calls to an SDK, and controls of the reference."""

from readproof.catalogue.model import Step
from readproof.engine.barriers import servers_idle
from readproof.engine.devices import Device
from readproof.engine.matching import Matcher
from readproof.engine.profile import CaseError, RefusedError
from readproof.engine.results import Mismatch
from readproof.engine.scene import Call, Scene, unexpected_refusal
from readproof.values import Json, JsonObject, show


async def call(scene: Scene, step: Step) -> None:
    device, method = scene.device(step), scene.value(step.fields["call"])
    if "refused" in step.fields or "either" in step.fields:
        scene.tap.unchecked.add(device.name)
    await follow(scene, begin_call(scene, device, method, params_of(scene, step)))
    scene.tap.unchecked.discard(device.name)


def begin_call(scene: Scene, device: Device, method: str, params: JsonObject) -> Call:
    return scene.begin(device, "call", method, method=method, params=params)


def params_of(scene: Scene, step: Step) -> JsonObject:
    params = scene.value(step.fields.get("params", {}))
    if not isinstance(params, dict):
        raise CaseError(f"params must be an object, not {show(params)}")
    return params


async def follow(scene: Scene, begun: Call) -> None:
    """See a call through as the current step asks: judge its outcome, or leave it in flight."""
    if "pending" not in scene.step.fields:
        await conclude(scene, begun)
        return
    scene.calls[scene.step.fields["pending"]] = begun
    # Later steps count on the request having left the SDK.
    requests = scene.tap.by_channel[begun.device.name, "request", begun.subject]
    before = len(requests)
    await scene.until(lambda: begun.is_raw or len(requests) > before or begun.request.reply)
    await servers_idle(scene)


async def await_call(scene: Scene, step: Step) -> None:
    await conclude(scene, scene.calls[step.fields["await"]])


async def conclude(scene: Scene, begun: Call) -> None:
    reply = await scene.reply(begun)
    matcher = Matcher() if begun.is_raw else begun.device.matcher
    _judge_outcome(scene, begun.device.name, begun.subject, reply.result, reply.error, matcher)


async def control(scene: Scene, step: Step) -> None:
    name = step.fields["control"]
    await servers_idle(scene)
    result, error = None, None
    try:
        result = await scene.world.control(name, params_of(scene, step))
    except RefusedError as refusal:
        error = refusal.error
    await servers_idle(scene)
    _judge_outcome(scene, "", name, result, error, Matcher())


async def check(scene: Scene, step: Step) -> None:
    device = scene.device(step)
    scene.expect(device.name, "check", scene.value(step.fields["check"]), device.matcher)


def _judge_outcome(
    scene: Scene, party: str, subject: str, result: Json, error: JsonObject | None, matcher: Matcher
) -> None:
    fields = scene.step.fields
    if "either" in fields:
        return
    if error is None and "refused" in fields:
        scene.judge(party, subject, Mismatch("", "expected a refusal, but the call succeeded", show(result)))
    elif error is None:
        scene.expect(party, subject, result, matcher)
    elif "refused" not in fields:
        scene.judge(party, subject, unexpected_refusal(error))
    else:
        refusal = {key: value for key, value in error.items() if key != "kind"}
        if fields["refused"] is not True:
            scene.compare(party, f"{subject} error", scene.pattern(fields["refused"]), refusal, matcher)
        scene.save(scene.step, refusal)
