"""The few ways in which a case may reach the servers other than over the wire."""

from collections.abc import Sequence
from inspect import isawaitable
from typing import TYPE_CHECKING

from readproof.engine.profile import CaseError, RefusedError
from readproof.profiles.aun.reference.rpc import Caller, RpcError, domain_of
from readproof.profiles.aun.reference.store import Account, Group, Inbox
from readproof.values import Json, JsonObject

if TYPE_CHECKING:
    from readproof.profiles.aun.world import AunWorld


class Controls:
    """One method per control of the vocabulary, acting on one domain."""

    def __init__(self, world: "AunWorld", domain: str) -> None:
        if domain not in world.network.domains:
            raise CaseError(f"no user of this case lives in {domain}")
        self._world = world
        self._network = world.network
        self._domain = world.network.domains[domain]
        self._store = self._domain.store

    async def apply(self, name: str, params: JsonObject) -> Json:
        try:
            result = getattr(self, name)(**params)
            return await result if isawaitable(result) else result
        except RpcError as error:
            raise RefusedError(error.as_json()) from None

    def next_order(self, order: int, group: str = "") -> None:
        if group:
            self._group(group).head_seq = order - 1
        else:
            self._store.next_order = order

    def next_seq(self, device: str, seq: int) -> None:
        self._inbox(device).next_seq = seq

    def purge(self, message_id: str, device: str = "") -> None:
        """Remove a message and its deliveries, or only one device's delivery."""
        stores = [domain.store for domain in self._network.domains.values()]
        holders: list[Account | Group] = [account for store in stores for account in store.accounts.values()]
        holders += [group for store in stores for group in store.groups.values()]
        holders = [holder for holder in holders if message_id in holder.messages]
        if not holders:
            raise CaseError(f"there is no message '{message_id}' to purge")
        for holder in holders:
            if isinstance(holder, Group):
                holder.received[message_id] -= (
                    {self._caller(device)} if device else holder.received[message_id]
                )
            else:
                for inbox in [self._inbox(device)] if device else holder.inboxes.values():
                    inbox.seqs.pop(message_id, None)
            if not device:
                del holder.messages[message_id]

    def cursors(self, device: str, group: str = "") -> JsonObject:
        """A device's delivery cursors: per sender for P2P, or those of one group."""
        if not group:
            return {"acks": sorted(self._inbox(device).acks.values())}
        hosted, caller = self._group(group), self._caller(device)
        return {"messages": hosted.message_acks.get(caller, 0), "events": hosted.event_acks.get(caller, 0)}

    def hold_writes(self, topic_key: str = "") -> None:
        self._store.holding.add(topic_key)

    def release_writes(self) -> None:
        self._store.release_writes()

    def fail_writes(self, topic_key: str = "") -> None:
        self._store.failing.add(topic_key)

    def recover_writes(self) -> None:
        self._store.failing.clear()

    def fail_events(self) -> None:
        self._domain.events.is_failing = True

    def disable_read_state(self) -> None:
        self._domain.disable_read_state()

    def publish(self, event: str, params: JsonObject, source: str = "", route: Sequence[str] = ()) -> None:
        self._domain.events.publish(source, event, params, route)

    def logs(self) -> list[str]:
        return list(self._domain.log)

    def counters(self) -> JsonObject:
        return {scope: dict(counts) for scope, counts in self._domain.counters.items()}

    async def restart(self, orderly: bool = False) -> JsonObject:
        """The domain's devices lose their connection, as after `do: drop`."""
        was_linked = self._network.is_linked
        for device in self._world.context.devices.values():
            if device.wants_connection and domain_of(self._world.aids[device.user]) == self._domain.name:
                self._world.cut_off(device)
        is_clean = self._network.restart(self._domain.name, orderly)
        if was_linked:
            await self._world.link_up()
        return {"clean": is_clean}

    def cut_link(self) -> None:
        self._network.cut_link()

    async def heal_link(self) -> None:
        await self._world.link_up()

    async def forge(self, method: str, params: JsonObject) -> Json:
        """Send any request over the link, as this domain."""
        if not self._domain.peers:
            raise CaseError("this case has only one domain")
        return await self._domain.federation.call(self._domain.peers[0], method, params)

    def _caller(self, name: str) -> Caller:
        device = self._world.context.devices[name]
        return Caller(self._world.aids[device.user], device.device_id)

    def _inbox(self, device: str) -> Inbox:
        caller = self._caller(device)
        try:
            return self._network.domains[domain_of(caller.aid)].messages.inbox(caller)
        except KeyError:
            raise CaseError(f"{device} has never connected") from None

    def _group(self, group_id: str) -> Group:
        try:
            return self._network.domains[domain_of(group_id)].store.groups[group_id]
        except KeyError:
            raise CaseError(f"there is no group '{group_id}'") from None
