"""One Arkret case's accounts, keys and Station, as the engine sees them."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from readproof.agents.protocol import AppEvent
from readproof.engine.barriers import events_delivered
from readproof.engine.context import CaseContext
from readproof.engine.devices import Device
from readproof.engine.profile import CaseError, StepFunction, World
from readproof.engine.steps.calls import begin_call
from readproof.profiles.arkret import frames
from readproof.profiles.arkret.controls import Controls
from readproof.profiles.arkret.gateway import Gateway
from readproof.profiles.arkret.keyring import Account, Signer, outer_header, unseal
from readproof.profiles.arkret.reference.formats import scope_id
from readproof.profiles.arkret.reference.part import Caller
from readproof.profiles.arkret.reference.station import Station
from readproof.profiles.arkret.steps import ArkretSteps
from readproof.profiles.arkret.wire_client import WireAgent
from readproof.values import Json, JsonObject, to_json
from readproof.wire.frames import Frame

if TYPE_CHECKING:
    from readproof.profiles.arkret.site import ArkretSite

_STREAMS = {frames.ACCOUNT_STREAM, frames.SIGNAL_STREAM}


class ArkretWorld(World):
    marker_event = "heartbeat"
    raw_agent: WireAgent

    def __init__(self, site: "ArkretSite", context: CaseContext) -> None:
        self.context = context
        self.station = Station()
        self.gateway = Gateway(self.station, context.tap, context.activity)
        self.gateway.open_payload, self.gateway.on_crash = self._open_payload, self._crashed
        self.raw_agent = WireAgent(context.activity, site.http, site.listener.local_url("http"))
        self.scope_keys: dict[str, bytes] = {}
        self.next_serial = itertools.count(1).__next__
        self._site = site
        self._heartbeats: Counter[str] = Counter()
        self._steps = ArkretSteps(self).functions()

        case, numbers = context.instance.case, itertools.count(1)
        names = {user: f"{re.sub('[^a-z0-9]', 'x', user.lower())}{next(numbers)}" for user in case.users}
        self.authors = {
            user: Signer(Account(f"{names[user]}-{context.nonce}"), next(numbers)) for user in names
        }
        """A device of each user that only signs what the controls commit for them."""
        self.signers = {
            name: Signer(self.authors[spec.user].account, next(numbers))
            for name, spec in case.devices.items()
        }
        for name, signer in self.signers.items():
            self.station.callers[signer.access_token] = signer.caller
            self.gateway.parties[signer.caller] = name

    @property
    def steps(self) -> Mapping[str, StepFunction]:
        return self._steps

    def label(self, value: str, field: str) -> None:
        if "save" in self.context.step.fields:
            self.context.label(value, f"${self.context.step.fields['save']}.{field}")

    def _crashed(self, error: BaseException) -> None:
        self.crash = error
        self.context.activity.notify()

    def user(self, name: str) -> JsonObject:
        account = self.authors[name].account
        return {"actor_id": account.actor_id, **account.actor_id["account_id"]}

    def opening(self, device: Device, is_new_device: bool) -> JsonObject:
        if device.device_id:
            raise CaseError("the Arkret profile has no identity switch")
        if device.is_raw:
            self.gateway.raw_parties.add(device.name)
        signer = self.signers[device.name]
        callers = (each.caller for each in (*self.authors.values(), *self.signers.values()))
        return {
            "device_id": signer.device_id,
            "identity": signer.identity(),
            "endpoint": {
                "station": self._site.listener.url("http"),
                "devices": [vars(each) for each in callers],
            },
            "options": {"now": self.station.now},
        }

    def _open_payload(self, caller: Caller, operation: str, params: Json) -> JsonObject:
        try:
            if operation == "signal.command.send":
                key = self.scope_keys[scope_id(params["scope_ref"])]
                return {"plaintext": unseal(key, params["encrypted_payload"], outer_header(params))}
            if operation == "account_data.command.put":
                key = self.signers[self.gateway.parties[caller]].account.data_key
                return {"plaintext": unseal(key, params["content"], params["key"].encode())}
        except (KeyError, TypeError, AttributeError, ValueError):
            pass  # The check of the params says what is wrong with them.
        return {}

    def _sdks(self) -> list[Device]:
        return [device for device in self.context.devices.values() if not device.is_raw]

    async def tell_sdks(self, method: str, params: JsonObject, user: str = "") -> None:
        for device in self._sdks():
            if user in ("", device.user):
                await self.context.result(begin_call(self.context, device, method, params))

    async def let_sdks_catch_up(self) -> None:
        """The two streams keep no order between them, and a receipt must not overtake the commit it names."""
        for device in self._sdks():
            await events_delivered(self.context, device)

    async def control(self, name: str, params: JsonObject) -> Json:
        if name == "advance_clock":
            await self.let_sdks_catch_up()
        result = await Controls(self).apply(name, params)
        self.station.sync.publish()
        await self.let_sdks_catch_up()
        return result

    def expect_connection(self, device: Device | None) -> None:
        """Each request's token says whose it is."""

    def is_online(self, device: Device) -> bool:
        return {stream.operation for stream in self.gateway.streams_of(device.name)} == _STREAMS

    def is_cut_off(self, device: Device) -> bool:
        return device.name in self.gateway.cut_off

    def cut_off(self, device: Device) -> None:
        self.gateway.cut_off.add(device.name)
        self.gateway.end_streams(device.name)

    def restore(self, device: Device) -> None:
        self.gateway.cut_off.discard(device.name)

    def is_idle(self) -> bool:
        return True

    def send_marker(self, device: Device) -> str:
        """A heartbeat down each stream; the marker has passed once the application has heard them all."""
        token = str(self.next_serial())
        for stream in self.gateway.streams_of(device.name):
            self._heartbeats[token] += 1
            stream.lines.put_nowait(to_json({"kind": "heartbeat", "marker": token}))
        return token

    def marker_token(self, event: AppEvent) -> str:
        token = str(event.data.get("marker", "")) if isinstance(event.data, dict) else ""
        self._heartbeats[token] -= 1
        return token if self._heartbeats[token] == 0 else ""

    def flush(self, device: Device) -> Callable[[], bool]:
        """A client's call returns only once the requests that it caused were answered."""
        return lambda: True

    def is_explained(self, device: Device, event: AppEvent, since_frame: int) -> bool:
        return True

    def rewritten(self, frame: Frame, changes: JsonObject) -> Frame:
        return frames.rewritten(frame, changes)

    def summary(self, frame: Frame) -> str:
        return frames.summary(frame)

    async def close(self) -> None:
        self.raw_agent.stop()
        self.gateway.close()
        self._site.gateway = None
