"""Opening, connecting and disconnecting devices: the set-up of a case, and the `do` step."""

from abc import ABC, abstractmethod
from typing import Annotated, Literal

from msgspec import field

from readproof.agents.in_process import InProcessAgent
from readproof.agents.protocol import PROTOCOL_SCHEMA
from readproof.catalogue.vocabulary import vocabulary_of
from readproof.engine.barriers import absences_settled, events_delivered
from readproof.engine.context import Call, CaseContext
from readproof.engine.devices import Device, Identity, Subscription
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


class DoStep(Outcome, frozen=True, kw_only=True):
    without = ("expect", "save", "level", "pending")
    action: Annotated[
        Literal["connect", "disconnect", "drop", "reconnect", "restart", "switch"],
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

    @abstractmethod
    def user(self, name: str) -> JsonObject:
        """What `$name` holds for a user."""

    @abstractmethod
    def opening(self, device: Device, is_new_device: bool) -> JsonObject:
        """The `device_id`, `identity`, `endpoint` and `options` of an `open` request."""

    async def open(self, device: Device) -> None:
        """Create the SDK's client and subscribe, so that no event from the first connect is missed."""
        context, profile = self.context, self.context.instance.case.profile
        await self.take_identity(self.begin_identity(device, "open", not device.identities, profile=profile))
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
        device.subscriptions |= {name: Subscription(name) for name in names}

    @runner(do=DoStep)
    async def do(self, context: CaseContext, step: DoStep) -> None:
        device = context.devices[step.party]
        match step.action:
            case "connect":
                await self.connect(device, step)
            case "disconnect":
                await self.let_events_land(device)
                await self._disconnect(device)
            case "drop":
                await self.let_events_land(device)
                context.proxy.cut_off(device.name)
            case "reconnect":
                await self.reconnect(device)
            case "restart":
                await self._restart(device)
            case _:
                raise CaseError(f"the {context.instance.case.profile} profile cannot do '{step.action}'")

    async def connect(self, device: Device, step: Outcome = MUST_SUCCEED) -> None:
        context, proxy, tap, party = self.context, self.context.proxy, self.context.tap, device.name
        if proxy.is_cut_off(party):
            await self._disconnect(device)  # This also ends the SDK's own attempts to reconnect.
        elif device.wants_connection:
            raise CaseError(f"{party} is already connected")
        self.before_connecting(device)
        proxy.expected_party = party
        call = context.begin(device, "connect")
        if not await self.is_held_up(call):
            await conclude(context, call, step)
        proxy.expected_party = ""
        if step.either or (call.request.reply and call.request.reply.error):
            return
        if not await context.until(lambda: proxy.is_online(party) or tap.is_obstructing(party)):
            problem = "connect returned, but the server has no session for it"
            context.fail(device, "connect", Mismatch("", problem))
        device.wants_connection = True
        await self.after_connecting(device)

    async def is_held_up(self, connect: Call) -> bool:
        """An SDK may return from connect only once the calls that follow its login are answered."""
        context, party = self.context, connect.device.name

        def is_waiting() -> bool:
            is_holding = context.proxy.is_online(party) and context.tap.is_holding(party)
            return is_holding and not connect.request.reply

        await context.until(lambda: connect.request.reply or is_waiting())
        if is_waiting():
            await context.ping(connect.device)
        return is_waiting()

    async def reconnect(self, device: Device) -> None:
        context, proxy = self.context, self.context.proxy
        if not proxy.is_cut_off(device.name):
            raise CaseError(f"{device.name} has not lost its connection")
        self.before_connecting(device)
        proxy.restore(device.name)
        if not await context.until(lambda: proxy.is_online(device.name)):
            await context.ping(device)
            mismatch = Mismatch("", "the SDK did not reconnect", context.waited(device.name))
            context.fail(device, "reconnect", mismatch)
        await self.after_connecting(device)

    async def _restart(self, device: Device) -> None:
        """The application ends and starts again on the same folder. Its network goes first."""
        context = self.context
        await self.let_events_land(device)
        context.proxy.cut_off(device.name)
        await release_handlers(context, device, device.blocked)
        await context.ask(device, "close")
        self.end_old_connections(device)
        device.wants_connection = False
        device.handlers.clear()
        await self.open(device)
        await self.connect(device)

    def before_connecting(self, device: Device) -> None:
        device.connects += 1
        device.connected_at_frame = len(self.context.tap.frames)

    async def after_connecting(self, device: Device) -> None:
        """A profile waits here for whatever its SDKs do after a connect."""
        await self.context.server.settle()

    async def let_events_land(self, device: Device) -> None:
        """Deliver the events in flight first, so that they do not race the disconnect."""
        context = self.context
        await absences_settled(context, device.name)
        if any(
            frame.kind == "event" and frame.party == device.name and frame.name in device.handlers
            for frame in context.tap.frames[device.connected_at_frame :]
        ):
            await events_delivered(context, device)

    async def _disconnect(self, device: Device) -> None:
        device.wants_connection = False
        await self.context.ask(device, "disconnect")
        self.end_old_connections(device)

    def end_old_connections(self, device: Device) -> None:
        """No requirement says that an SDK closes a socket that it has done with, and some leave it open."""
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
        device.device_id = result["device_id"]
        if context.nonce not in device.device_id and "device_id" not in device.spec.options:
            context.label(device.device_id, f"${device.name}.device_id")
        context.saved[device.name] = {**self.user(device.user), "device_id": device.device_id}
        if device.identities and not begun_at:
            begun_at = await context.ping(device)  # A handler that was already running may report late.
        is_restart = call.op == "open" and bool(device.identities)
        context.tap.add(Identified(device.name, context.saved[device.name], begun_at, is_restart))
        device.identities.append(
            Identity(context.saved[device.name], len(context.tap.frames), begun_at, is_restart)
        )
        return (await context.reply(call)).position
