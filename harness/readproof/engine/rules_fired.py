"""Checking that each `hold`, `drop`, `duplicate` and `rewrite` of a case met a frame."""

from readproof.catalogue.model import Step
from readproof.engine.barriers import frames_arrived
from readproof.engine.context import CaseContext
from readproof.engine.steps.frames import RuleNeverFired
from readproof.wire.tap import Rule


async def let_rules_fire(context: CaseContext) -> None:
    """Wait for the frames that are still on their way to a rule that has not fired."""
    for step, rule in _unfired(context):
        context.step = step
        await frames_arrived(context, rule.channel[0])


def check_rules_fired(context: CaseContext) -> None:
    """Raise for the first rule that never fired, since the case has then not tested what it says."""
    for step, rule in _unfired(context):
        context.step, (party, kind, name) = step, rule.channel
        count = len(context.tap.by_channel[rule.channel])
        others = f"it had {count}, but too early, or unlike `where` or `with`" if count else "it had none"
        remedy = "; if the frame need not come, add `deliberate: true`" * (not is_frame_optional(context))
        raise RuleNeverFired(
            f"this {step.verb} never fired: no {name} {kind} of {party} met it ({others}){remedy}"
        )


def is_frame_optional(context: CaseContext) -> bool:
    """Whether an unfired rule is no mistake of the case's. Built-in cases leave others free not to send."""
    case = context.instance.case
    return case.is_built_in and bool(context.server.name or not case.checks_reference)


def _unfired(context: CaseContext) -> list[tuple[Step, Rule]]:
    """The rules that have yet to fire. In a `repeat`, one round in which it does is enough."""
    fired = {step.number for step, rule in context.rules if rule.has_fired}
    return [(step, rule) for step, rule in context.rules if not (step.number in fired or step.is_deliberate)]
