"""The end of a case: waiting for what is still on its way, so that the history can be judged."""

from collections.abc import Callable

from readproof.engine.context import CaseContext
from readproof.engine.history import MARKER_HANDLER, Delivered, History
from readproof.engine.steps.events import release_handlers
from readproof.wire.frames import Frame

IsWaiting = Callable[[History], bool]
"""Whether something that the history lacks may still arrive."""


async def let_history_end(context: CaseContext, is_waiting: IsWaiting) -> None:
    """Wait until nothing is owed, or until a step's time has passed with no progress."""
    proxy, entries = context.proxy, context.tap.entries
    online = [each for each in context.devices.values() if not each.is_raw and proxy.is_online(each.name)]
    for device in online:
        await release_handlers(context, device, device.blocked)
    # A marker brings out any copy that an SDK has queued behind the last event.
    markers = [
        (device, proxy.watch_connection(device.name), proxy.send_marker(device.name))
        for device in online
        if MARKER_HANDLER in device.handlers
        and proxy.is_online(device.name)
        and any(each.name == proxy.marker_event for each in device.deliveries)
    ]
    await context.until(lambda: all(token in each.markers or is_lost() for each, is_lost, token in markers))
    seen, is_over = len(entries), not is_waiting(context.history_so_far())

    def look() -> bool:
        nonlocal seen, is_over
        news, seen = entries[seen:], len(entries)
        if any(
            isinstance(each, Delivered) or (isinstance(each, Frame) and each.kind != "request")
            for each in news
        ):
            is_over = not is_waiting(context.history_so_far())
        return is_over

    if not await context.until(look):
        for device in online:
            await context.ping(device)
