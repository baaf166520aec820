"""Telling the refusal that a step expects from a call that merely failed, or that nobody can make."""

from readproof.catalogue.names import is_listed
from readproof.engine.context import Call, CaseContext
from readproof.engine.matching import Matcher
from readproof.engine.results import Mismatch
from readproof.errors import CaseError, LackError
from readproof.values import JsonObject
from readproof.wire.frames import Frame


def raise_if_lacking(context: CaseContext, call: Call, error: JsonObject) -> None:
    """End the run if the SDK or the server lacks a method that the profile does not demand of it."""
    names, matches, step = context.names, Matcher().matches, context.step
    if error.get("kind") == "unimplemented":
        raise LackError(f"{call.device.agent.name} has no method: {call.subject}")
    if (refusal := step.fields.get("refused")) is True:
        is_meant = step.is_deliberate or not is_listed(call.subject, names.methods)
    else:
        is_meant = "either" in step.fields or (
            refusal is not None and matches(context.pattern(refusal), error)
        )
    if is_meant or not matches(names.unknown_method, error):
        return
    frames = (each for each in context.tap.frames[call.first_frame :] if each.party == call.device.name)
    refused = [
        each.name
        for each in frames
        if each.note != "rewritten" and matches(names.unknown_method, each.view.get("error"))
    ]
    # A facade may be made of other methods than the one that it is named after.
    if refused and not names.is_served(method := call.subject if call.subject in refused else refused[-1]):
        owner = f"server {context.server.name}" if context.server.name else "the reference"
        raise LackError(f"{owner} has no method: {method}")


async def why_no_refusal(context: CaseContext, call: Call, error: JsonObject) -> Mismatch | None:
    """None if the wire bears the refusal out, or if the SDK may refuse this call by itself."""
    device, party = call.device, call.device.name
    if call.is_raw or (device.is_raw and error.get("code")):
        _check_method_exists(context, call, error)
        return None
    await context.until(context.proxy.flush(party))
    frames = [frame for frame in context.tap.frames[call.first_frame :] if frame.party == party]
    own = [frame for frame in frames if frame.name == call.subject]
    needs_server = (
        call.op == "connect" or device.is_raw or context.names.is_for_the_server(call.subject, call.params)
    )
    if refusal := next((each for each in own or frames if _explains_an_error(context, each)), None):
        _check_method_exists(context, call, refusal.view.get("error") or {})
        return None
    if call.op == "connect":
        if any(frame.kind == "other" and frame.direction == "down" for frame in frames):
            return None  # The server closed the connection, which is how a gateway may refuse a login.
    elif _was_taken_offline(context, call):
        if device.is_raw and not call.was_online:
            raise CaseError(f"{party} is not connected, so the server cannot refuse its call")
        return None
    elif call.was_online and call.is_lost():
        return _failed("the connection was lost", error)
    sent = [frame for frame in own if needs_server or frame.view.get("params") == call.params]
    if any(frame.kind == "response" and not context.tap.is_held(frame) for frame in sent):
        return _failed("the server accepted the call, which then failed", error)
    if needs_server:
        return _failed("the call failed before the server refused it", error)
    return None


def _explains_an_error(context: CaseContext, frame: Frame) -> bool:
    """An SDK may also fail a call whose frames the case spoilt, or give up on one that it lost."""
    is_error = frame.kind == "response" and "error" in frame.view
    has_arrived = frame.note != "raw" and not context.tap.is_held(frame)
    return frame.note in ("rewritten", "dropped") or (is_error and has_arrived)


def _was_taken_offline(context: CaseContext, call: Call) -> bool:
    """Whether the case itself took the connection away, so that it means the call to fail for that."""
    device = call.device
    is_away = context.proxy.is_cut_off(device.name) or not device.wants_connection
    return is_away or device.connects > call.connects


def _check_method_exists(context: CaseContext, call: Call, error: JsonObject) -> None:
    names, step = context.names, context.step
    is_unknown = Matcher().matches(names.unknown_method, error) and not names.is_served(call.subject)
    if is_unknown and call.op == "call" and step.fields.get("refused") is True and not step.is_deliberate:
        raise CaseError(
            f"the server has no method {call.subject}, and refuses it whatever its params; "
            f"if that is meant, write `refused: {{code: {names.unknown_method['code']}}}`"
        )


def _failed(how: str, error: JsonObject) -> Mismatch:
    return Mismatch("", f"expected a refusal, but {how}", error["message"])
