"""Waiting for what is on its way, so that the history can be judged: at `settle`, and at a case's end."""

from typing import Annotated

from readproof.catalogue.vocabulary import vocabulary_of
from readproof.engine.context import CaseContext
from readproof.engine.devices import Device
from readproof.engine.history import MARKER_HANDLER, Delivered, Settled
from readproof.engine.steps.events import release_handlers
from readproof.engine.steps.keys import Holds
from readproof.engine.steps.records import Record, runner
from readproof.wire.frames import Entry, Frame

_QUIET_ROUNDS = 20


class ModelBroken(Exception):
    """The history so far breaks a `must`, so the case ends here."""


class SettleStep(Record, frozen=True, kw_only=True):
    without = ("as",)
    only_looks = True
    settle: Annotated[bool, Holds(const=True)]


@runner(settle=SettleStep)
async def settle(context: CaseContext, _: SettleStep) -> None:
    is_busy = any(each.blocked for each in context.devices.values())
    if not is_busy:
        await let_history_settle(context)
    # What an SDK sends in answer, such as an ack, belongs before this step and not after it.
    for _round in range(_QUIET_ROUNDS):
        frames = len(context.tap.frames)
        for device in (each for each in context.devices.values() if not each.is_raw):
            await context.ping(device)
            await context.until(context.proxy.flush(device.name))
        await context.server.settle()
        if frames == len(context.tap.frames):
            break
    else:
        is_busy = True
    if is_busy:
        return
    await _wait_for_what_is_owed(context)
    history = context.history_so_far()
    if context.judge_of_history.has_failed(history):
        raise ModelBroken
    context.tap.add(Settled(history.online))


async def let_history_settle(context: CaseContext) -> None:
    """Wait until nothing is owed, or until a step's time has passed with no progress."""
    proxy = context.proxy
    online = [each for each in context.devices.values() if not each.is_raw and proxy.is_online(each.name)]
    for device in online:
        await release_handlers(context, device, device.blocked)
    # A marker brings out an event that an SDK still has in its queue, and should not deliver.
    vocabulary = vocabulary_of(context.instance.case.profile)
    marked = [name for name in vocabulary.events if name not in vocabulary.overtaken_events]
    for device in online:
        was_told = any(context.tap.by_channel[device.name, "event", name] for name in marked)
        if was_told and MARKER_HANDLER in device.handlers and proxy.is_online(device.name):
            await _pass_marker(context, device)
    await _wait_for_what_is_owed(context)


async def _pass_marker(context: CaseContext, device: Device) -> None:
    is_lost, token = context.proxy.watch_connection(device.name), context.proxy.send_marker(device.name)
    await context.briefly_until(device, lambda: token in device.markers or is_lost())


async def _wait_for_what_is_owed(context: CaseContext) -> None:
    entries, judge = context.tap.entries, context.judge_of_history
    seen, sides = len(entries), judge.awaited(context.history_so_far())

    def can_end_the_wait(entry: Entry) -> bool:
        """Asking the model takes long, so it is not asked for each frame of an SDK that is at work."""
        if not isinstance(entry, Frame):
            return isinstance(entry, Delivered)
        return "sdk" not in sides or entry.kind == "other" or bool(entry.note) or "error" in entry.view

    def look() -> bool:
        nonlocal seen, sides
        news, seen = entries[seen:], len(entries)
        if any(map(can_end_the_wait, news)):
            sides = judge.awaited(context.history_so_far())
        return not sides

    if not await context.until(look):
        for device in (each for each in context.devices.values() if not each.is_raw):
            await context.ping(device)
        judge.stop_waiting(context.history_so_far())
