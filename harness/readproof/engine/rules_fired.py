"""Checking that each `hold`, `drop` and `rewrite` of a case met a frame."""

from readproof.engine.barriers import frames_arrived
from readproof.engine.context import CaseContext
from readproof.errors import CaseError


async def check_rules_fired(context: CaseContext) -> None:
    """A case whose disturbance never happened has not tested what it says."""
    case = context.instance.case
    for step, rule in context.rules:
        party, kind, name = rule.channel
        # The built-in cases leave SDKs and other servers free not to send a frame.
        is_optional = case.is_built_in and (context.server.name or not case.checks_reference)
        if rule.has_fired or step.is_deliberate or is_optional:
            continue
        context.step = step
        await frames_arrived(context, party)
        if not any(each.has_fired for source, each in context.rules if source is step):
            count = len(context.tap.by_channel[rule.channel])
            others = f"it had {count}, but too early, or unlike `where` or `with`" if count else "it had none"
            raise CaseError(
                f"this {step.verb} never fired: no {name} {kind} of {party} met it ({others}); "
                "if the frame need not come, add `deliberate: true`"
            )
