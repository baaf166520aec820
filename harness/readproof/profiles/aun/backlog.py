"""Letting an SDK fetch the group messages that waited for it, so that the next send does not race it."""

from collections.abc import Callable

from readproof.engine.context import CaseContext
from readproof.engine.devices import Device
from readproof.profiles.aun.model.shapes import MESSAGE_EVENTS
from readproof.values import objects_at, text_at
from readproof.wire.frames import Frame

_HINT = "group.online_unread_hint"
_PULL = "group.v2.pull"


async def let_backlog_land(context: CaseContext, device: Device, is_hindered: Callable[[], bool]) -> None:
    """Wait until waiting group messages are fetched, or until something hinders that."""

    def frames() -> list[Frame]:
        since = context.tap.frames[device.connected_at_frame :]
        return [each for each in since if each.party == device.name and each.arrived is not None]

    hinted = {_group_of(each) for each in frames() if text_at(each.view, "params", "kind") == _HINT}
    options = device.spec.options
    pulls = options.get("background_sync", True) and options.get("connection") != "short"
    if is_hindered() or not (hinted and pulls and MESSAGE_EVENTS["group"] in device.handlers):
        return

    def has_landed() -> bool:
        pages = [each for each in frames() if each.kind == "response" and _PULL in (each.name, *each.aliases)]
        rows = (row for page in pages for row in objects_at(page.view.get("result"), "messages"))
        fetched = {text_at(row, "message_id") for row in rows}
        delivered = {text_at(each.data, "message_id") for each in device.deliveries}
        is_done = hinted <= set(map(_group_of, pages)) and fetched <= delivered
        return is_done or is_hindered()

    if await context.briefly_until(device, has_landed):
        await context.until(context.proxy.flush(device.name))
        await context.ping(device)


def _group_of(frame: Frame) -> str:
    return text_at(frame.view, "params", "group_id")
