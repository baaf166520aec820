"""Recalling messages. One tombstone takes the message's place, and a second tells those who are past it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from uuid import uuid4

from readproof.profiles.aun.reference.groups import Groups
from readproof.profiles.aun.reference.messages import Messages
from readproof.profiles.aun.reference.notices import GROUP_RECALL, P2P_RECALL
from readproof.profiles.aun.reference.rpc import Caller, Clock, domain_of, text_param, texts_param
from readproof.profiles.aun.reference.store import Message
from readproof.values import Json, JsonObject

_WINDOW_MS = 120_000


class Recalls:
    def __init__(self, messages: Messages, groups: Groups, clock: Clock) -> None:
        self.messages = messages
        self.groups = groups
        self.clock = clock

    async def recall(self, caller: Caller, params: JsonObject) -> Json:
        """The sender's own copy says where a message went. Another domain's call names that in `to`."""
        peers, notices = self.messages.peers, self.messages.notices
        holder = text_param(params, "to") if peers.is_abroad(caller.aid) else caller.aid
        held = self.messages.store.account(holder).messages
        errors: list[JsonObject] = []
        for message in self.allowed(caller, params, held, errors):
            to, ids = message.recipient or holder, {"message_ids": [message.message_id]}
            if peers.is_abroad(to):
                await peers.forward(domain_of(to), caller, "message.recall", {"to": to, **ids})
            event = {"type": P2P_RECALL, "from": caller.aid, "to": to, "timestamp": self.clock(), **ids}
            notice_id = f"recall-{message.message_id}"
            for aid in (each for each in dict.fromkeys([to, holder]) if not peers.is_abroad(each)):
                kept = self.messages.store.accounts[aid].messages
                buried = kept[message.message_id] = tombstone(kept.get(message.message_id, message), event)
                self.messages.deliver(aid, replace(buried, message_id=notice_id))
            for connection in notices.sessions.listeners(to):
                connection.push(P2P_RECALL, {"message_id": notice_id, **event})
        count = len(params["message_ids"])
        return {"success": True, "accepted": count, "recalled": count - len(errors), "errors": errors or None}

    async def recall_in_group(self, caller: Caller, params: JsonObject) -> Json:
        group, reason = (
            self.groups.open_to(caller, params["group_id"]),
            text_param(params, "reason", limit=255),
        )
        recalled: list[str] = []
        errors: list[JsonObject] = []
        for message in self.allowed(caller, params, group.messages, errors):
            payload = {
                "type": GROUP_RECALL,
                "message_ids": [message.message_id],
                "target_message_seqs": [message.order],
                "sender_aid": caller.aid,
                "recalled_by": caller.aid,
                "recalled_at": self.clock(),
                "reason": reason,
            }
            buried = group.messages[message.message_id] = tombstone(message, payload)
            group.head_seq += 1
            notice = replace(buried, message_id=f"grm-{uuid4().hex}", order=group.head_seq)
            group.messages[notice.message_id] = notice
            event = {"group_id": group.group_id, "seq": notice.order, "message_id": notice.message_id}
            witnesses = [aid for aid, member in group.members.items() if member.join_seq < message.order]
            self.messages.notices.tell_members(witnesses, GROUP_RECALL, event | payload)
            recalled.append(message.message_id)
        return {"success": True, "accepted": params["message_ids"], "recalled": recalled, "errors": errors}

    def allowed(
        self, caller: Caller, params: JsonObject, held: Mapping[str, Message], errors: list[JsonObject]
    ) -> Iterator[Message]:
        """The named messages that the caller may recall. Each of the others is added to `errors`."""
        for message_id in texts_param(params, "message_ids"):
            if error := self.obstacle(caller, held.get(message_id)):
                errors.append({"message_id": message_id, "error": error})
            else:
                yield held[message_id]

    def obstacle(self, caller: Caller, message: Message | None) -> str:
        if not message:
            return "not_found"
        if message.sender.aid != caller.aid:
            return "not_sender"
        if message.recalls:
            return "already_recalled"
        return "expired" if self.clock() > message.created_at + _WINDOW_MS else ""


def tombstone(message: Message, payload: JsonObject) -> Message:
    """It keeps the message's id and order, so that a read position which names it stays where it is."""
    return replace(message, payload=payload, is_encrypted=False, recalls=message.order)
