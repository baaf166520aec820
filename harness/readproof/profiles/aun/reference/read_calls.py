"""The four read-state methods: who may call them, which domain answers, and the shape of the results."""

from functools import partial

from readproof.profiles.aun.reference.groups import Groups
from readproof.profiles.aun.reference.ledger import Ledger
from readproof.profiles.aun.reference.monitoring import Monitor
from readproof.profiles.aun.reference.peers import Peers
from readproof.profiles.aun.reference.read_params import Item, ReadParams
from readproof.profiles.aun.reference.rpc import Caller, Method, RpcError, domain_of
from readproof.values import Json, JsonObject


class ReadCalls:
    def __init__(self, groups: Groups, ledger: Ledger, peers: Peers, monitor: Monitor) -> None:
        self.groups = groups
        self.ledger = ledger
        self.peers = peers
        self.monitor = monitor
        self.read_params = ReadParams(groups)

    def methods(self) -> dict[str, Method]:
        return {
            "message.read": partial(self.report, "p2p"),
            "message.read_state": partial(self.query, "p2p"),
            "group.read": self.report_groups,
            "group.read_state": self.query_groups,
        }

    def hosted_methods(self) -> dict[str, Method]:
        """What other domains may call. P2P read state stays in the reader's domain."""
        return {"group.read": partial(self.report, "group"), "group.read_state": partial(self.query, "group")}

    async def report(self, scope: str, caller: Caller, params: JsonObject) -> Json:
        counters = self.monitor.counters[scope]
        counters["calls"] += 1
        items = self.read_params.items(scope, caller, params)
        self.authorise(caller, items)
        counters["items"] += len(items)
        try:
            result = self.report_result(await self.ledger.report(caller, items))
        except RpcError:
            counters["writes_failed"] += 1
            self.monitor.log.append(f"{scope} report of {len(items)} items: the write failed")
            raise
        counters.update(writes_ok=1, changed=result["updated"], ignored=result["ignored"])
        self.monitor.log.append(f"{scope} report of {len(items)} items: {result['updated']} changed")
        return result

    def authorise(self, caller: Caller, items: list[Item]) -> None:
        for item in items:
            if item.key.group_id:
                self.groups.open_to(caller, item.key.group_id)

    async def query(self, scope: str, caller: Caller, params: JsonObject) -> Json:
        self.monitor.counters[scope]["calls"] += 1
        filters = self.read_params.filters(scope, caller, params)
        if filters.group_id:
            self.groups.joined(caller, filters.group_id)
        return self.query_result(scope, self.ledger.query(caller, scope, filters))

    async def report_groups(self, caller: Caller, params: JsonObject) -> Json:
        """One domain at a time, in order of first appearance, with no rollback."""
        receipts: dict[int, JsonObject] = {}
        for host, items in self.split_by_domain(params).items():
            result = await self.ask(host, "group.read", caller, {"states": list(items.values())})
            receipts.update(zip(items, result["states"], strict=True))
        return self.report_result([receipts[index] for index in sorted(receipts)])

    def split_by_domain(self, params: JsonObject) -> dict[str, dict[int, JsonObject]]:
        shares: dict[str, dict[int, JsonObject]] = {}
        for index, written in enumerate(self.read_params.written_items(params)):
            group_id = self.read_params.group_id(written, required=True)
            shares.setdefault(domain_of(group_id), {})[index] = {**written, "group_id": group_id}
        return shares

    async def query_groups(self, caller: Caller, params: JsonObject) -> Json:
        filters = self.read_params.filters("group", caller, params)
        hosts = [domain_of(filters.group_id)] if filters.group_id else [self.peers.home, *self.peers.names]
        narrowed = {"group_id": filters.group_id, "topic_key": filters.topic_key}
        states = []
        for host in hosts:
            states += (await self.ask(host, "group.read_state", caller, narrowed))["states"]
        return self.query_result("group", states)

    async def ask(self, host: str, method: str, caller: Caller, params: JsonObject) -> Json:
        if host == self.peers.home:
            return await self.hosted_methods()[method](caller, params)
        return await self.peers.forward(host, caller, method, params)

    def report_result(self, receipts: list[JsonObject]) -> JsonObject:
        updated = sum(receipt["changed"] for receipt in receipts)
        return {"updated": updated, "ignored": len(receipts) - updated, "states": receipts}

    def query_result(self, scope: str, states: list[JsonObject]) -> JsonObject:
        return {**(states[0] if len(states) == 1 else {}), "scope": scope, "states": states}
