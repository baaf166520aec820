"""P2P messages, with an inbox for each device."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from uuid import uuid4

from readproof.profiles.aun.reference.notices import Notices
from readproof.profiles.aun.reference.pages import MAX_PAGE, Delivered, history_page, pull_page
from readproof.profiles.aun.reference.peers import Peers
from readproof.profiles.aun.reference.rows import history_row, manual_row, v2_row
from readproof.profiles.aun.reference.rpc import (
    Caller,
    Clock,
    Code,
    Method,
    RpcError,
    content_param,
    count_param,
    domain_of,
    invalid,
    needs_render,
    page_size,
    seq_param,
    text_param,
)
from readproof.profiles.aun.reference.store import ORDER_STRIDE, Message, Store
from readproof.values import Json, JsonObject

_PEERS_PER_PAGE = 100
_NOTHING_EXPIRES = {"retention_floor_seq": 0, "earliest_available_seq": None}


class Messages:
    def __init__(self, store: Store, notices: Notices, peers: Peers, clock: Clock) -> None:
        self.store = store
        self.notices = notices
        self.peers = peers
        self.clock = clock

    def methods(self) -> dict[str, Method]:
        """The manual has `message.pull` and `message.ack`, and the SDKs send their `v2` forms."""
        return {
            "message.send": self.send,
            "message.peers": self.senders,
            "message.pull": partial(self.pull, manual_row),
            "message.v2.pull": partial(self.pull, v2_row),
            "message.ack": self.ack,
            "message.v2.ack": self.ack,
            "message.history": self.history,
        }

    async def send(self, caller: Caller, params: JsonObject) -> Json:
        if not (to := text_param(params, "to")):
            raise RpcError(Code.FAILED, "to is required")
        content_param(params, "payload")
        message_id = text_param(params, "message_id") or str(uuid4())
        if self.peers.is_abroad(to):
            sent = await self.peers.forward(domain_of(to), caller, "message.send", params)
            self.sync_to_sender(to, self.new_message(caller, params, sent["message_id"]))
            return {**sent, "cross_domain": True, "target_issuer": domain_of(to)}
        account, target = self.store.account(to), self.target_of(params)
        if target and target not in account.inboxes:
            raise RpcError(Code.FAILED, "the recipient has no such device")
        if is_new := message_id not in account.messages:
            self.deliver(to, message := self.new_message(caller, params, message_id))
            self.sync_to_sender(to, message)
        seqs = [inbox.seqs[message_id] for inbox in account.inboxes.values() if message_id in inbox.seqs]
        return {
            "message_id": message_id,
            **({"seq": seqs[0]} if seqs else {}),
            "timestamp": account.messages[message_id].created_at,
            "status": "sent" if is_new else "duplicate",
            "storage": "persistent",
            "delivery_mode": "fanout",
        }

    def new_message(self, caller: Caller, params: JsonObject, message_id: str) -> Message:
        payload, order, target = params["payload"], self.take_order(params), self.target_of(params)
        is_encrypted = payload.get("type") == "e2ee.p2p_encrypted"
        return Message(
            message_id, caller, order, payload, is_encrypted, self.clock(), target, needs_render(params)
        )

    def sync_to_sender(self, to: str, message: Message) -> None:
        """Give the sender's other devices a copy, even of a message for one device of the recipient."""
        account = self.store.accounts.get(message.sender.aid)
        if account and message.message_id not in account.messages:
            self.deliver(message.sender.aid, replace(message, target="", recipient=to))

    def target_of(self, params: JsonObject) -> str:
        return text_param(params, "device_id") or text_param(params, "to_device_id")

    def take_order(self, params: JsonObject) -> int:
        order = self.store.next_order
        self.store.next_order += ORDER_STRIDE
        return order

    def deliver(self, to: str, message: Message) -> None:
        account, sender = self.store.accounts[to], message.sender.aid
        account.messages[message.message_id] = message
        for device_id, inbox in account.inboxes.items():
            is_its_own = message.recipient and device_id == message.sender.device_id
            if message.target in ("", device_id) and not is_its_own:
                previous = inbox.heads.get(sender, 0)
                seq = inbox.seqs[message.message_id] = inbox.heads[sender] = inbox.next_seq
                inbox.next_seq += 1
                self.notices.p2p_message(Caller(to, device_id), message, seq, previous)

    async def senders(self, caller: Caller, params: JsonObject) -> Json:
        """Pending senders come all at once. The full list is paged, by the last sender's AID."""
        inbox, chosen = self.store.inbox(caller), text_param(params, "filter") or "pending"
        if chosen != "all" and (chosen != "pending" or params.keys() & {"limit", "page_token"}):
            invalid("filter is pending or all, and only all takes limit and page_token")
        paging = {}
        if chosen == "all":
            later = sorted(sender for sender in inbox.heads if sender > text_param(params, "page_token"))
            senders = later[: page_size(params, _PEERS_PER_PAGE, MAX_PAGE)]
            has_more = len(later) > len(senders)
            paging = {"has_more": has_more, "next_page_token": senders[-1] if has_more else None}
        else:
            senders = [sender for sender, head in inbox.heads.items() if head > inbox.acks.get(sender, 0)]
        peers = [
            {
                "sender_aid": sender,
                "head_seq": inbox.heads[sender],
                "server_ack_seq": inbox.acks.get(sender, 0),
                "initial_after_seq": inbox.acks.get(sender, 0),
                "initialization_source": "peer" if sender in inbox.acks else "bootstrap",
                "volatile_has_more": False,
                **_NOTHING_EXPIRES,
            }
            for sender in senders
        ]
        return {
            "cursor_scope": "peer",
            "receiver_aid": caller.aid,
            "device_id": caller.device_id,
            "catalog_ready": True,
            "catalog_revision": len(inbox.seqs),
            "bootstrap_floor_seq": 0,
            "peers": peers,
            **paging,
        }

    async def pull(
        self, row: Callable[[str, int, Message], JsonObject], caller: Caller, params: JsonObject
    ) -> Json:
        sender, inbox = text_param(params, "sender_aid"), self.store.inbox(caller)
        if "ack_up_to_seq" in params:
            self.move_ack(caller, sender, count_param(params, "ack_up_to_seq"))
        page = pull_page(
            self.delivered(caller, sender),
            partial(row, caller.aid),
            head_seq=inbox.heads.get(sender, 0) if sender else max(inbox.heads.values(), default=0),
            after=count_param(params, "after_seq"),
            limit=page_size(params, MAX_PAGE, MAX_PAGE),
            is_tail=params.get("window_mode") == "tail",
        )
        acked = inbox.acks.get(sender, 0) if sender else inbox.global_ack
        shown = sum(each["need_render"] for each in page["messages"])
        counts = {"page_need_render_count": shown, "page_non_render_count": len(page["messages"]) - shown}
        return _scope(sender) | page | _NOTHING_EXPIRES | counts | {"server_ack_seq": acked}

    async def history(self, caller: Caller, params: JsonObject) -> Json:
        sender, limit = text_param(params, "sender_aid"), page_size(params, MAX_PAGE, MAX_PAGE)
        row = partial(history_row, caller.aid)
        return _scope(sender) | history_page(self.delivered(caller, sender), row, params, limit)

    async def ack(self, caller: Caller, params: JsonObject) -> Json:
        sender = text_param(params, "sender_aid")
        acked = self.move_ack(caller, sender, seq_param(params, "up_to_seq", "seq", "ack_seq"))
        of_peer = {"peer_ack_seq": acked} if sender else {}
        return _scope(sender) | {"success": True, "ack_seq": acked, "effective_ack_seq": acked} | of_peer

    def move_ack(self, caller: Caller, sender: str, up_to_seq: int) -> int:
        """Clients from before per-peer cursors name no sender, and acknowledge all at once."""
        inbox = self.store.inbox(caller)
        for each, head in inbox.heads.items():
            if sender in ("", each):
                inbox.acks[each] = max(inbox.acks.get(each, 0), min(up_to_seq, head))
        if sender:
            return inbox.acks.get(sender, 0)
        inbox.global_ack = max(inbox.global_ack, min(up_to_seq, max(inbox.heads.values(), default=0)))
        return inbox.global_ack

    def delivered(self, caller: Caller, sender: str) -> Delivered:
        messages = self.store.accounts[caller.aid].messages
        rows = ((seq, messages[message_id]) for message_id, seq in self.store.inbox(caller).seqs.items())
        return [(seq, message) for seq, message in rows if sender in ("", message.sender.aid)]


def _scope(sender: str) -> JsonObject:
    return {"cursor_scope": "peer", "sender_aid": sender} if sender else {}
