"""P2P messages: an inbox per device, and the key directory that encryption needs."""

from uuid import uuid4

from readproof.profiles.aun.reference.pages import Delivered, history_page, pull_page
from readproof.profiles.aun.reference.part import Part
from readproof.profiles.aun.reference.rpc import (
    Caller,
    Code,
    Method,
    RpcError,
    count_param,
    domain_of,
    invalid,
    text_param,
)
from readproof.profiles.aun.reference.store import ORDER_STRIDE, Account, Inbox, Message
from readproof.values import Json, JsonObject

_PREKEY_FIELDS = ("key_source", "spk_id", "spk_pk", "spk_signature", "spk_timestamp")


class Messages(Part):
    def methods(self) -> dict[str, Method]:
        return {
            "message.send": self.send,
            "message.peers": self.peers,
            "message.v2.pull": self.pull,
            "message.v2.ack": self.ack,
            "message.history": self.history,
            "message.v2.put_peer_pk": self.put_prekey,
            "message.v2.bootstrap": self.bootstrap,
        }

    async def send(self, caller: Caller, params: JsonObject) -> Json:
        to = text_param(params, "to", required=True)
        if "payload" not in params:
            invalid("payload is required")
        params = {**params, "message_id": text_param(params, "message_id") or f"m-{uuid4().hex}"}
        if domain_of(to) != self.domain.name:
            return await self.domain.federation.forward(domain_of(to), caller, "message.send", params)
        account, target = self._account(to), self.target_of(params)
        if target and target not in account.inboxes:
            raise RpcError(Code.FAILED, "the recipient has no such device")
        if params["message_id"] not in account.messages:
            payload = params["payload"]
            is_encrypted = isinstance(payload, dict) and payload.get("type") == "e2ee.p2p_encrypted"
            order, now = self.take_order(params), self.domain.clock()
            self.deliver(to, Message(params["message_id"], caller, order, payload, is_encrypted, now, target))
        return {"message_id": params["message_id"]}

    def target_of(self, params: JsonObject) -> str:
        return text_param(params, "device_id") or text_param(params, "to_device_id")

    def take_order(self, params: JsonObject) -> int:
        order = self.store.next_order
        self.store.next_order += ORDER_STRIDE
        return order

    def deliver(self, to: str, message: Message) -> None:
        account = self.store.accounts[to]
        account.messages[message.message_id] = message
        for device_id, inbox in account.inboxes.items():
            if message.target in ("", device_id):
                seq = inbox.seqs[message.message_id] = inbox.heads[message.sender.aid] = inbox.next_seq
                inbox.next_seq += 1
                notice = {"from_aid": message.sender.aid, "seq": seq}
                self.domain.events.push(to, "peer.v2.message_received", notice, device_id)

    async def peers(self, caller: Caller, params: JsonObject) -> Json:
        inbox = self.inbox(caller)
        peers = [
            {"sender_aid": sender, "head_seq": head, "server_ack_seq": inbox.acks.get(sender, 0)}
            for sender, head in inbox.heads.items()
            if params.get("filter") == "all" or head > inbox.acks.get(sender, 0)
        ]
        return {"cursor_scope": "peer", "catalog_ready": True, "bootstrap_floor_seq": 0, "peers": peers}

    async def pull(self, caller: Caller, params: JsonObject) -> Json:
        sender, heads = text_param(params, "sender_aid"), self.inbox(caller).heads
        if "ack_up_to_seq" in params:
            self.move_ack(caller, sender, count_param(params, "ack_up_to_seq"))
        head = heads.get(sender, 0) if sender else max(heads.values(), default=0)
        return _scope(sender) | pull_page(self.delivered(caller, sender), head, params)

    async def history(self, caller: Caller, params: JsonObject) -> Json:
        sender = text_param(params, "sender_aid")
        return _scope(sender) | history_page(self.delivered(caller, sender), params)

    async def ack(self, caller: Caller, params: JsonObject) -> Json:
        sender = text_param(params, "sender_aid")
        acked = self.move_ack(caller, sender, count_param(params, "up_to_seq"))
        return _scope(sender) | {"effective_ack_seq": acked, "peer_ack_seq": acked}

    def move_ack(self, caller: Caller, sender: str, up_to_seq: int) -> int:
        """Clients from before per-peer cursors name no sender, and acknowledge all at once."""
        inbox = self.inbox(caller)
        senders = [each for each in inbox.heads if sender in ("", each)]
        for each in senders:
            inbox.acks[each] = max(inbox.acks.get(each, 0), min(up_to_seq, inbox.heads[each]))
        return max((inbox.acks[each] for each in senders), default=0)

    def delivered(self, caller: Caller, sender: str) -> Delivered:
        messages = self.store.accounts[caller.aid].messages
        rows = ((seq, messages[message_id]) for message_id, seq in self.inbox(caller).seqs.items())
        return [(seq, message) for seq, message in rows if sender in ("", message.sender.aid)]

    async def put_prekey(self, caller: Caller, params: JsonObject) -> Json:
        self.inbox(caller).prekey = {name: params[name] for name in _PREKEY_FIELDS if name in params}
        return {}

    async def bootstrap(self, caller: Caller, params: JsonObject) -> Json:
        aid = text_param(params, "peer_aid", required=True)
        if domain_of(aid) != self.domain.name:
            return await self.domain.federation.forward(
                domain_of(aid), caller, "message.v2.bootstrap", params
            )
        return {"peer_devices": self.device_keys(aid)}

    def device_keys(self, aid: str) -> list[JsonObject]:
        inboxes = self._account(aid).inboxes
        return [{"aid": aid, "device_id": device_id, **inbox.prekey} for device_id, inbox in inboxes.items()]

    def inbox(self, caller: Caller) -> Inbox:
        return self.store.accounts[caller.aid].inboxes[caller.device_id]

    def _account(self, aid: str) -> Account:
        if aid not in self.store.accounts:
            raise RpcError(Code.FAILED, "no such AID")
        return self.store.accounts[aid]


def _scope(sender: str) -> JsonObject:
    return {"cursor_scope": "peer", "sender_aid": sender} if sender else {}
