"""The shapes in which a message is handed out."""

from readproof.profiles.aun.reference.store import Message
from readproof.values import JsonObject, to_json

TO_ALL_MEMBERS = {"mention_mode": "disabled", "dispatch": {"mode": "broadcast", "reason": "duty_disabled"}}
"""How a group's message was dispatched. The reference has no settings that narrow it."""


def manual_row(recipient: str, seq: int, message: Message) -> JsonObject:
    """A P2P message as the manual's `message.pull` gives it."""
    return {
        "message_id": message.message_id,
        "seq": seq,
        "from": message.sender.aid,
        "sender_device_id": message.sender.device_id,
        "to": message.recipient or recipient,
        "timestamp": message.created_at,
        "payload": message.payload,
        "delivery_mode": "fanout",
        "need_render": message.needs_render,
        **({"encrypted": True} if message.is_encrypted else {}),
        **_kind(message),
    }


def v2_row(recipient: str, seq: int, message: Message) -> JsonObject:
    """A P2P message as `message.v2.pull` gives it."""
    plaintext = {"legacy_v1": {"to": message.recipient or recipient, "payload": message.payload}}
    return _v2_fields(seq, message) | ({} if message.is_encrypted else plaintext)


def history_row(recipient: str, seq: int, message: Message) -> JsonObject:
    """The manual and the SDKs call one `message.history`, and read different fields of its rows."""
    return manual_row(recipient, seq, message) | v2_row(recipient, seq, message)


def group_row(group_id: str, seq: int, message: Message) -> JsonObject:
    """A group message as the manual gives it, with the fields that the SDKs read."""
    ordinary = "e2ee.group_encrypted" if message.is_encrypted else "group.message"
    return _v2_fields(seq, message) | {
        "group_id": group_id,
        "sender_aid": message.sender.aid,
        "message_type": _kind(message).get("type", ordinary),
        "mention_mode": "disabled",
        "created_at": message.created_at,
        **({} if message.is_encrypted else {"payload": message.payload}),
    }


def _v2_fields(seq: int, message: Message) -> JsonObject:
    return {
        "message_id": message.message_id,
        "seq": seq,
        "from_aid": message.sender.aid,
        "sender_device_id": message.sender.device_id,
        "t_server": message.created_at,
        "need_render": message.needs_render,
        "version": "v2" if message.is_encrypted else "v1",
        **({"envelope_json": to_json(message.payload)} if message.is_encrypted else {}),
        **_kind(message),
    }


def _kind(message: Message) -> JsonObject:
    """What marks a tombstone, and the copy of a message that another device of this user sent."""
    tombstone = {"type": message.payload["type"]} if message.recalls else {}
    return tombstone | ({"direction": "outbound_sync", "to": message.recipient} if message.recipient else {})
