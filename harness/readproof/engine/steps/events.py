"""What the application hears, and what it must not."""

from collections.abc import Callable

from readproof.agents.protocol import AppEvent
from readproof.catalogue.model import Step
from readproof.engine.barriers import events_delivered
from readproof.engine.context import CaseContext
from readproof.engine.devices import Device
from readproof.engine.profile import CaseError
from readproof.engine.results import Mismatch
from readproof.values import show


async def event(context: CaseContext, step: Step) -> None:
    device, name = context.device(step), step.fields["event"]
    unread, wanted = device.unread[step.fields.get("handler", name)], _filter(context, step, device)
    was_online, is_lost = context.world.is_online(device), context.world.watch_connection(device)

    def hung_up() -> bool:
        return was_online and is_lost()

    await context.until(lambda: any(map(wanted, unread)) or hung_up())
    detail = "the SDK dropped its connection instead" if hung_up() else ""
    if not any(map(wanted, unread)):
        await context.ping(device)
    if taken := next(filter(wanted, unread), None):
        unread.remove(taken)
        context.expect(device.name, name, taken.data, device.matcher)
    else:
        problem = f"expected {name}, but the application got none"
        context.judge(device.name, "", Mismatch("", problem, detail or context.waited(device.name)))


async def no_event(context: CaseContext, step: Step) -> None:
    device, name = context.device(step), step.fields["no_event"]
    unread, wanted = device.unread[step.fields.get("handler", name)], _filter(context, step, device)
    since = device.switched_at if "since" in step.fields else 0
    reported: set[AppEvent] = set()

    def judge(is_excused: Callable[[AppEvent], bool], when: str) -> None:
        found = [
            e for e in unread if e.position > since and wanted(e) and e not in reported and not is_excused(e)
        ]
        reported.update(found)
        if found:
            problem = f"expected no {name}, but the application got one{when}"
            context.judge(device.name, "", Mismatch("", problem, show(found[0].data)))

    # The second marker flushes out an event that the SDK holds back until after the next one.
    await events_delivered(context, device, markers=2)
    judge(lambda _: False, "")
    actions, frames = context.actions, len(context.tap.frames)

    async def check_again() -> None:
        judge(
            lambda late: context.actions > actions and context.world.is_explained(device, late, frames),
            " later",
        )

    context.final_checks.append((step, check_again))


def _filter(context: CaseContext, step: Step, device: Device) -> Callable[[AppEvent], bool]:
    if "where" not in step.fields:
        return lambda _: True
    where, matcher = context.pattern(step.fields["where"]), device.matcher
    return lambda heard: matcher.matches(where, heard.data)


async def subscribe(context: CaseContext, step: Step) -> None:
    device, name = context.device(step), step.fields["subscribe"]
    handler, behaviour = step.fields.get("name", name), step.fields.get("behaviour", "report")
    if handler in device.handlers:
        raise CaseError(f"{device.name} already has the handler '{handler}'; give this one a name")
    await context.ask(device, "subscribe", event=name, handler=handler, behaviour=behaviour)
    device.handlers.add(handler)
    if behaviour == "block":
        device.blocked.add(handler)
    context.releases[handler] = lambda _: release_handlers(context, device, {handler})


async def unsubscribe(context: CaseContext, step: Step) -> None:
    device, handler = context.device(step), step.fields["unsubscribe"]
    if handler not in device.handlers:
        raise CaseError(f"{device.name} has no handler '{handler}'")
    await context.ask(device, "unsubscribe", handler=handler)
    device.handlers.remove(handler)


async def release_handlers(context: CaseContext, device: Device, handlers: set[str]) -> None:
    for handler in sorted(handlers & device.blocked):
        device.blocked.remove(handler)
        await context.ask(device, "release", handler=handler)
