"""The steps that every profile has."""

from readproof.engine.profile import StepFunction
from readproof.engine.steps import calls, events, frames, lifecycle

CORE_STEPS: dict[str, StepFunction] = {
    "call": calls.call,
    "await": calls.await_call,
    "control": calls.control,
    "check": calls.check,
    "event": events.event,
    "no_event": events.no_event,
    "subscribe": events.subscribe,
    "unsubscribe": events.unsubscribe,
    "do": lifecycle.do,
    "frame": frames.frame,
    "no_frame": frames.no_frame,
    "hold": frames.disturb,
    "drop": frames.disturb,
    "rewrite": frames.disturb,
    "release": frames.release,
}

OBSERVING_STEPS = {"event", "no_event", "frame", "no_frame", "check"}
