"""What the harness tells the SDKs of a case behind its steps: keys and the time."""

from readproof.engine.barriers import events_delivered
from readproof.engine.context import CaseContext
from readproof.engine.devices import Device
from readproof.engine.history import MARKER_HANDLER, Controlled
from readproof.engine.results import Mismatch
from readproof.engine.steps.calls import begin_call
from readproof.profiles.arkret.accounts import Accounts
from readproof.profiles.arkret.model import has_debts
from readproof.profiles.arkret.model.debts import WINDOW_MS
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


async def set_clocks(context: CaseContext, now: int) -> None:
    for device in context.devices.values():
        if not device.is_raw and "virtual_clock" in device.agent.hello.traits:
            await context.result(begin_call(context, device, "clock.set", {"now": now}))


async def let_real_timers_run(context: CaseContext, ms: int) -> None:
    """Waits until no client with a real clock has a cursor or a receipt to send, but for `ms` at most."""
    deadline = context.tap.now() + min(ms, 2 * WINDOW_MS) / 1000 * max(context.timeout_scale, 1)
    for device in (each for each in context.devices.values() if "real_clock" in each.agent.hello.traits):
        while context.proxy.is_online(device.name) and has_debts(context.history_so_far(), device.name):
            if (seconds := deadline - context.tap.now()) <= 0:
                await context.ping(device)
                context.tap.add(Controlled("waited", {"device": device.name}))
                break
            await context.activity.next(seconds)


async def let_sdks_catch_up(context: CaseContext) -> None:
    """The two streams are independent, but a receipt must not overtake the commit it names."""
    for device in context.devices.values():
        if not device.is_raw:
            await let_sdk_catch_up(context, device)


async def let_sdk_catch_up(context: CaseContext, device: Device) -> None:
    """Waits until the client has taken in all that it was sent. Records it if there is proof."""
    proxy, party, before = context.proxy, device.name, len(context.tap.entries)
    assert isinstance(proxy, ArkretProxy)
    if party in proxy.polling_parties and proxy.is_online(party):
        if not await context.until(lambda: proxy.has_polled(party)):
            await context.ping(device)
            context.fail(device, "barrier", Mismatch("", "the SDK did not poll again", context.waited(party)))
        is_proof, before = True, len(context.tap.entries)
    else:
        is_proof = proxy.is_online(party) and MARKER_HANDLER in device.handlers and not device.blocked
        await events_delivered(context, device)
    if is_proof:
        context.tap.add(Controlled("barrier", {"device": party, "before": before}))


async def let_sdk_recover(context: CaseContext, proxy: ArkretProxy, device: Device, operation: str) -> None:
    """A client may pass over a malformed frame, or subscribe again. Returns once it has done either."""
    if (party := device.name) in proxy.polling_parties:
        await let_sdk_catch_up(context, device)
    if device.is_raw or device.blocked or MARKER_HANDLER not in device.handlers or not proxy.is_online(party):
        return
    streams = proxy.streams_of(party, operation)
    token = proxy.send_heartbeats(party, streams)

    def has_recovered() -> bool:
        is_replaced = set(streams).isdisjoint(proxy.streams_of(party)) and proxy.is_online(party)
        return token in device.markers or is_replaced

    if not await context.until(has_recovered):
        await context.ping(device)
        problem = "after this frame the SDK neither passed on a heartbeat nor subscribed again"
        context.fail(device, "barrier", Mismatch("", problem, context.waited(party)))
