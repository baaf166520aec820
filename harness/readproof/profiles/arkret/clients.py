"""What the harness tells the SDKs of a case behind its steps: keys and the time."""

from readproof.engine.barriers import events_delivered
from readproof.engine.context import CaseContext
from readproof.engine.devices import Device
from readproof.engine.history import MARKER_HANDLER, Controlled
from readproof.engine.results import Mismatch
from readproof.engine.steps.calls import begin_call
from readproof.profiles.arkret.accounts import Accounts
from readproof.profiles.arkret.proxy import ArkretProxy
from readproof.profiles.arkret.reference.formats import digest, encode, scope_id
from readproof.values import JsonObject


def group_state_ref(scope_ref: JsonObject, epoch: str) -> str:
    """This stands in for the hash of the scope's MLS group state."""
    return digest(f"{scope_id(scope_ref)} {epoch}".encode())


async def install_key(
    context: CaseContext, device: Device, scope_ref: JsonObject, accounts: Accounts
) -> None:
    epoch = accounts.epoch(scope_ref)
    params = {
        "scope_ref": scope_ref,
        "epoch": epoch,
        "group_state_ref": group_state_ref(scope_ref, epoch),
        "secret": encode(accounts.secret(scope_ref, epoch)),
    }
    if not device.is_raw:
        await context.result(begin_call(context, device, "keys.install", params))


async def tell_sdks(context: CaseContext, method: str, params: JsonObject) -> None:
    for device in context.devices.values():
        if not device.is_raw:
            await context.result(begin_call(context, device, method, params))


async def let_sdks_catch_up(context: CaseContext) -> None:
    """The two streams are independent, but a receipt must not overtake the commit it names."""
    for device in context.devices.values():
        if not device.is_raw:
            await let_sdk_catch_up(context, device)


async def let_sdk_catch_up(context: CaseContext, device: Device) -> None:
    """Waits until the client has taken in all that it was sent, and records it if heartbeats prove so."""
    before = len(context.tap.entries)
    is_proof = (
        context.proxy.is_online(device.name) and MARKER_HANDLER in device.handlers and not device.blocked
    )
    await events_delivered(context, device)
    if is_proof:
        context.tap.add(Controlled("barrier", {"device": device.name, "before": before}))


async def let_sdk_recover(context: CaseContext, proxy: ArkretProxy, device: Device, operation: str) -> None:
    """A client may pass over a malformed frame, or subscribe again. Returns once it has done either."""
    party = device.name
    if device.is_raw or device.blocked or MARKER_HANDLER not in device.handlers or not proxy.is_online(party):
        return
    streams = [stream for stream in proxy.streams_of(party) if stream.operation == operation]
    token = proxy.send_heartbeats(party, streams)

    def has_recovered() -> bool:
        is_replaced = set(streams).isdisjoint(proxy.streams_of(party)) and proxy.is_online(party)
        return token in device.markers or is_replaced

    if not await context.until(has_recovered):
        await context.ping(device)
        problem = "after this frame the SDK neither passed on a heartbeat nor subscribed again"
        context.fail(device, "barrier", Mismatch("", problem, context.waited(party)))
