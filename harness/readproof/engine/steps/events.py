"""Steps about the events that the application gets, or must not get."""

import time
from collections.abc import Callable, Iterable
from typing import Annotated, ClassVar, Literal

from msgspec import Struct, field

from readproof.catalogue.vocabulary import vocabulary_of
from readproof.engine.barriers import events_delivered
from readproof.engine.context import Absence, CaseContext
from readproof.engine.devices import Device
from readproof.engine.history import Delivered
from readproof.engine.results import Mismatch
from readproof.engine.steps.calls import conclude, params_of
from readproof.engine.steps.frames import RuleNeverFired
from readproof.engine.steps.keys import EventName, Holds, Object, Template, Value
from readproof.engine.steps.records import Observation, Outcome, Record, looked_for, observe, runner
from readproof.errors import CaseError, LackError
from readproof.values import JsonObject, show

Handler = Annotated[str, Holds(uses="handler")]


class EventStep(Observation, frozen=True, kw_only=True):
    name: EventName = field(name="event")
    handler: Handler = ""
    where: Object = None
    parity: bool = False


class NoEventStep(Observation, frozen=True, kw_only=True):
    without = ("expect", "save")
    name: EventName = field(name="no_event")
    handler: Handler = ""
    where: Object = None
    since: Literal["switch", "unsubscribe"] | None = None


class HandlerCall(Struct, frozen=True):
    constraint: ClassVar[JsonObject] = {
        "title": "either `call`, with or without `params`, or `do: disconnect`",
        "oneOf": [{"required": ["call"]}, {"required": ["do"], "properties": {"params": False}}],
        "not": {"required": ["call", "do"]},
    }
    call: str = ""
    params: Value = field(default_factory=dict)
    do: Literal["disconnect"] | None = None


class SubscribeStep(Record, frozen=True, kw_only=True):
    constraint: ClassVar[JsonObject] = {"if": {"required": ["then"]}, "then": {"required": ["name"]}}
    event: Annotated[str, Holds(role="event", defines=["handler", "event"])] = field(name="subscribe")
    name: Annotated[str, Holds(defines=["handler", "rule or handler"])] = ""
    behaviour: Literal["report", "throw", "block"] = "report"
    then: Annotated[HandlerCall | None, Holds(needs="handler_calls")] = None


class UnsubscribeStep(Record, frozen=True, kw_only=True):
    handler: Handler = field(name="unsubscribe")


@runner(event=EventStep)
async def event(context: CaseContext, step: EventStep) -> None:
    device, name = context.devices[step.party], step.name
    if not _is_subscribed(context, device, name):
        return
    unread, wanted = device.unread[step.handler or name], _filter(context, step.where, device)
    was_online, is_lost = context.proxy.is_online(device.name), context.proxy.watch_connection(device.name)

    def hung_up() -> bool:
        return was_online and is_lost()

    await context.awaited(lambda: any(map(wanted, unread)) or hung_up())
    detail = "the SDK dropped its connection instead" if hung_up() else ""
    if not any(map(wanted, unread)):
        await context.ping(device)
    if taken := next(filter(wanted, unread), None):
        unread.remove(taken)
        context.cite([taken])
        observe(context, step, device.name, name, taken.data, raw=False)
    else:
        problem = f"expected {name}, but the application got none"
        others = [(each, each.data) for each in device.deliveries if each.handler == (step.handler or name)]
        frames = context.tap.by_channel[device.name, "event", name]
        sought = looked_for(context, step, context.pattern(step.where), others, raw=False, sources=frames)
        detail = f"{sought}; {detail or context.waited(device.name)}"
        context.judge(device.name, "", Mismatch("", problem, detail))


@runner(no_event=NoEventStep)
async def no_event(context: CaseContext, step: NoEventStep) -> None:
    device, name = context.devices[step.party], step.name
    if not _is_subscribed(context, device, name):
        return
    handler, wanted = step.handler or name, _filter(context, step.where, device)
    unread, since = device.unread[handler], device.switched_at if step.since == "switch" else 0
    if step.since == "unsubscribe":
        if handler not in device.unsubscribed_at:
            raise CaseError(f"the handler '{handler}' has not unsubscribed")
        since = device.unsubscribed_at[handler]
    reported: set[Delivered] = set()

    def judge(events: Iterable[Delivered], when: str) -> None:
        found = [each for each in events if each.position > since and wanted(each) and each not in reported]
        reported.update(found)
        if found:
            problem = f"expected no {name}, but the application got one{when}"
            context.cite(found[:1])
            context.judge(device.name, "", Mismatch("", problem, show(found[0].data)))

    # The second marker flushes out an event that the SDK holds back until after the next one.
    await events_delivered(context, device, markers=2)
    judge(unread, "")
    actions, frames, heard, now = (
        context.actions,
        len(context.tap.frames),
        len(device.deliveries),
        time.monotonic(),
    )

    def is_late(later: Delivered) -> bool:
        """Whether an event that came after this step was caused before it."""
        sources = [
            frame
            for frame in context.tap.frames[frames:]
            if frame.party == device.name and context.proxy.carried(frame, later.data)
        ]
        if sources and all(not each.note and context.server.is_overdue(each, now) for each in sources):
            return True
        return later in unread and not (context.actions > actions and sources)

    def check_again() -> None:
        later = [each for each in device.deliveries[heard:] if each.handler == handler]
        judge(filter(is_late, later), " later")

    def is_proved() -> bool:
        later = context.tap.by_channel[device.name, "event", name]
        return any(each.number >= frames and context.server.ends_absence(each, now) for each in later)

    context.absences.append(Absence(context.step, now, check_again, is_proved, not device.is_raw))


def _is_subscribed(context: CaseContext, device: Device, name: str) -> bool:
    if name in device.unsubscribable:
        mismatch = Mismatch("", "not implemented", device.unsubscribable[name])
        context.judge(device.name, f"subscribe to {name}", mismatch)
    return name not in device.unsubscribable


def _filter(context: CaseContext, where: Template, device: Device) -> Callable[[Delivered], bool]:
    if where is None:
        return lambda _: True
    pattern, matcher = context.pattern(where), device.matcher
    return lambda heard: matcher.matches(pattern, heard.data)


@runner(subscribe=SubscribeStep)
async def subscribe(context: CaseContext, step: SubscribeStep) -> None:
    device, handler = context.devices[step.party], step.name or step.event
    if handler in device.handlers:
        raise CaseError(f"{device.name} already has the handler '{handler}'; give this one a name")
    device.subscriptions[handler] = step.event
    if step.then:
        _give_call(context, device, handler, step.then)
    call = context.begin(device, "subscribe", event=step.event, handler=handler, behaviour=step.behaviour)
    if step.event not in vocabulary_of(context.instance.case.profile).events:
        error = (await context.reply(call, is_optional=True)).error
        if error and error["kind"] == "unimplemented":
            raise LackError(f"{device.agent.name} has no event: {step.event}")
    await context.result(call)
    device.handlers.add(handler)
    if step.behaviour == "block":
        device.blocked.add(handler)
    context.releases[handler] = lambda _: release_handlers(context, device, {handler})


def _give_call(context: CaseContext, device: Device, handler: str, then: HandlerCall) -> None:
    """Send the request that the handler's first run is to perform, and let `await` judge it."""
    if device.is_raw:
        raise CaseError(f"{device.name} has no SDK that a handler could call")
    method, heard = context.value(then.call), len(device.deliveries)
    fields = {} if then.do else {"method": method, "params": params_of(context, then.params)}
    call = context.begin(device, then.do or "call", method, inside=handler, **fields)

    def has_run() -> bool:
        return any(each.handler == handler for each in device.deliveries[heard:])

    async def judge(step: Outcome) -> None:
        if not await context.until(has_run):
            await context.ping(device)
            raise RuleNeverFired(f"the handler '{handler}' never ran, so it made no call")
        await conclude(context, call, step)
        if then.do and call.request.reply and not call.request.reply.error:
            device.wants_connection = False

    context.calls[handler] = judge
    device.handler_calls.append(lambda: has_run() and not call.request.reply)


@runner(unsubscribe=UnsubscribeStep)
async def unsubscribe(context: CaseContext, step: UnsubscribeStep) -> None:
    device = context.devices[step.party]
    if step.handler not in device.handlers:
        raise CaseError(f"{device.name} has no handler '{step.handler}'")
    await context.ask(device, "unsubscribe", handler=step.handler)
    device.handlers.remove(step.handler)
    device.unsubscribed_at[step.handler] = await context.ping(device)  # A running handler may report late.


async def release_handlers(context: CaseContext, device: Device, handlers: set[str]) -> None:
    for handler in sorted(handlers & device.blocked):
        device.blocked.remove(handler)
        await context.ask(device, "release", handler=handler)
