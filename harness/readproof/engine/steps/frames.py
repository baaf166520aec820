"""Looking at raw frames, and disturbing them."""

import math
from collections.abc import Callable

from readproof.catalogue.model import Step
from readproof.engine.barriers import frames_arrived, servers_idle
from readproof.engine.context import CaseContext
from readproof.engine.matching import Matcher
from readproof.engine.results import Mismatch
from readproof.values import shorten
from readproof.wire.frames import Frame
from readproof.wire.tap import Channel, Rule

_RAW = Matcher()


async def frame(context: CaseContext, step: Step) -> None:
    channel, wanted = _selector(context, step)
    party, kind, name = channel
    frames = context.tap.by_channel[channel]
    searched = _first_untaken(context, channel)

    def look() -> Frame | None:
        nonlocal searched
        while searched < len(frames):
            if frames[searched].number not in context.taken_frames and wanted(frames[searched]):
                return frames[searched]
            searched += 1
        return None

    if found := await context.until(look):
        context.taken_frames.add(found.number)
        context.expect(party, f"{name} {kind}", found.view, _RAW)
        return
    if party in context.devices:
        await context.ping(context.devices[party])
    such = " like that" if "where" in step.fields["frame"] else ""
    context.judge(
        party, "", Mismatch("", f"expected a {name} {kind}{such} on the wire", context.waited(party))
    )


async def no_frame(context: CaseContext, step: Step) -> None:
    channel, wanted = _selector(context, step)
    party, kind, name = channel
    await frames_arrived(context, party)
    since = (
        context.devices[party].connected_at_frame
        if "since" in step.fields and party in context.devices
        else 0
    )
    for seen in context.tap.by_channel[channel][_first_untaken(context, channel) :]:
        if seen.number >= since and seen.number not in context.taken_frames and wanted(seen):
            problem = f"expected no {name} {kind} on the wire, but there was one"
            context.judge(party, "", Mismatch("", problem, shorten(seen.text, 400)))
            return


async def disturb(context: CaseContext, step: Step) -> None:
    await servers_idle(context)
    channel, wanted = _selector(context, step)
    times = step.fields.get("times", 1)
    rule = Rule(
        "held" if step.verb == "hold" else "dropped", channel, wanted, math.inf if times == "all" else times
    )
    if step.verb == "rewrite":
        changes = context.pattern(step.fields["with"])
        rule.action, rule.rewrite = "rewritten", lambda original: context.world.rewritten(original, changes)
    context.tap.rules.append(rule)

    async def end_rule(reverse: bool) -> None:
        await servers_idle(context)
        context.tap.release(rule, reverse)
        await servers_idle(context)

    if "name" in step.fields:
        context.releases[step.fields["name"]] = end_rule


async def release(context: CaseContext, step: Step) -> None:
    await context.releases[step.fields["release"]](step.fields.get("reversed", False))


def _selector(context: CaseContext, step: Step) -> tuple[Channel, Callable[[Frame], bool]]:
    selector = context.pattern(step.fields[step.verb])
    where = selector.pop("where", {})
    ((kind, name),) = selector.items()
    return (step.fields["as"], kind, name), lambda candidate: _RAW.matches(where, candidate.view)


def _first_untaken(context: CaseContext, channel: Channel) -> int:
    frames, index = context.tap.by_channel[channel], context.first_untaken.get(channel, 0)
    while index < len(frames) and frames[index].number in context.taken_frames:
        index += 1
    context.first_untaken[channel] = index
    return index
