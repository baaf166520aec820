"""The `overlap` step: the application connects or disconnects while it already does, or has done so."""

from typing import Annotated, Literal

from msgspec import field

from readproof.catalogue.model import Level
from readproof.engine.barriers import connection_regained
from readproof.engine.context import Call, CaseContext
from readproof.engine.devices import Device
from readproof.engine.results import Mismatch
from readproof.engine.steps.keys import Holds
from readproof.engine.steps.lifecycle import Lifecycle
from readproof.engine.steps.records import Record, runner
from readproof.errors import CaseError
from readproof.profiles.aun.proxy import AunProxy

_PAIRS = [
    ["connect", "connect"],
    ["connect", "disconnect"],
    ["connected", "connect"],
    ["disconnect", "connect"],
    ["reconnect", "connect"],
]

Action = Literal["connect", "connected", "disconnect", "reconnect"]


class OverlapStep(Record, frozen=True, kw_only=True):
    actions: Annotated[
        tuple[Action, Action], Holds(enum=_PAIRS, needs="auto_reconnect", when=[["reconnect", "connect"]])
    ] = field(name="overlap")
    level: Level = "must"


class Overlaps:
    def __init__(self, context: CaseContext, proxy: AunProxy, lifecycle: Lifecycle) -> None:
        self._context = context
        self._proxy = proxy
        self._lifecycle = lifecycle

    @runner(overlap=OverlapStep)
    async def overlap(self, context: CaseContext, step: OverlapStep) -> None:
        device, (first, second) = context.devices[step.party], step.actions
        if device.is_raw or device.wants_connection == (first == "connect"):
            raise CaseError(f"{device.name} needs an SDK that can {first}")
        await self._lifecycle.let_events_land(device)
        if first == "disconnect":
            await connection_regained(context, device)
        self._lifecycle.before_connecting(device)
        overlapped = {
            "connect": self._during_connect,
            "connected": self._begin_second,
            "disconnect": self._during_disconnect,
            "reconnect": self._during_reconnect,
        }
        later = await overlapped[first](device, second)
        # An SDK may refuse a call while another is under way. Its own reconnect then goes on.
        is_refused = await self._is_refused(later) and first != "reconnect"
        if is_refused and self._proxy.is_online(device.name) != (second == "connect"):
            await self._repeat(device, second)
        await self._expect_state(device, first, second)
        self._proxy.expected_party = ""

    async def _during_connect(self, device: Device, second: Action) -> Call:
        self._proxy.bar(device.name)
        earlier = self._context.begin(device, "connect")
        await self._context.until(lambda: self._proxy.is_connecting(device.name) or earlier.request.reply)
        later = await self._begin_second(device, second)
        self._proxy.restore(device.name)
        await self._is_refused(earlier)
        return later

    async def _during_disconnect(self, device: Device, second: Action) -> Call:
        socket = self._proxy.connection(device.name).socket
        socket.may_end.clear()
        earlier = self._context.begin(device, "disconnect")
        await self._context.until(lambda: not socket.is_open or earlier.request.reply)
        later = await self._begin_second(device, second)
        if len(self._proxy.connections_of(device.name)) > 1:  # The SDK has not queued the connect.
            await self._context.until(lambda: later.request.reply or self._proxy.is_online(device.name))
            await self._context.ping(device)
        socket.may_end.set()
        await self._context.reply(earlier)
        return later

    async def _during_reconnect(self, device: Device, second: Action) -> Call:
        self._proxy.cut_off(device.name)
        await self._context.until(lambda: self._proxy.is_connecting(device.name))
        later = await self._begin_second(device, second)
        self._proxy.restore(device.name)
        return later

    async def _begin_second(self, device: Device, action: Action) -> Call:
        call = self._context.begin(device, action)
        await self._lifecycle.let_return(call)
        return call

    async def _is_held_up(self, call: Call) -> bool:
        return call.op == "connect" and await self._lifecycle.is_held_up(call)

    async def _is_refused(self, call: Call) -> bool:
        """Waits for the call, unless it is waiting for a frame that the case holds."""
        return not await self._is_held_up(call) and bool((await self._context.reply(call)).error)

    async def _repeat(self, device: Device, action: Action) -> None:
        call = self._context.begin(device, action)
        if not await self._is_held_up(call):
            await self._context.result(call)

    async def _expect_state(self, device: Device, first: Action, second: Action) -> None:
        """Judge the device's state, and mend a wrong one, so that the case can go on."""
        context, proxy, is_wanted = self._context, self._proxy, second == "connect"
        await context.until(proxy.flush(device.name))
        if not await context.briefly_until(device, lambda: proxy.is_online(device.name) == is_wanted):
            problem = f"after a {second} during a {first}, the SDK has {'no' if is_wanted else 'a'} session"
            context.judge(device.name, "overlap", Mismatch("", problem))
            await self._lifecycle.disconnect(device)
            if is_wanted:
                await self._repeat(device, "connect")
        self._lifecycle.assume(device, is_wanted)
        if is_wanted:
            await self._lifecycle.after_connecting(device)
