"""The group methods as a client's own gateway offers them, wherever each group is hosted."""

from collections.abc import Mapping
from functools import partial

from readproof.profiles.aun.reference.groups import DEFAULT_PAGE, Groups
from readproof.profiles.aun.reference.pages import MAX_PAGE
from readproof.profiles.aun.reference.peers import Peers
from readproof.profiles.aun.reference.rpc import Caller, Method, domain_of, page_size, text_param
from readproof.values import Json, JsonObject


class GroupRouting:
    def __init__(self, groups: Groups, hosted: Mapping[str, Method], peers: Peers) -> None:
        self.groups = groups
        self.hosted = hosted
        self.peers = peers

    def methods(self) -> dict[str, Method]:
        return {
            "group.create": self.groups.create,
            "group.list_my": self.list_my,
            "group.list": self.list_my,
            "group.list_my_invites": self.list_my_invites,
            **{name: partial(self.route, name) for name in self.hosted},
        }

    async def route(self, method: str, caller: Caller, params: JsonObject) -> Json:
        given = text_param(params, "group_aid") or text_param(params, "group_id", required=True)
        group_id = self.groups.canonical_id(given)
        params = {**params, "group_id": group_id}
        if self.peers.is_abroad(group_id):
            return await self.peers.forward(domain_of(group_id), caller, method, params)
        return await self.hosted[method](caller, params)

    async def list_my(self, caller: Caller, params: JsonObject) -> Json:
        size = page_size(params, DEFAULT_PAGE, MAX_PAGE, "size" if "size" in params else "limit")
        items = await self.memberships(caller)
        return {"items": items[:size], "total": len(items), "page": 1, "size": size, "aid": caller.aid}

    async def list_my_invites(self, caller: Caller, params: JsonObject) -> Json:
        """SDKs ask after each connect. The reference serves no way to invite, so there are none."""
        return {"items": [], "total": 0}

    async def memberships(self, caller: Caller) -> list[JsonObject]:
        return self.groups.memberships(caller) + await self.peers.memberships(caller)
