"""One AUN case's identities and servers, as the engine sees them."""

import itertools
import math
import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from readproof.agents.protocol import AppEvent
from readproof.engine.context import CaseContext
from readproof.engine.devices import Device
from readproof.engine.profile import CaseError, StepFunction, World
from readproof.pki import Credential
from readproof.profiles.aun import frames
from readproof.profiles.aun.connections import MARKER_PREFIX, ClientConnection
from readproof.profiles.aun.controls import Controls
from readproof.profiles.aun.network import Network
from readproof.profiles.aun.reference.domain import wall_clock
from readproof.profiles.aun.reference.rpc import domain_of, notification
from readproof.profiles.aun.reference.store import Account
from readproof.profiles.aun.steps import AunSteps
from readproof.profiles.aun.wire_client import WireAgent
from readproof.values import Json, JsonObject, to_json
from readproof.wire.frames import Frame
from readproof.wire.sockets import Socket, dial
from readproof.wire.tap import Rule

if TYPE_CHECKING:
    from readproof.profiles.aun.site import AunSite

DOMAINS = {"one": "one.test", "two": "two.test"}


class AunWorld(World):
    marker_event = "message.read_changed"
    catch_up_event = "read_state_sync"
    raw_agent: WireAgent

    def __init__(self, site: "AunSite", context: CaseContext) -> None:
        self.context = context
        self._site = site
        self._serials = itertools.count(1)
        self._names: set[str] = set()
        self._cut_off: dict[str, Rule] = {}
        users = context.instance.case.users
        self.aids = {
            user: f"{self.fresh_name(user)}.{DOMAINS[options.get('domain', 'one')]}"
            for user, options in users.items()
        }
        is_federated = any(domain_of(aid) != DOMAINS["one"] for aid in self.aids.values())
        self.network = Network(
            site, list(DOMAINS.values())[: 1 + is_federated], context.tap, context.activity
        )
        self.network.identify = self._identify
        self.network.on_crash = self._crashed
        self._credentials = {
            aid: self._register(aid) for user, aid in self.aids.items() if users[user].get("registered", True)
        }
        self.raw_agent = WireAgent(context.activity, self._credentials.__getitem__, self._dial_home)
        self._steps = AunSteps(self).functions()

    @property
    def steps(self) -> Mapping[str, StepFunction]:
        return self._steps

    def fresh_name(self, label: str) -> str:
        """A name for an AID, a device or a group that no other case has."""
        base = re.sub(r"[^a-z0-9_]|^guest", "x", label.lower())[:24]
        name = base if base not in self._names else f"{base}_{next(self._serials)}"
        self._names.add(name)
        return f"{name}-{self.context.nonce}"

    def _register(self, aid: str) -> Credential:
        credential = self._site.authority.issue(aid)
        self.network.domains[domain_of(aid)].store.accounts[aid] = Account(credential.cert_pem)
        return credential

    async def _dial_home(self, aid: str) -> Socket:
        return await dial(self._site.http, self._site.listeners[domain_of(aid)].local_url("ws") + "/aun")

    async def link_up(self) -> None:
        await self.network.dial_link()
        if not await self.context.until(lambda: self.network.is_linked):
            raise CaseError("the link between the domains did not come up")

    def _crashed(self, error: BaseException) -> None:
        self.crash = error
        self.context.activity.notify()

    def user(self, name: str) -> JsonObject:
        return {"aid": self.aids[name], "domain": domain_of(self.aids[name])}

    def opening(self, device: Device, is_new_device: bool) -> JsonObject:
        aid, options = self.aids[device.user], dict(device.spec.options)
        identity = {"aid": aid}
        if credential := self._credentials.get(aid):
            identity |= {
                "private_key_pem": credential.private_key_pem,
                "public_key_der_b64": credential.public_key_der_b64,
                "cert_pem": credential.cert_pem,
            }
        if device.is_raw:
            self.network.raw_parties.add(device.name)
        if not options.get("authenticate", True):
            self.network.anonymous.add(device.name)
        chosen = self.context.value(options.pop("device_id", ""))
        device_id = device.device_id if not is_new_device else "" if device.device_id else chosen
        gateways = {each: self._site.gateway_url(domain_of(each)) for each in self.aids.values()}
        # An SDK that registers itself also finds its gateway itself, where the names lead to it.
        is_discoverable = self._site.listeners[domain_of(aid)].is_published and not credential
        return {
            "device_id": device_id or self.fresh_name(device.name),
            "identity": identity,
            "endpoint": {
                "gateway": gateways[aid],
                "gateways": {} if is_discoverable else gateways,
                "root_ca_pem": self._site.authority.root_pem,
            },
            "options": {"slot": "default", "background_sync": True, "connection": "long", **options},
        }

    def _identify(self, connect_params: Json) -> str:
        device_id, slot = frames.device_and_slot(connect_params)
        candidates = [device for device in self.context.devices.values() if device.device_id == device_id]
        in_slot = [device for device in candidates if device.spec.options.get("slot", "default") == slot]
        names = [device.name for device in in_slot or candidates]
        return names[0] if names and self.network.expected_party not in names else ""

    def expect_connection(self, device: Device | None) -> None:
        self.network.expected_party = device.name if device else ""

    def connection(self, device: Device) -> ClientConnection:
        for connection in self.network.connections_of(device.name):
            if connection.is_online:
                return connection
        raise CaseError(f"{device.name} is not connected")

    def is_online(self, device: Device) -> bool:
        return any(connection.is_online for connection in self.network.connections_of(device.name))

    def watch_connection(self, device: Device) -> Callable[[], bool]:
        watched = [
            connection for connection in self.network.connections_of(device.name) if connection.is_online
        ]
        return lambda: not any(connection.is_online for connection in watched)

    def is_cut_off(self, device: Device) -> bool:
        return device.name in self._cut_off

    def cut_off(self, device: Device) -> None:
        if device.name not in self._cut_off:
            self._cut_off[device.name] = Rule(
                "held", (device.name, "request", "auth.connect"), times=math.inf
            )
            self.context.tap.rules.insert(0, self._cut_off[device.name])
        for connection in self.network.connections_of(device.name):
            connection.abort()

    def restore(self, device: Device) -> None:
        self.context.tap.release(self._cut_off.pop(device.name))

    def is_idle(self) -> bool:
        return self.network.frames_on_link == 0

    def change_event(self, device: Device, name: str, fields: JsonObject) -> JsonObject:
        """A read_changed payload for the device's user, with the fields that rarely matter filled in."""
        scope = "group" if name.startswith("group.") else "p2p"
        return {"owner_aid": self.aids[device.user], "scope": scope, "updated_at": wall_clock(), **fields}

    def send_marker(self, device: Device) -> str:
        topic = f"{MARKER_PREFIX}{next(self._serials)}"
        position = {"topic_key": topic, "last_read_message_id": "marker", "last_read_order": 1}
        payload = self.change_event(device, self.marker_event, position)
        self.connection(device).socket.send(to_json(notification(f"event/{self.marker_event}", payload)))
        return topic

    def marker_token(self, event: AppEvent) -> str:
        match event.data:
            case {"topic_key": str(topic)} if topic.startswith(MARKER_PREFIX):
                return topic
        return ""

    def flush(self, device: Device) -> Callable[[], bool]:
        if not self.is_online(device):
            return lambda: True
        socket = self.connection(device).socket
        pongs = socket.pongs
        socket.ping()
        return lambda: socket.pongs > pongs or not socket.is_open

    def is_explained(self, device: Device, event: AppEvent, since_frame: int) -> bool:
        if not isinstance(event.data, dict) or "last_read_message_id" not in event.data:
            return True
        return any(
            frame.party == device.name
            and frame.kind == "event"
            and all(
                frame.view["params"].get(key) == event.data.get(key)
                for key in ("topic_key", "last_read_message_id")
            )
            for frame in self.context.tap.frames[since_frame:]
        )

    def rewritten(self, frame: Frame, changes: JsonObject) -> Frame:
        return frames.rewritten(frame, changes)

    def summary(self, frame: Frame) -> str:
        return frames.summary(frame)

    async def control(self, name: str, params: JsonObject) -> Json:
        return await Controls(self, DOMAINS[params.pop("domain", "one")]).apply(name, params)

    async def close(self) -> None:
        self.raw_agent.stop()
        self.network.close()
        self._site.network = None
