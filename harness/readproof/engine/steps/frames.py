"""Looking at raw frames, and disturbing them."""

import math
import time
from collections.abc import Callable, Iterable
from typing import Literal

from msgspec import field

from readproof.engine.barriers import frames_arrived
from readproof.engine.context import Absence, CaseContext
from readproof.engine.matching import Matcher
from readproof.engine.results import Mismatch
from readproof.engine.steps.records import Observation, Record, Template, observe
from readproof.values import shorten
from readproof.wire.frames import Frame, has_place_for
from readproof.wire.tap import Channel, Rule

_RAW = Matcher()


class FrameStep(Observation, frozen=True, kw_only=True):
    selector: Template = field(name="frame")


class NoFrameStep(Record, frozen=True, kw_only=True):
    selector: Template = field(name="no_frame")
    since: Literal["connect"] | None = None


class DisturbStep(Record, frozen=True, kw_only=True):
    """One of `hold`, `drop` and `rewrite` holds the selector."""

    hold: Template = None
    drop: Template = None
    rewrite: Template = None
    changes: Template = field(name="with", default=None)
    times: int | Literal["all"] = 1
    name: str = ""


class ReleaseStep(Record, frozen=True, kw_only=True):
    name: str = field(name="release")
    reversed: bool = False


async def frame(context: CaseContext, step: FrameStep) -> None:
    channel, wanted = _select(context, step.party, step.selector)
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

    if found := await context.awaited(look):
        context.taken_frames.add(found.number)
        observe(context, step, party, f"{name} {kind}", found.view, raw=True)
        return
    if party in context.devices:
        await context.ping(context.devices[party])
    such = " like that" if "where" in step.selector else ""
    problem = f"expected {'an' if name.startswith(tuple('aeiou')) else 'a'} {name} {kind}{such} on the wire"
    context.judge(party, "", Mismatch("", problem, context.waited(party)))


async def no_frame(context: CaseContext, step: NoFrameStep) -> None:
    channel, wanted = _select(context, step.party, step.selector)
    party, kind, name = channel
    frames = context.tap.by_channel[channel]

    def judge(suspects: Iterable[Frame]) -> None:
        if seen := next(filter(wanted, suspects), None):
            problem = f"expected no {name} {kind} on the wire, but there was one"
            context.judge(party, "", Mismatch("", problem, shorten(seen.text, 400)))

    await frames_arrived(context, party)
    since = context.devices[party].connected_at_frame if step.since and party in context.devices else 0
    untaken = frames[_first_untaken(context, channel) :]
    judge(each for each in untaken if each.number >= since and each.number not in context.taken_frames)
    if kind == "event":
        count, now = len(frames), time.monotonic()

        def check_again() -> None:
            judge(each for each in frames[count:] if not each.note and context.server.is_overdue(each, now))

        def is_proved() -> bool:
            return any(context.server.ends_absence(each, now) for each in frames[count:])

        context.absences.append(Absence(context.step, now, check_again, is_proved))


async def disturb(context: CaseContext, step: DisturbStep) -> None:
    await context.server.settle()
    channel, wanted = _select(context, step.party, step.hold or step.drop or step.rewrite)
    times = math.inf if step.times == "all" else step.times
    rule = Rule("held" if step.hold else "dropped", channel, wanted, times)
    if step.rewrite:
        changes = context.pattern(step.changes)
        rule.applies = lambda candidate: wanted(candidate) and has_place_for(candidate.view, changes)
        rule.action, rule.rewrite = "rewritten", lambda original: context.proxy.rewritten(original, changes)
    context.tap.rules.append(rule)
    context.rules.append((context.step, rule))

    async def end_rule(reverse: bool) -> None:
        await context.server.settle()
        context.tap.release(rule, reverse)

    if step.name:
        context.releases[step.name] = end_rule


async def release(context: CaseContext, step: ReleaseStep) -> None:
    await context.releases[step.name](step.reversed)


def _select(context: CaseContext, party: str, template: Template) -> tuple[Channel, Callable[[Frame], bool]]:
    selector = context.pattern(template)
    where = selector.pop("where", {})
    ((kind, name),) = selector.items()
    return (party, kind, name), lambda candidate: _RAW.matches(where, candidate.view)


def _first_untaken(context: CaseContext, channel: Channel) -> int:
    frames, index = context.tap.by_channel[channel], context.first_untaken.get(channel, 0)
    while index < len(frames) and frames[index].number in context.taken_frames:
        index += 1
    context.first_untaken[channel] = index
    return index
