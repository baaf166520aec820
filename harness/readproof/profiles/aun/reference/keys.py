"""The key directory that end-to-end encryption needs. The server itself encrypts nothing."""

from readproof.pki import public_key_of
from readproof.profiles.aun.reference.groups import Groups
from readproof.profiles.aun.reference.peers import Peers
from readproof.profiles.aun.reference.rpc import Caller, Method, domain_of, text_param
from readproof.profiles.aun.reference.store import Store
from readproof.values import Json, JsonObject

_PREKEY_FIELDS = ("key_source", "spk_id", "spk_pk", "spk_signature", "spk_timestamp")


class Keys:
    def __init__(self, store: Store, groups: Groups, peers: Peers) -> None:
        self.store = store
        self.groups = groups
        self.peers = peers

    def methods(self) -> dict[str, Method]:
        return {"message.v2.put_peer_pk": self.put_prekey, "message.v2.bootstrap": self.of_peer}

    def hosted_methods(self) -> dict[str, Method]:
        return {"group.v2.bootstrap": self.of_group, "group.v2.put_group_pk": self.put_group_prekey}

    async def put_prekey(self, caller: Caller, params: JsonObject) -> Json:
        self.store.inbox(caller).prekey = _prekey(params)
        return {}

    async def put_group_prekey(self, caller: Caller, params: JsonObject) -> Json:
        self.groups.joined(caller, params["group_id"]).prekeys[caller] = _prekey(params)
        return {}

    async def of_peer(self, caller: Caller, params: JsonObject) -> Json:
        aid = text_param(params, "peer_aid", required=True)
        devices = {"peer_devices": await self._look_up(aid), "self_devices": self.devices(caller.aid)}
        return {"peer_aid": aid, **devices, "audit_recipients": []}

    async def of_group(self, caller: Caller, params: JsonObject) -> Json:
        """A device that has no prekey for the group is reached by its P2P one."""
        group = self.groups.joined(caller, params["group_id"])
        members = list(group.members)
        devices = [
            device | group.prekeys.get(Caller(member, device["device_id"]), {})
            for member in members
            for device in await self._look_up(member)
        ]
        return {"devices": devices, "member_aids": members, "epoch": 0, "audit_recipients": []}

    def devices(self, aid: str) -> list[JsonObject]:
        """Every device's identity key is that of the AID's certificate."""
        account = self.store.account(aid)
        identity = {"aid": aid, "ik_pk": public_key_of(account.cert_pem)}
        return [{**identity, "device_id": name, **inbox.prekey} for name, inbox in account.inboxes.items()]

    async def _look_up(self, aid: str) -> list[JsonObject]:
        if self.peers.is_abroad(aid):
            return list(await self.peers.call(domain_of(aid), "federation.keys", {"aid": aid}))
        return self.devices(aid)


def _prekey(params: JsonObject) -> JsonObject:
    return {name: params[name] for name in _PREKEY_FIELDS if name in params}
