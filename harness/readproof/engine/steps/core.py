"""The runner of each step that every profile has. `do` and `control` come with the profile."""

from readproof.engine.steps import calls, events, frames
from readproof.engine.steps.records import StepRunner, runner

CORE_STEPS: dict[str, StepRunner] = {
    "call": runner(calls.CallStep, calls.call),
    "await": runner(calls.AwaitStep, calls.await_call),
    "check": runner(calls.CheckStep, calls.check),
    "event": runner(events.EventStep, events.event),
    "no_event": runner(events.NoEventStep, events.no_event),
    "subscribe": runner(events.SubscribeStep, events.subscribe),
    "unsubscribe": runner(events.UnsubscribeStep, events.unsubscribe),
    "frame": runner(frames.FrameStep, frames.frame),
    "no_frame": runner(frames.NoFrameStep, frames.no_frame),
    "hold": runner(frames.DisturbStep, frames.disturb),
    "drop": runner(frames.DisturbStep, frames.disturb),
    "rewrite": runner(frames.DisturbStep, frames.disturb),
    "release": runner(frames.ReleaseStep, frames.release),
}
OBSERVING_STEPS = {"event", "no_event", "frame", "no_frame", "check"}
