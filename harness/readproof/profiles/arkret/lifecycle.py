"""Who the users and devices of an Arkret case are, and what their clients are opened with."""

from readproof.engine.context import CaseContext
from readproof.engine.devices import Device
from readproof.engine.history import MARKER_HANDLER
from readproof.engine.results import Mismatch
from readproof.engine.steps.lifecycle import Lifecycle
from readproof.profiles.arkret.accounts import Accounts
from readproof.profiles.arkret.clients import install_key
from readproof.profiles.arkret.frames import WIRE_FEATURE
from readproof.profiles.arkret.proxy import ArkretProxy
from readproof.profiles.arkret.raw_client import RawAgent
from readproof.values import JsonObject


class ArkretLifecycle(Lifecycle):
    def __init__(
        self, context: CaseContext, raw_agent: RawAgent, proxy: ArkretProxy, accounts: Accounts, url: str
    ) -> None:
        super().__init__(context, raw_agent)
        self._proxy = proxy
        self._accounts = accounts
        self._url = url

    def user(self, name: str) -> JsonObject:
        account = self._accounts.authors[name].account
        return {"actor_id": account.actor_id, **account.actor_id["account_id"]}

    async def open(self, device: Device) -> None:
        if WIRE_FEATURE not in device.agent.hello.features:
            problem = f"the agent does not declare {WIRE_FEATURE}, so it was built for the old Arkret shapes"
            remedy = "Arkret's own shapes have replaced them: see Arkret in docs/upgrading.md"
            self.context.fail(device, "hello", Mismatch("", problem, remedy))
        self.context.history.facts["heartbeats_heard"][device.name] = device.markers
        await super().open(device)
        if "polling" in device.agent.hello.traits:  # Its polls take the place of heartbeats.
            self._proxy.polling_parties.add(device.name)
            device.handlers.discard(MARKER_HANDLER)
        # A client need not keep its keys across a restart.
        owner = self._accounts.authors[device.user].caller.owner
        for scope in self._proxy.station.store.scopes.values():
            if owner in scope.members:
                await install_key(self.context, device, scope.ref, self._accounts)

    async def let_events_land(self, device: Device) -> None:
        """A poll that is on its way would seem to follow the disconnect."""
        await super().let_events_land(device)
        await self.context.until(self._proxy.flush(device.name))

    def opening(self, device: Device, is_new_device: bool) -> JsonObject:
        if device.is_raw:
            self._proxy.raw_parties.add(device.name)
        signer, station = self._accounts.signers[device.name], self._proxy.station
        everyone = (*self._accounts.authors.values(), *self._accounts.signers.values())
        return {
            "device_id": signer.device_id,
            "identity": signer.identity(),
            "endpoint": {"station": self._url, "devices": [each.directory_entry() for each in everyone]},
            "options": {"now": station.store.now, "policy_kind": station.policies.kind},
        }
