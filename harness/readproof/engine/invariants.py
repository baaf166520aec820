"""What holds in every case, judged when its steps have passed.

Only frames that the proxy has already seen are evidence, so a server's delay cannot change a verdict.
"""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from readproof.catalogue.model import Step
from readproof.catalogue.requirements import requirements_of
from readproof.engine.context import Call, CaseContext
from readproof.engine.devices import Delivery, Device
from readproof.engine.history import MARKER_HANDLER
from readproof.engine.periods import Period, periods_of
from readproof.engine.results import Mismatch
from readproof.engine.steps.events import release_handlers
from readproof.values import Json, shorten, show
from readproof.wire.frames import Frame

Item = tuple[str, ...]
"""One thing for the application, such as a message: the name of its event, then what tells it from others."""

Rule = Literal["session", "earlier", "invented", "repeated", "lost", "call"]


@dataclass(frozen=True)
class Breach:
    requirement: str
    step: Step
    problem: str
    detail: str


class Invariants(ABC):
    """How a profile reads its wire. What it does not override is not checked."""

    @abstractmethod
    def requirement(self, rule: Rule, subject: str) -> str:
        """The requirement behind a rule, for an event or a method. Its level is the finding's."""

    def session_of(self, frame: Frame) -> dict[str, str] | None:
        """If the frame grants a session: whose it is, in the fields that `$device` has."""
        return None

    def item_of(self, event: str, data: Json) -> Item | None:
        """None for an event that is not to be judged."""
        return None

    def items_in(self, period: Period, frame: Frame) -> Iterable[Item]:
        """What the SDK may hand to each handler, once, for having got this frame."""
        return ()

    def owed(self, period: Period, frames: list[Frame]) -> dict[Item, Frame]:
        """What it must hand over for these frames, which are those of its present connection."""
        return {}

    def is_excuse(self, frame: Frame) -> bool:
        """Whether a later frame frees the SDK from what it owed."""
        return False

    def needs_request(self, call: Call) -> bool:
        return False

    def is_answer(self, call: Call, result: Json, request: Frame, response: Frame) -> bool:
        """Whether the request is like the call, and the call's result may stem from the response."""
        return False

    def breaches(self, period: Period) -> Iterable[Breach]:
        """Of the profile's own rules."""
        return ()


async def check_invariants(context: CaseContext, invariants: Invariants) -> None:
    """Record each device's first breach. A `must` goes before a `should`."""
    devices = [device for device in context.devices.values() if not device.is_raw]
    requirements = requirements_of(context.instance.case.profile)
    lost = {
        device: await _await_owed(context, invariants, periods[-1])
        for device, periods in periods_of(context, devices).items()
    }
    for device, periods in periods_of(context, devices).items():
        breaches = [breach for period in periods for breach in _breaches(context, invariants, period)]
        if breaches := breaches + lost[device]:
            worst = min(breaches, key=lambda breach: requirements[breach.requirement].level != "must")
            context.step = worst.step
            mismatch = Mismatch("", worst.problem, f"{worst.detail}; {worst.requirement} holds in every case")
            context.record(
                requirements[worst.requirement].level, device.name, "invariant", [mismatch], side="sdk"
            )


def _breaches(context: CaseContext, invariants: Invariants, period: Period) -> Iterator[Breach]:
    yield from _foreign_session(context, invariants, period)
    yield from _unearned_results(invariants, period)
    yield from _unfounded_events(invariants, period)
    yield from invariants.breaches(period)


def _foreign_session(context: CaseContext, invariants: Invariants, period: Period) -> Iterator[Breach]:
    """Only the last one counts, since a reconnect of the earlier identity may have been under way."""
    for frame in reversed(period.frames):
        if (session := invariants.session_of(frame)) is not None:
            for name, value in session.items():
                if value != (own := period.identity.fields[name]):
                    problem = f"the session has another {name} than the device's identity"
                    detail = f"it has {show(value)}, and the device {show(own)}"
                    yield Breach(
                        invariants.requirement("session", ""), step_of(context, frame), problem, detail
                    )
            return


def _unearned_results(invariants: Invariants, period: Period) -> Iterator[Breach]:
    """A response serves one call, which must have begun before its request went out."""
    exchanges = period.exchanges()
    # The latest call has the fewest responses to choose from, so it chooses first.
    candidates: dict[Frame, Frame] = {}
    for call in reversed(period.calls):
        while exchanges and exchanges[-1][0].number >= call.first_frame:
            request, response = exchanges.pop()
            candidates[response] = request
        if not (reply := call.request.reply) or reply.error or not invariants.needs_request(call):
            continue
        for response in reversed(candidates):
            if invariants.is_answer(call, reply.result, candidates[response], response):
                del candidates[response]
                break
        else:
            problem = f"{call.subject} returned a result that no request of its own got"
            yield Breach(invariants.requirement("call", call.subject), call.step, problem, show(reply.result))


def _unfounded_events(invariants: Invariants, period: Period) -> Iterator[Breach]:
    sources = sources_of(invariants, period)
    counts: Counter[tuple[str, Item]] = Counter()
    for delivery in period.deliveries:
        if (item := invariants.item_of(delivery.name, delivery.event.data)) is None:
            continue
        counts[delivery.event.handler, item] += 1
        carried = sum(frame.number < delivery.frames for frame in sources.get(item, ()))
        if counts[delivery.event.handler, item] <= carried:
            continue
        rule: Rule
        if carried:
            rule, problem = "repeated", "more often than the wire gave cause for"
        elif any(item in sources_of(invariants, each) for each in period.earlier()):
            rule, problem = "earlier", "from before its switch or restart began"
        else:
            rule, problem = "invented", "that nothing on the wire gave cause for"
        yield event_breach(invariants.requirement(rule, delivery.name), delivery, problem)


def sources_of(invariants: Invariants, period: Period) -> dict[Item, list[Frame]]:
    """The frames that carried each item to the SDK."""
    sources = defaultdict[Item, list[Frame]](list)
    for frame in period.frames:
        if frame.direction == "down" and frame.note != "dropped":
            for item in invariants.items_in(period, frame):
                sources[item].append(frame)
    return sources


def event_breach(requirement: str, delivery: Delivery, problem: str) -> Breach:
    problem = f"the application got a {delivery.name} {problem}"
    return Breach(requirement, delivery.step, problem, show(delivery.event.data))


async def _await_owed(context: CaseContext, invariants: Invariants, period: Period) -> list[Breach]:
    """Wait for what the SDK still owes its handlers, and for any copies behind it."""
    device, proxy, frames = period.device, context.proxy, context.tap.frames
    # An SDK that never delivers an event fails the cases that ask for it, and need not fail all others.
    proven = {delivery.name for delivery in period.deliveries}
    if not proxy.is_online(device.name) or context.tap.is_obstructing(device.name):
        return []
    present = _present_connection(invariants, period)
    owed = {item: frame for item, frame in invariants.owed(period, present).items() if item[0] in proven}
    if not owed:
        return []
    missing = {
        (handler, item): frame for item, frame in owed.items() for handler in _due(device, item, frame)
    }
    is_lost, heard, seen = proxy.watch_connection(device.name), 0, len(frames)
    marker = _send_marker(context, device, proven)
    await release_handlers(context, device, device.blocked)

    def is_over() -> bool:
        nonlocal heard, seen
        for each in device.deliveries[heard:]:
            if item := invariants.item_of(each.name, each.event.data):
                missing.pop((each.event.handler, item), None)
        if is_lost() or any(
            each.party == device.name and invariants.is_excuse(each) for each in frames[seen:]
        ):
            missing.clear()
        heard, seen = len(device.deliveries), len(frames)
        if marker and marker not in device.markers:
            return is_lost()
        return all(marker and item[0] == proxy.marker_event for _, item in missing)

    if not await context.until(is_over):
        await context.ping(device)
        is_over()
    return [
        Breach(
            invariants.requirement("lost", item[0]),
            step_of(context, frame),
            f"the application never got a {item[0]} that it was due",
            f"the handler {handler} missed {shorten(frame.text, 400)}",
        )
        for (handler, item), frame in list(missing.items())[:1]
    ]


def _present_connection(invariants: Invariants, period: Period) -> list[Frame]:
    starts = [index for index, frame in enumerate(period.frames) if invariants.session_of(frame) is not None]
    return period.frames[starts[-1] + 1 :] if starts else []


def _due(device: Device, item: Item, frame: Frame) -> Collection[str]:
    """The handlers that are due an item. Nothing says what becomes of an event at which a handler throws."""
    handlers = {name: each for name, each in device.subscriptions.items() if each.event == item[0]}
    if any(each.behaviour == "throw" for each in handlers.values()):
        return ()
    return [
        name
        for name, each in handlers.items()
        if name in device.handlers and each.first_frame <= frame.number
    ]


def _send_marker(context: CaseContext, device: Device, proven: set[str]) -> str:
    """Empty if no marker can show that this SDK has delivered all before it."""
    can_tell = MARKER_HANDLER in device.handlers and context.proxy.marker_event in proven
    return context.proxy.send_marker(device.name) if can_tell and device.agent.hello.ordered_events else ""


def step_of(context: CaseContext, frame: Frame) -> Step:
    return next(
        (step for step in context.instance.case.all_steps() if step.number == frame.step), context.step
    )
