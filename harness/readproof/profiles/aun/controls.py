"""The few ways in which a case may reach the reference other than over the wire."""

from collections.abc import Sequence
from inspect import isawaitable

from readproof.engine.server import RefusedError
from readproof.errors import CaseError
from readproof.profiles.aun.cluster import Cluster
from readproof.profiles.aun.reference.rpc import Caller, RpcError, domain_of
from readproof.profiles.aun.reference.store import Account, Group, Inbox
from readproof.values import Json, JsonObject


class Controls:
    """One method per control of the vocabulary, acting on one domain.

    A user is its AID, and a device its AID and device id.
    """

    def __init__(self, cluster: Cluster, domain: str) -> None:
        self._cluster = cluster
        self._domain = cluster.domains[domain]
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

    def next_seq(self, device: JsonObject, seq: int) -> None:
        self._inbox(device).next_seq = seq

    def purge(self, message_id: str, device: JsonObject | None = None) -> None:
        """Remove a message and its deliveries, or only one device's delivery."""
        stores = [domain.store for domain in self._cluster.domains.values()]
        holders: list[Account | Group] = [account for store in stores for account in store.accounts.values()]
        holders += [group for store in stores for group in store.groups.values()]
        holders = [holder for holder in holders if message_id in holder.messages]
        if not holders:
            raise CaseError(f"there is no message '{message_id}' to purge")
        for holder in holders:
            if isinstance(holder, Group):
                holder.received[message_id] -= {Caller(**device)} if device else holder.received[message_id]
            else:
                for inbox in [self._inbox(device)] if device else holder.inboxes.values():
                    inbox.seqs.pop(message_id, None)
            if not device:
                del holder.messages[message_id]

    def cursors(self, device: JsonObject, group: str = "") -> JsonObject:
        """A device's delivery cursors: per sender for P2P, or those of one group."""
        if not group:
            return {"acks": sorted(self._inbox(device).acks.values())}
        hosted, caller = self._group(group), Caller(**device)
        return {"messages": hosted.message_acks.get(caller, 0), "events": hosted.event_acks.get(caller, 0)}

    def expire_tokens(self, user: str, refresh: bool = False) -> None:
        """The tokens that the AID holds stop working. Its open connections stay."""
        self._cluster.domains[domain_of(user)].auth.expire_tokens(user, refresh)

    def inline_payloads(self) -> None:
        self._domain.notices.is_inlining = True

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
        return list(self._domain.monitor.log)

    def counters(self) -> JsonObject:
        return {scope: dict(counts) for scope, counts in self._domain.monitor.counters.items()}

    def restart(self, orderly: bool = False) -> JsonObject:
        return {"clean": self._cluster.restart(self._domain.name, orderly)}

    def cut_link(self) -> None:
        self._cluster.cut_link()

    def heal_link(self) -> None:
        self._cluster.heal_link()

    async def forge(self, method: str, params: JsonObject) -> Json:
        """Send any request over the link, as this domain."""
        peers = self._domain.peers
        if not peers.names:
            raise CaseError("this case has only one domain")
        return await peers.call(peers.names[0], method, params)

    def _inbox(self, device: JsonObject) -> Inbox:
        caller = Caller(**device)
        try:
            return self._cluster.domains[domain_of(caller.aid)].store.inbox(caller)
        except KeyError:
            raise CaseError(f"{caller.device_id} has never connected") from None

    def _group(self, group_id: str) -> Group:
        try:
            return self._cluster.domains[domain_of(group_id)].store.groups[group_id]
        except KeyError:
            raise CaseError(f"there is no group '{group_id}'") from None
