"""Telling devices that there are messages to fetch, in the form that each connection understands."""

from collections.abc import Iterable

from readproof.profiles.aun.reference.peers import Peers
from readproof.profiles.aun.reference.rows import TO_ALL_MEMBERS, manual_row
from readproof.profiles.aun.reference.rpc import Caller
from readproof.profiles.aun.reference.sessions import Connection, Sessions
from readproof.profiles.aun.reference.store import Group, Inbox, Message
from readproof.values import JsonObject

PEER_NOTICE = "peer.v2.message_received"
GROUP_NOTICE = "group.message_created"
ENCRYPTED_GROUP_NOTICE = "group.v2.message_created"
GROUP_CHANGE = "group.changed"
GROUP_RECALL = "group.message_recalled"
P2P_RECALL = "message.recalled"


class Notices:
    def __init__(self, sessions: Sessions, peers: Peers) -> None:
        self.sessions = sessions
        self.peers = peers
        self.is_inlining = False
        """Whether clients that can take a payload with its notice get one. A server may leave it out."""

    def p2p_message(self, recipient: Caller, message: Message, seq: int, previous_seq: int) -> None:
        notice = {"message_id": message.message_id, "from_aid": message.sender.aid, "seq": seq}
        whole = manual_row(recipient.aid, seq, message) | {"prev_peer_seq": previous_seq}
        for connection in self.sessions.listeners(recipient.aid):
            if connection.caller != recipient:
                continue
            is_inline = not message.is_encrypted and self._takes_payloads(connection)
            if is_inline or not (message.is_encrypted or _pulls_v2(connection)):
                connection.push("message.received", whole)
            if not is_inline:
                connection.push(PEER_NOTICE, notice)

    def group_message(self, group: Group, message: Message) -> None:
        name = ENCRYPTED_GROUP_NOTICE if message.is_encrypted else GROUP_NOTICE
        notice = {
            "group_id": group.group_id,
            "group_aid": group.group_id,
            "seq": message.order,
            "message_id": message.message_id,
            "sender_aid": message.sender.aid,
            "sender_device_id": message.sender.device_id,
            "need_render": message.needs_render,
            **TO_ALL_MEMBERS,
            **({} if message.is_encrypted else {"payload": message.payload}),
        }
        self.tell_members(group.members, name, notice)

    def tell_members(self, members: Iterable[str], name: str, fields: JsonObject) -> None:
        notice = {"module_id": "group", **fields}
        for member in members:
            if self.peers.is_abroad(member):
                self.peers.queue_event(member, name, notice)
            else:
                self.tell_member(member, name, notice)

    def tell_member(self, aid: str, name: str, notice: JsonObject) -> None:
        bare = {key: value for key, value in notice.items() if key != "payload"}
        for connection in self.sessions.listeners(aid):
            connection.push(name, notice if self._takes_payloads(connection) else bare)

    def hint_at_peers(self, connection: Connection, inbox: Inbox) -> None:
        for sender, head in inbox.heads.items():
            if head > inbox.acks.get(sender, 0):
                hint = {"kind": "message.online_unread_hint", "from_aid": sender, "seq": head}
                connection.push(PEER_NOTICE, hint)

    def hint_at_groups(self, connection: Connection, memberships: list[JsonObject]) -> None:
        for each in memberships:
            hint = {"kind": "group.online_unread_hint", "group_id": each["group_id"]}
            if each["message_seq"] > each["last_ack_seq"]:
                connection.push(ENCRYPTED_GROUP_NOTICE, hint | {"seq": each["message_seq"]})
            if 0 < each.get("last_ack_event_seq", 0) < each["event_seq"]:  # It follows this group's events.
                connection.push(GROUP_CHANGE, hint | {"event_seq": each["event_seq"]})

    def _takes_payloads(self, connection: Connection) -> bool:
        return self.is_inlining and connection.capabilities.get("inline_realtime_payload_v1") is True


def _pulls_v2(connection: Connection) -> bool:
    """A client that declares neither capability may know only the manual's `message.received`."""
    return any(connection.capabilities.get(name) for name in ("p2p_peer_pull_v1", "supported_p2p_e2ee"))
