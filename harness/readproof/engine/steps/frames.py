"""Looking at raw frames, and disturbing them."""

import math
import time
from collections.abc import Callable, Iterable
from typing import Annotated, ClassVar, Literal

from msgspec import field

from readproof.engine.barriers import frames_arrived
from readproof.engine.context import Absence, CaseContext
from readproof.engine.matching import Matcher
from readproof.engine.results import Mismatch
from readproof.engine.steps.keys import Holds, Object, Template
from readproof.engine.steps.records import Observation, Record, looked_for, observe, runner
from readproof.errors import CaseError
from readproof.values import counted, shorten
from readproof.wire.frames import Frame, has_place_for
from readproof.wire.tap import Action, Channel, Rule

_RAW = Matcher()
_KINDS = ("request", "response", "event")

Party = Annotated[str, Holds(uses="party")]
RuleName = Annotated[str, Holds(defines=["rule", "rule or handler"])]
Selector = Annotated[
    Object,
    Holds(
        role="frames",
        title="exactly one of request, response and event",
        properties={
            **{kind: {"type": "string"} for kind in _KINDS},
            "where": {"type": "object"},
            "nth": {"type": "integer", "minimum": 1},
        },
        oneOf=[{"required": [kind]} for kind in _KINDS],
        additionalProperties=False,
    ),
]


class RuleNeverFired(CaseError):
    """A step waited in vain for a rule or a handler, so the case never reached its moment."""


class FrameStep(Observation, frozen=True, kw_only=True):
    party: Party = field(name="as")
    selector: Selector = field(name="frame")
    parity: bool = False


class NoFrameStep(Observation, frozen=True, kw_only=True):
    without = ("expect", "save")
    party: Party = field(name="as")
    selector: Selector = field(name="no_frame")
    since: Literal["connect"] | None = None


class RuleStep(Record, frozen=True, kw_only=True):
    action: ClassVar[Action]
    party: Party = field(name="as")
    selector: Selector
    times: Annotated[
        int | Literal["all"],
        Holds(title="a count, or all", anyOf=[{"type": "integer", "minimum": 1}, {"const": "all"}]),
    ] = 1
    name: RuleName = ""


class HoldStep(RuleStep, frozen=True, kw_only=True):
    action = "held"
    selector: Selector = field(name="hold")
    name: RuleName


class DropStep(RuleStep, frozen=True, kw_only=True):
    action = "dropped"
    selector: Selector = field(name="drop")


class DuplicateStep(RuleStep, frozen=True, kw_only=True):
    action = "duplicated"
    selector: Selector = field(name="duplicate")


class RewriteStep(RuleStep, frozen=True, kw_only=True):
    action = "rewritten"
    selector: Selector = field(name="rewrite")
    changes: Object = field(name="with")


class FiredStep(Record, frozen=True, kw_only=True):
    without = ("as",)
    only_looks = True
    name: Annotated[str, Holds(uses="rule")] = field(name="fired")


class ReleaseStep(Record, frozen=True, kw_only=True):
    without = ("as",)
    name: Annotated[str, Holds(uses="rule or handler")] = field(name="release")
    reversed: bool = False


@runner(frame=FrameStep)
async def frame(context: CaseContext, step: FrameStep) -> None:
    channel, wanted, nth = _select(context, step.party, step.selector)
    party, kind, name = channel
    frames = context.tap.by_channel[channel]
    searched, left = (0, nth) if nth else (_first_untaken(context, channel), 1)

    def look() -> Frame | None:
        nonlocal searched, left
        while left and searched < len(frames):
            candidate, searched = frames[searched], searched + 1
            left -= bool(nth or candidate.number not in context.taken_frames) and wanted(candidate)
        return None if left else frames[searched - 1]

    if found := await context.awaited(look):
        context.taken_frames.add(found.number)
        context.cite([found])
        observe(context, step, party, f"{name} {kind}", found.view, raw=True)
        return
    if party in context.devices:
        await context.ping(context.devices[party])
    such = " like that" if "where" in step.selector else ""
    article = "an" if name.startswith(tuple("aeiou")) else "a"
    what = f"{nth} {name} {kind}s" if nth > 1 else f"{article} {name} {kind}"
    where = context.pattern(step.selector).get("where")
    sought = looked_for(context, step, where, [(each, each.view) for each in frames], raw=True)
    detail = f"{sought}; {context.waited(party)}"
    context.judge(party, "", Mismatch("", f"expected {what}{such} on the wire", detail))


@runner(no_frame=NoFrameStep)
async def no_frame(context: CaseContext, step: NoFrameStep) -> None:
    channel, wanted, nth = _select(context, step.party, step.selector)
    party, kind, name = channel
    frames, allowed = context.tap.by_channel[channel], max(nth - 1, 0)
    seen: list[Frame] = []

    def judge(suspects: Iterable[Frame]) -> None:
        before = len(seen)
        seen.extend(filter(wanted, suspects))
        if len(seen) > (first := max(allowed, before)):
            problem = f"expected no {name} {kind} on the wire, but there was one"
            if allowed:
                problem = f"expected at most {counted(allowed, f'{name} {kind}')} on the wire, but more came"
            context.cite([seen[first]])
            context.judge(party, "", Mismatch("", problem, shorten(seen[first].text, 400)))

    await frames_arrived(context, party)
    since = context.devices[party].connected_at_frame if step.since and party in context.devices else 0
    taken, start = ((), 0) if nth else (context.taken_frames, _first_untaken(context, channel))
    judge(each for each in frames[start:] if each.number >= since and each.number not in taken)
    if kind == "event":
        count, now = len(frames), time.monotonic()

        def check_again() -> None:
            later = (each for each in frames[count:] if not each.note and each not in seen)
            judge(each for each in later if context.server.is_overdue(each, now))

        def is_proved() -> bool:
            return any(context.server.ends_absence(each, now) for each in frames[count:])

        context.absences.append(Absence(context.step, now, check_again, is_proved))


@runner(hold=HoldStep, drop=DropStep, duplicate=DuplicateStep, rewrite=RewriteStep)
async def disturb(context: CaseContext, step: RuleStep) -> None:
    await context.server.settle()
    channel, wanted, nth = _select(context, step.party, step.selector)
    times = math.inf if step.times == "all" else step.times
    rule = Rule(step.action, channel, wanted, times, to_skip=max(nth - 1, 0))
    if isinstance(step, RewriteStep):
        changes = context.pattern(step.changes)
        rule.applies = lambda candidate: wanted(candidate) and has_place_for(candidate.view, changes)
        rule.rewrite = lambda original: context.proxy.rewritten(original, changes)
    context.tap.rules.append(rule)
    context.rules.append((context.step, rule))

    async def end_rule(reverse: bool) -> None:
        await context.server.settle()
        context.tap.release(rule, reverse)

    if step.name:
        context.releases[step.name] = end_rule


@runner(fired=FiredStep)
async def fired(context: CaseContext, step: FiredStep) -> None:
    rule = next(rule for source, rule in reversed(context.rules) if source.fields.get("name") == step.name)
    party, kind, name = rule.channel
    await context.until(lambda: rule.has_fired or rule not in context.tap.rules)
    if not rule.has_fired and party in context.devices:
        await context.ping(context.devices[party])
    if not rule.has_fired:
        raise RuleNeverFired(f"the rule '{step.name}' never fired: no {name} {kind} of {party} met it")


@runner(release=ReleaseStep)
async def release(context: CaseContext, step: ReleaseStep) -> None:
    await context.releases[step.name](step.reversed)


def _select(
    context: CaseContext, party: str, template: Template
) -> tuple[Channel, Callable[[Frame], bool], int]:
    """A selector's channel, its `where` as a test, and its `nth` or 0."""
    selector = context.pattern(template)
    where, nth = selector.pop("where", {}), selector.pop("nth", 0)
    ((kind, name),) = selector.items()
    return (party, kind, name), lambda candidate: _RAW.matches(where, candidate.view), nth


def _first_untaken(context: CaseContext, channel: Channel) -> int:
    frames, index = context.tap.by_channel[channel], context.first_untaken.get(channel, 0)
    while index < len(frames) and frames[index].number in context.taken_frames:
        index += 1
    context.first_untaken[channel] = index
    return index
