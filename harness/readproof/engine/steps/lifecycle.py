"""Opening, connecting and disconnecting devices: the set-up of a case, and the `do` step."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal

from msgspec import field

from readproof.agents.in_process import InProcessAgent
from readproof.agents.protocol import PROTOCOL_SCHEMA
from readproof.catalogue.vocabulary import vocabulary_of
from readproof.engine.barriers import absences_settled, events_delivered
from readproof.engine.context import Call, CaseContext
from readproof.engine.devices import Device
from readproof.engine.history import MARKER_HANDLER, Identified
from readproof.engine.results import Mismatch
from readproof.engine.steps.calls import conclude
from readproof.engine.steps.events import release_handlers
from readproof.engine.steps.keys import Holds, UserName
from readproof.engine.steps.records import Outcome, runner
from readproof.errors import CaseError
from readproof.files.schema import load_schema
from readproof.values import Json, JsonObject

MUST_SUCCEED = Outcome()
_QUEUED_SECONDS = 0.2
"""How long a call may take before it counts as queued behind an earlier one."""


class DoStep(Outcome, frozen=True, kw_only=True):
    without = ("expect", "save")
    action: Annotated[
        Literal["connect", "disconnect", "drop", "online", "reconnect", "restart", "switch"],
        Holds(needs="auto_reconnect", when=["reconnect"]),
    ] = field(name="do")
    user: UserName = ""
    new_device: bool = False


class Lifecycle(ABC):
    """A profile says who its users and devices are, and may add to what a connect involves."""

    def __init__(self, context: CaseContext, raw_agent: InProcessAgent) -> None:
        self.context = context
        self.raw_agent = raw_agent
        """The profile's `wire` client."""
        self._connects: dict[Device, Call] = {}
        """Each device's latest connect, until a disconnect, a restart or a switch follows it."""

    @abstractmethod
    def user(self, name: str) -> JsonObject:
        """What `$name` holds for a user."""

    @abstractmethod
    def opening(self, device: Device, is_new_device: bool) -> JsonObject:
        """The `device_id`, `identity`, `endpoint` and `options` of an `open` request."""

    async def add_user(self, name: str) -> None:
        """Register a user that the case did not declare, unless that has been done."""
        raise CaseError(f"the {self.context.instance.case.profile} profile cannot add a user")

    async def open(self, device: Device) -> None:
        """Create the SDK's client and subscribe, so that no event from the first connect is missed."""
        context, profile = self.context, self.context.instance.case.profile
        fields = {"profile": profile, **({"debug": True} if context.sdk_log else {})}
        await self.take_identity(self.begin_identity(device, "open", not device.device_id, **fields))
        vocabulary = vocabulary_of(profile)
        names = [*vocabulary.events, *(vocabulary.definitions["raw_event"]["enum"] if device.is_raw else ())]
        handlers = {name: name for name in names} | {MARKER_HANDLER: context.proxy.marker_event}
        calls = {
            handler: context.begin(device, "subscribe", event=name, handler=handler, behaviour="report")
            for handler, name in handlers.items()
        }
        for handler, call in calls.items():
            # An SDK that is being written test-first need not know every event yet.
            if error := (await context.reply(call, is_optional=True)).error:
                device.unsubscribable[handler] = error["message"]
            else:
                device.handlers.add(handler)

    @runner(do=DoStep)
    async def do(self, context: CaseContext, step: DoStep) -> None:
        device = context.devices[step.party]
        match step.action:
            case "connect":
                await self.connect(device, step)
            case "disconnect":
                await self.let_events_land(device)
                await self.disconnect(device)
            case "drop":
                await self.let_events_land(device)
                context.proxy.cut_off(device.name)
            case "reconnect":
                await self._reconnect(device, step)
            case "online":
                await self._bring_online(device)
            case "restart":
                await self._restart(device, step)
            case _:
                raise CaseError(f"the {context.instance.case.profile} profile cannot do '{step.action}'")

    async def connect(self, device: Device, step: Outcome = MUST_SUCCEED) -> None:
        context, proxy, earlier = self.context, self.context.proxy, self._connects.get(device)
        if device.wants_connection and not proxy.is_cut_off(device.name):
            raise CaseError(f"{device.name} is already connected")
        is_busy = proxy.is_online(device.name) or (earlier and not _has_failed(earlier))
        if is_busy or proxy.is_cut_off(device.name):
            await self.disconnect(device)  # This also ends the SDK's own attempts to connect.
        self.before_connecting(device)
        call = self._connects[device] = context.begin(device, "connect")
        if step.pending:
            context.calls[step.pending] = partial(self._end_connect, call)
            await context.until(lambda: call.request.reply or self.is_obstructed(device))
        else:
            await self._end_connect(call, step)

    async def _end_connect(self, call: Call, step: Outcome) -> None:
        """Judge a connect as the step asks, and wait for what follows a successful one."""
        context, proxy, device = self.context, self.context.proxy, call.device
        is_ended = self._connects.get(device) is not call or proxy.is_cut_off(device.name)
        if is_ended and step.either:  # No document says how soon such a call returns.
            is_waiting = not await self.let_return(call)
        else:
            is_waiting = await self.is_held_up(call, in_login=step.either)
        if not is_waiting:
            if not call.request.reply:
                self._refuse_obstructed_login(device)
            await conclude(context, call, step)
        self._stop_expecting()
        if is_ended or _has_failed(call):
            return
        if not step.either:
            if not await self._is_online_or_obstructed(device):
                problem = "connect returned, but the server has no session for it"
                context.fail(device, "connect", Mismatch("", problem))
            device.wants_connection = True
        await self.after_connecting(device)

    async def is_held_up(self, connect: Call, in_login: bool = False) -> bool:
        """Wait for a connect. True if it waits for an obstructed frame that follows its login.

        An SDK may return from connect only after its catch-up. With `in_login`, any frame counts.
        """
        context, device = self.context, connect.device

        def is_waiting() -> bool:
            counts = in_login or context.proxy.is_online(device.name)
            return counts and not connect.request.reply and self.is_obstructed(device)

        await context.until(lambda: connect.request.reply or is_waiting())
        if is_waiting():
            await context.ping(device)
        return is_waiting()

    async def let_return(self, call: Call) -> bool:
        """Give a call the time to return that it needs if nothing keeps it waiting. True if it did."""
        if not call.request.reply:
            await self.context.ping(call.device)
        return bool(await self.context.until(lambda: call.request.reply, seconds=_QUEUED_SECONDS))

    async def _reconnect(self, device: Device, step: Outcome) -> None:
        if not self.context.proxy.is_cut_off(device.name):
            raise CaseError(f"{device.name} has not lost its connection")
        self.before_connecting(device)
        self.context.proxy.restore(device.name)
        if step.pending:
            self.context.calls[step.pending] = partial(self._end_reconnect, device)
            await self._is_online_or_obstructed(device)
        else:
            await self._end_reconnect(device, step)

    async def _end_reconnect(self, device: Device, step: Outcome) -> None:
        context, is_online = self.context, partial(self.context.proxy.is_online, device.name)
        if not step.either and not await context.until(is_online):
            self._refuse_obstructed_login(device)
            await self._report_no_reconnect(device)
            await self.disconnect(device)  # It was only a warning, so the case goes on.
            await self.connect(device)
        else:
            await self.after_connecting(device)

    async def _bring_online(self, device: Device) -> None:
        if await self._comes_online(device):
            device.wants_connection = True
            await self.after_connecting(device)
            return
        if device.wants_connection or device in self._connects:
            await self.disconnect(device)
        await self.connect(device)

    async def _comes_online(self, device: Device) -> bool:
        """Wait for a session that the SDK has, is opening or owes. False if it needs a new connect."""
        context, proxy, connect = self.context, self.context.proxy, self._connects.get(device)
        was_cut_off, has_connected = proxy.is_cut_off(device.name), device.wants_connection
        if connect:
            is_held_up = not was_cut_off and await self.is_held_up(connect, in_login=True)
            if is_held_up and proxy.is_online(device.name):
                return True
            has_connected = bool(connect.request.reply) and not _has_failed(connect)
        if not has_connected or (proxy.is_online(device.name) and not was_cut_off):
            return has_connected
        if "auto_reconnect" not in device.agent.hello.traits or device.is_raw:
            return False
        if was_cut_off:
            self.before_connecting(device)
            proxy.restore(device.name)
        if not was_cut_off or self.was_login_disturbed(device):
            # An SDK may give up after a refused login, or when the server has sent it away.
            await context.briefly_until(
                device, lambda: proxy.is_online(device.name) or self.is_obstructed(device)
            )
        elif not await self._is_online_or_obstructed(device):
            await self._report_no_reconnect(device)
        return proxy.is_online(device.name)

    async def _is_online_or_obstructed(self, device: Device) -> bool:
        context = self.context
        return bool(
            await context.until(lambda: context.proxy.is_online(device.name) or self.is_obstructed(device))
        )

    async def _report_no_reconnect(self, device: Device) -> None:
        await self.context.ping(device)
        mismatch = Mismatch("", "the SDK did not reconnect", self.context.waited(device.name))
        self.context.judge(device.name, "reconnect", mismatch)

    def _refuse_obstructed_login(self, device: Device) -> None:
        if self.is_obstructed(device):
            raise CaseError(
                f"{device.name} cannot connect while the case holds or drops a frame of its login; "
                "add `pending: NAME` and release the frame before the `await`, or use `either: true`"
            )

    def is_obstructed(self, device: Device) -> bool:
        """Whether a frame of the device's present connection is held, or was dropped."""
        frames = self.context.tap.frames[device.connected_at_frame :]
        return any(frame.party == device.name and frame.arrived is None for frame in frames)

    def was_login_disturbed(self, device: Device) -> bool:
        """Whether a rule of the case has met a frame of one of the device's logins."""
        return False

    async def _restart(self, device: Device, step: Outcome) -> None:
        """End the application and start it again on the same folder. Its network goes first."""
        context = self.context
        await self.let_events_land(device)
        context.proxy.cut_off(device.name)
        await release_handlers(context, device, device.blocked)
        await context.result(await self.begin_ending(device, partial(context.begin, device, "close")))
        self.end_old_connections(device)
        device.handlers.clear()
        await self.open(device)
        await self.connect(device, step)

    def assume(self, device: Device, is_connected: bool) -> None:
        """Take note of the outcome of connects that another step has made."""
        device.wants_connection = is_connected
        self._connects.pop(device, None)

    def before_connecting(self, device: Device) -> None:
        self.context.proxy.expected_party = device.name
        device.connects += 1
        device.connected_at_frame = len(self.context.tap.frames)

    async def after_connecting(self, device: Device) -> None:
        """Wait for whatever the profile's SDKs do after a connect."""
        self._stop_expecting()
        await self.context.server.settle()

    def _stop_expecting(self) -> None:
        """Give new sockets to the latest connect that has not returned, if there is one."""
        unanswered = [each.name for each, connect in self._connects.items() if not connect.request.reply]
        self.context.proxy.expected_party = unanswered[-1] if unanswered else ""

    async def let_events_land(self, device: Device) -> None:
        """Deliver the events in flight first, so that they do not race the disconnect."""
        context = self.context
        await absences_settled(context, (each for each in context.absences if each.step.party == device.name))
        if any(
            frame.kind == "event" and frame.party == device.name and frame.name in device.handlers
            for frame in context.tap.frames[device.connected_at_frame :]
        ):
            await events_delivered(context, device)

    async def disconnect(self, device: Device) -> None:
        context = self.context
        await context.result(await self.begin_ending(device, partial(context.begin, device, "disconnect")))
        self.end_old_connections(device)

    async def begin_ending(self, device: Device, begin: Callable[[], Call]) -> Call:
        """Begin a call that ends the device's connection.

        An SDK may queue or refuse it while a connect is under way. That connect is then made to fail.
        """
        device.wants_connection = False
        connect, call = self._connects.pop(device, None), begin()
        if not connect or connect.request.reply or (await self.let_return(call) and not _has_failed(call)):
            return call
        self.end_old_connections(device)
        await self.context.until(lambda: connect.request.reply)
        return begin() if await self.let_return(call) and _has_failed(call) and call.op != "close" else call

    def end_old_connections(self, device: Device) -> None:
        """Abort the device's sockets. No requirement says that an SDK closes one that it has done with."""
        self.context.proxy.cut_off(device.name)
        self.context.proxy.restore(device.name)

    def begin_identity(self, device: Device, op: str, is_new_device: bool, **fields: Json) -> Call:
        opening = self.opening(device, is_new_device)
        # Some SDKs keep their device id in their folder, so a new device needs a new folder.
        device.folders += is_new_device
        folder = device.agent.scratch_folder(f"{device.handle}-{device.folders}")
        return self.context.begin(device, op, folder=folder, **opening, **fields)

    async def take_identity(self, call: Call, begun_at: int = 0) -> int:
        """Learn the device id that the SDK chose. Returns the reply's place in the agent's stream.

        `begun_at` is an earlier place by which the SDK is known to have begun the change.
        """
        context, device = self.context, call.device
        result = await context.result(call)
        for violation in load_schema(PROTOCOL_SCHEMA, "opened").violations(result):
            raise device.agent.fail(
                f"answered {call.subject} wrongly: {violation.cause}", "reply {device_id}"
            )
        was_open, device.device_id = bool(device.device_id), result["device_id"]
        if context.nonce not in device.device_id and "device_id" not in device.spec.options:
            context.label(device.device_id, f"${device.name}.device_id")
        context.saved[device.name] = {**self.user(device.user), "device_id": device.device_id}
        if was_open and not begun_at:
            begun_at = await context.ping(device)  # A handler that was already running may report late.
        is_restart = call.op == "open" and was_open
        context.tap.add(Identified(device.name, context.saved[device.name], begun_at, is_restart))
        return (await context.reply(call)).position


def _has_failed(call: Call) -> bool:
    return bool(call.request.reply and call.request.reply.error)
