"""Who is online: anyone with a long connection, in this domain or in another."""

import contextlib

from readproof.profiles.aun.reference.groups import Groups, member_fields
from readproof.profiles.aun.reference.pages import MAX_PAGE
from readproof.profiles.aun.reference.peers import Peers
from readproof.profiles.aun.reference.rpc import Caller, RpcError, domain_of, texts_param
from readproof.profiles.aun.reference.sessions import Sessions
from readproof.values import Json, JsonObject


class Presence:
    def __init__(self, sessions: Sessions, groups: Groups, peers: Peers) -> None:
        self.sessions = sessions
        self.groups = groups
        self.peers = peers

    async def query(self, caller: Caller, params: JsonObject) -> Json:
        return {"online": {aid: await self.is_online(aid) for aid in texts_param(params, "aids")}}

    async def of_group(self, caller: Caller, params: JsonObject) -> Json:
        group = self.groups.joined(caller, params["group_id"])
        members = [member_fields(group, aid) for aid in group.members]
        for member in members:
            member["online"] = await self.is_online(member["aid"])
        online = sum(member["online"] for member in members)
        counts = {"total": len(members), "online_count": online, "page": 1, "size": MAX_PAGE}
        lists = dict.fromkeys(("members", "items", "online_members"), members)
        return {"group_id": group.group_id, **counts, **lists}

    async def is_online(self, aid: str) -> bool:
        """An AID whose domain cannot be reached counts as offline."""
        if self.peers.is_abroad(aid):
            with contextlib.suppress(RpcError):
                return bool(await self.peers.call(domain_of(aid), "federation.online", {"aid": aid}))
        return bool(self.sessions.listeners(aid))
