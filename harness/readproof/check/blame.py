"""Telling from a step's own frames who made it fail, where the model finds no fault."""

from readproof.catalogue.model import WIRE
from readproof.engine.history import Called, History, Missed, Returned, Side, StepBegan
from readproof.engine.parity import leaves
from readproof.values import Json, text_at
from readproof.wire.frames import Frame

_PLAYED_BY_THE_PROXY = ("outage", "overlap", "no_event", "subscribe", "unsubscribe")
"""What these steps expect of an SDK needs nothing of a server but that it answers."""


def side_of_miss(history: History, miss: Missed) -> Side:
    if miss.side:
        return miss.side
    if all(each.agent == WIRE for each in history.devices.values()):
        return "server"
    finding, earlier = miss.finding, history.entries[: miss.index]
    frames = [each for each in earlier if isinstance(each, Frame) and each.party == finding.device]
    step = next((each for each in reversed(earlier) if isinstance(each, StepBegan)), None)
    calls = (each for each in reversed(earlier) if isinstance(each, Called) and each.party == finding.device)
    call = next((each for each in calls if each.subject == finding.subject.removesuffix(" error")), None)
    if call and call.op == "call":
        end = next((each for each in earlier if isinstance(each, Returned) and each.call == call.index), None)
        return _side_of_call(history, miss, call, end, [each for each in frames if each.index > call.index])
    device = history.devices.get(finding.device)
    if not (step and device and device.agent != WIRE) or any(map(_is_servers_trouble, frames)):
        return ""
    is_about_a_request = step.verb in ("frame", "no_frame") and '{"request"' in step.text
    return (
        "sdk"
        if is_about_a_request or step.verb in _PLAYED_BY_THE_PROXY or finding.subject == "barrier"
        else ""
    )


def _side_of_call(
    history: History, miss: Missed, call: Called, end: Returned | None, frames: list[Frame]
) -> Side:
    """The server, if the SDK asked what it was told to and passed the answer on as it came."""
    is_raw = history.devices[call.party].agent == WIRE
    own = [each for each in frames if each.name.replace(".v2.", ".") == call.subject.replace(".v2.", ".")]
    response = next((each for each in reversed(own) if each.kind == "response"), None)
    if any(each.note in ("rewritten", "dropped") for each in own):
        return "" if is_raw else "sdk"
    if response is None:
        return "" if own or is_raw or any(map(_is_servers_trouble, frames)) else "sdk"
    if not is_raw and (end is None or bool(end.error) != ("error" in response.view)):
        return "sdk" if response.arrived is not None else ""
    asked = leaves(response.view.get("params"))
    if any(
        asked.get(path) != leaf for path, leaf in leaves(call.params).items() if path not in ("", "encrypt")
    ):
        return ""
    if end is None or end.error:
        return "sdk" if not is_raw and _lacked_a_signature(own[0], response) else "server"
    if is_raw:
        return ""  # An SDK of the case may have done what the raw client saw.
    path = miss.finding.mismatches[0].path
    if _under(response.view.get("result"), path) == _under(end.result, path):
        return "server"
    # A correct SDK unpacks the rows of a page, so a difference there does not show who is wrong.
    return "" if call.subject.endswith((".history", ".pull")) else "sdk"


def _lacked_a_signature(request: Frame, response: Frame) -> bool:
    """Whether the server refused a call for a signature that it may demand, and the SDK gave none."""
    is_demanded = "signature" in text_at(response.view, "error", "message").lower()
    return is_demanded and "signature" not in request.text


def _under(value: Json, path: str) -> dict[str, str]:
    """The fields at and below a path, as text, since an application may get a large integer as that."""
    return {name: str(leaf) for name, leaf in leaves(value).items() if name.startswith(path)}


def is_real_error(frame: Frame) -> bool:
    """Whether it fails a call of a method that the server has."""
    error = frame.view.get("error") if frame.kind == "response" else None
    return isinstance(error, dict) and error.get("code") != -32601


def _is_servers_trouble(frame: Frame) -> bool:
    """Whether the server closed a connection, or failed a call."""
    return not frame.note and frame.direction == "down" and (is_real_error(frame) or frame.kind == "other")
