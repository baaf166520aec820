"""What AUN adds to a device's life: its identity, the catch-up after each connect, and the switch."""

import math
import re
from collections.abc import Mapping
from functools import partial

from readproof.catalogue.model import Case
from readproof.engine.context import Call, CaseContext
from readproof.engine.devices import Device
from readproof.engine.history import Delivered
from readproof.engine.steps.events import release_handlers
from readproof.engine.steps.lifecycle import DoStep, Lifecycle
from readproof.errors import CaseError
from readproof.profiles.aun.backlog import let_backlog_land
from readproof.profiles.aun.connections import Party, is_login
from readproof.profiles.aun.impostor import impostor_rule
from readproof.profiles.aun.model.shapes import CATCH_UP_EVENT
from readproof.profiles.aun.proxy import AunProxy
from readproof.profiles.aun.raw_client import RawAgent
from readproof.profiles.aun.reference.rpc import domain_of
from readproof.profiles.aun.signing import PUT_PREKEY, new_prekey
from readproof.profiles.aun.users import Users
from readproof.values import JsonObject, objects_at, text_at, to_json
from readproof.wire.frames import Frame
from readproof.wire.listening import Listener

_CLOSING_SECONDS = 0.3


def gateway_url(listener: Listener) -> str:
    return f"{listener.url('ws')}/aun"


class AunLifecycle(Lifecycle):
    def __init__(
        self, context: CaseContext, proxy: AunProxy, users: Users, listeners: Mapping[str, Listener]
    ) -> None:
        super().__init__(context, RawAgent(context.activity, users.credentials.__getitem__, proxy.dial))
        self._proxy = proxy
        self._users = users
        self._listeners = listeners
        self._targets = _targeted_devices(context.instance.case)
        self._connects_at_switch: dict[Device, int] = {}

    def user(self, name: str) -> JsonObject:
        return {"aid": self._users.aids[name], "domain": domain_of(self._users.aids[name])}

    async def add_user(self, name: str) -> None:
        if name not in self._users.aids:
            await self._users.add(name, {})

    def opening(self, device: Device, is_new_device: bool) -> JsonObject:
        aid, options = self._users.aids[device.user], dict(device.spec.options)
        party = self._proxy.parties.setdefault(device.name, Party(device.name, is_raw=device.is_raw))
        party.aid, party.slot = aid, options.get("slot", "default")
        party.is_anonymous = not options.get("authenticate", True)
        party.wants_eager_challenge = options.pop("eager_challenge", False)
        if untrusted := options.pop("untrusted_server", False):
            self.context.tap.rules.append(impostor_rule(device.name, spared=untrusted == "later"))
        chosen = self.context.value(options.pop("device_id", ""))
        device_id = device.device_id if not is_new_device else "" if device.device_id else chosen
        gateways = {each: gateway_url(self._listeners[domain_of(each)]) for each in self._users.aids.values()}
        # An SDK that registers itself also finds its gateway itself, where the names lead to it.
        is_discoverable = self._listeners[domain_of(aid)].is_published and aid not in self._users.credentials
        return {
            "device_id": device_id or self._users.fresh_name(device.name),
            "identity": self._users.identity(device.user),
            "endpoint": {
                "gateway": gateways[aid],
                "gateways": {} if is_discoverable else gateways,
                "root_ca_pem": self._users.root_ca_pem,
            },
            "options": {"slot": "default", "background_sync": True, "connection": "long", **options},
        }

    async def take_identity(self, call: Call, begun_at: int = 0) -> int:
        position = await super().take_identity(call, begun_at)
        self._proxy.parties[call.device.name].device_id = call.device.device_id
        return position

    async def do(self, context: CaseContext, step: DoStep) -> None:
        if step.action == "switch":
            await self._switch(context.devices[step.party], step)
        else:
            await super().do(context, step)

    def is_obstructed(self, device: Device) -> bool:
        return any(each.is_obstructed for each in self._proxy.connections_of(device.name))

    def was_login_disturbed(self, device: Device) -> bool:
        fired = (rule.channel for _, rule in self.context.rules if rule.has_fired)
        return any(party == device.name and is_login(name) for party, _, name in fired)

    def before_connecting(self, device: Device) -> None:
        super().before_connecting(device)
        self._discard_catch_ups(device, math.inf)

    async def after_connecting(self, device: Device) -> None:
        """Wait for the SDK's catch-up and backlog, so that they do not race the next steps."""
        context = self.context

        def is_hindered() -> bool:
            is_away = not self._proxy.is_online(device.name)
            return is_away or bool(device.is_raw or device.blocked) or self.is_obstructed(device)

        await self._publish_prekey(device)
        if CATCH_UP_EVENT in device.handlers:
            await context.briefly_until(device, lambda: is_hindered() or self._own_catch_up(device))
            if own := self._own_catch_up(device):
                self._discard_catch_ups(device, own.position)
        await super().after_connecting(device)
        await let_backlog_land(context, device, is_hindered)

    async def _publish_prekey(self, device: Device) -> None:
        """Publish a prekey for a device that has none. A server may refuse to target it otherwise."""
        credential = self._users.credentials.get(self._users.aids[device.user])
        is_due = device.name in self._targets and "encryption" not in device.agent.hello.traits
        if is_due and credential and self._proxy.is_online(device.name):
            self._proxy.connection(device.name).call_behind_the_sdk(
                PUT_PREKEY, new_prekey(credential), lambda _: None
            )
            await self.context.server.settle()

    def _own_catch_up(self, device: Device) -> Delivered | None:
        """The first catch-up event of the device's present session.

        That of a lost connection may come late. It then reports errors that this session has not had.
        """
        if not self._proxy.is_online(device.name):
            return None
        since = self._proxy.connection(device.name).session_began
        for delivery in device.deliveries:
            if delivery.name == CATCH_UP_EVENT and delivery.index >= since:
                frames = [
                    each
                    for each in self.context.tap.entries[since : delivery.index]
                    if isinstance(each, Frame)
                ]
                has_asked = any(each.party == device.name and _answers_query(each) for each in frames)
                if has_asked or not objects_at(delivery.data, "errors"):
                    return delivery
        return None

    def _discard_catch_ups(self, device: Device, before: float) -> None:
        """Discard unread catch-ups up to a place in the agent's stream. Those after a switch are left."""
        if self._connects_at_switch.get(device) == device.connects - 1:
            before = min(before, device.switched_at)
        unread = device.unread[CATCH_UP_EVENT]
        while unread and unread[0].position < before:
            unread.popleft()

    async def _switch(self, device: Device, step: DoStep) -> None:
        context = self.context
        if not step.user and not step.new_device:
            raise CaseError("a switch needs a `user` or `new_device: true`")
        await self.let_events_land(device)
        device.user = step.user or device.user
        call = await self.begin_ending(
            device, partial(self.begin_identity, device, "switch", step.new_device)
        )
        begun_at = 0
        if device.blocked:
            # Some SDKs change identity at once. Others close the connection, then wait for running handlers.
            has_begun = await context.until(lambda: call.request.reply or call.is_lost())
            # The identity may change only once the closing handshake is over.
            await context.until(lambda: call.request.reply, seconds=_CLOSING_SECONDS * context.timeout_scale)
            await context.ping(device)
            position = await context.ping(device)
            if has_begun and (call.request.reply or call.was_online):
                begun_at = position
            await release_handlers(context, device, device.blocked)
        device.switched_at = await self.take_identity(call, begun_at)
        self.end_old_connections(device)
        self._connects_at_switch[device] = device.connects
        await self.connect(device, step)


def _targeted_devices(case: Case) -> set[str]:
    """The devices that a case sends to alone."""
    steps = case.all_steps()
    sends = " ".join(to_json(step.fields) for step in steps if "message.send" in step.fields.values())
    return {text_at(step.fields, "send", "device") for step in steps} | set(
        re.findall(r"(\w+)\.device_id", sends)
    )


def _answers_query(frame: Frame) -> bool:
    return frame.kind == "response" and frame.name.endswith(".read_state")
