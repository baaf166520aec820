"""The `unread` step: the harness plays the application, and counts from what one device's SDK gave it."""

from typing import Annotated

from msgspec import field

from readproof.check.periods import periods_of
from readproof.engine.barriers import events_delivered
from readproof.engine.context import CaseContext
from readproof.engine.steps.keys import Holds, Value
from readproof.engine.steps.records import Observation, observe, runner
from readproof.profiles.aun.model.counts import Application
from readproof.values import ABSENT, JsonObject


class UnreadStep(Observation, frozen=True, kw_only=True):
    only_looks = False
    topic: Annotated[str, Holds(minLength=1)] = field(name="unread")
    group_id: Value = ""
    expect: Value


def topic_fields(topic: str, group_id: str, author: str, is_targeted: bool) -> JsonObject:
    """What a sending application puts in a payload, for the receiving one to count by."""
    return {"thread_id": topic, "chat_id": group_id, "author": author, "targeted": is_targeted}


@runner(unread=UnreadStep)
async def unread(context: CaseContext, step: UnreadStep) -> None:
    device, group_id = context.devices[step.party], context.value(step.group_id)
    key = ("" if group_id is ABSENT else group_id, context.value(step.topic))
    await events_delivered(context, device)
    pattern = context.pattern(step.expect)

    def count() -> JsonObject:
        return Application(periods_of(context.history)[device.name]).count(key)

    # Markers overtake messages, so only the count itself shows that they have all come.
    if not await context.awaited(lambda: device.matcher.matches(pattern, count())):
        await context.ping(device)
    observe(context, step, device.name, "unread count", count(), raw=False)
