"""A hosted group's messages and events, and each device's cursors in them."""

from functools import partial
from uuid import uuid4

from readproof.profiles.aun.reference.groups import DEFAULT_PAGE, Groups
from readproof.profiles.aun.reference.notices import Notices
from readproof.profiles.aun.reference.pages import MAX_PAGE, Delivered, history_page, pull_page
from readproof.profiles.aun.reference.rows import TO_ALL_MEMBERS, group_row
from readproof.profiles.aun.reference.rpc import (
    LONG_TEXT,
    Caller,
    Clock,
    Method,
    content_param,
    count_param,
    needs_render,
    page_size,
    seq_param,
    text_param,
)
from readproof.profiles.aun.reference.store import Group, Message
from readproof.values import Json, JsonObject


class GroupMessages:
    def __init__(self, groups: Groups, notices: Notices, clock: Clock) -> None:
        self.groups = groups
        self.notices = notices
        self.clock = clock

    def hosted_methods(self) -> dict[str, Method]:
        """The manual has the plain names, and the SDKs send the `v2` ones."""
        return {
            "group.send": self.send,
            "group.v2.send": self.send_encrypted,
            "group.pull": partial(self.pull, DEFAULT_PAGE),
            "group.v2.pull": partial(self.pull, MAX_PAGE),
            "group.history": self.history,
            "group.ack": self.ack,
            "group.v2.ack": self.ack,
            "group.ack_messages": self.ack,
            "group.pull_events": self.pull_events,
            "group.ack_events": self.ack_events,
            "group.get_cursor": self.cursors,
            "group.list_devices": self.list_devices,
            "group.unregister_device": self.unregister_device,
        }

    async def send(self, caller: Caller, params: JsonObject) -> Json:
        payload = content_param({"payload": {}, **params}, "payload", may_be_text=True)
        return self._append(caller, params, payload, is_encrypted=False)

    async def send_encrypted(self, caller: Caller, params: JsonObject) -> Json:
        """No document gives this method's result. The SDKs read its id and seq at the top level."""
        sent = self._append(caller, params, content_param(params, "envelope"), is_encrypted=True)
        return sent | {name: sent["message"][name] for name in ("message_id", "seq")}

    def _append(
        self, caller: Caller, params: JsonObject, content: JsonObject, is_encrypted: bool
    ) -> JsonObject:
        group = self.groups.open_to(caller, params["group_id"])
        message_id = text_param(params, "message_id") or f"gm-{uuid4().hex}"
        if message_id not in group.messages:
            group.head_seq += 1
            message = Message(
                message_id,
                caller,
                group.head_seq,
                content,
                is_encrypted,
                self.clock(),
                "",
                needs_render(params),
            )
            group.messages[message_id] = message
            self.notices.group_message(group, message)
        message = group.messages[message_id]
        return {
            "group_id": group.group_id,
            "message": group_row(group.group_id, message.order, message),
            **TO_ALL_MEMBERS,
        }

    async def pull(self, largest_page: int, caller: Caller, params: JsonObject) -> Json:
        group, limit = (
            self.groups.joined(caller, params["group_id"]),
            page_size(params, DEFAULT_PAGE, largest_page),
        )
        self._note_pull(caller, group, params)
        if "ack_up_to_seq" in params:
            self.move_ack(caller, group, count_param(params, "ack_up_to_seq"))
        page = pull_page(
            self.delivered(caller, group),
            partial(group_row, group.group_id),
            head_seq=group.head_seq,
            after=count_param(params, "after_seq", count_param(params, "after_message_seq")),
            limit=limit,
            is_tail=params.get("window_mode") == "tail",
        )
        join_seq = group.members[caller.aid].join_seq
        return self._hand_over(caller, group, page) | {
            "latest_message_seq": group.head_seq,
            "limit": limit,
            "retention_floor_message_seq": 0,
            "earliest_available_message_seq": join_seq + 1,
            "cursor": _cursors(caller, group)["msg_cursor"],
        }

    async def history(self, caller: Caller, params: JsonObject) -> Json:
        group, limit = (
            self.groups.joined(caller, params["group_id"]),
            page_size(params, DEFAULT_PAGE, DEFAULT_PAGE),
        )
        page = history_page(self.delivered(caller, group), partial(group_row, group.group_id), params, limit)
        return self._hand_over(caller, group, page)

    def delivered(self, caller: Caller, group: Group) -> Delivered:
        """Someone who joined after a message learns nothing of its recall either."""
        join_seq = group.members[caller.aid].join_seq
        return [
            (each.order, each) for each in group.messages.values() if (each.recalls or each.order) > join_seq
        ]

    def _hand_over(self, caller: Caller, group: Group, page: JsonObject) -> JsonObject:
        """A device has a group message once it has fetched it."""
        for row in page["messages"]:
            group.received[row["message_id"]].add(caller)
        return {"group_id": group.group_id, **page}

    async def ack(self, caller: Caller, params: JsonObject) -> Json:
        """The manual, the protocol chapter and the SDKs each have their own names for the seq."""
        group = self.groups.joined(caller, params["group_id"])
        acked = self.move_ack(caller, group, seq_param(params, "msg_seq", "seq", "up_to_seq"))
        cursors = {"cursor": acked, "ack_seq": acked, "latest_message_seq": group.head_seq}
        return {"group_id": group.group_id, "aid": caller.aid, **cursors}

    def move_ack(self, caller: Caller, group: Group, seq: int) -> int:
        return _advance(group.message_acks, caller, max(group.acked_seq(caller), min(seq, group.head_seq)))

    async def pull_events(self, caller: Caller, params: JsonObject) -> Json:
        group, limit = (
            self.groups.joined(caller, params["group_id"]),
            page_size(params, DEFAULT_PAGE, DEFAULT_PAGE),
        )
        self._note_pull(caller, group, params)
        join_seq, acked = group.members[caller.aid].join_event_seq, group.acked_event_seq(caller)
        waiting = group.events[max(count_param(params, "after_event_seq", acked), join_seq) :]
        return {
            "group_id": group.group_id,
            "events": waiting[:limit],
            "latest_event_seq": len(group.events),
            "has_more": len(waiting) > limit,
            "limit": limit,
            "retention_floor_event_seq": 0,
            "earliest_available_event_seq": join_seq + 1,
            "cursor": _cursors(caller, group)["event_cursor"],
        }

    async def ack_events(self, caller: Caller, params: JsonObject) -> Json:
        group = self.groups.joined(caller, params["group_id"])
        seq = min(seq_param(params, "event_seq"), len(group.events))
        return {"cursor": _advance(group.event_acks, caller, seq)}

    async def cursors(self, caller: Caller, params: JsonObject) -> Json:
        """No document has this method. Its shape is what upstream's tests read."""
        return _cursors(caller, self.groups.joined(caller, params["group_id"]))

    async def list_devices(self, caller: Caller, params: JsonObject) -> Json:
        group = self.groups.joined(caller, params["group_id"])
        devices = [
            {"device_id": device.device_id, "slot_id": slot, **details}
            | {"msg_unread": group.head_seq - group.acked_seq(device)}
            | {"event_unread": len(group.events) - group.acked_event_seq(device)}
            for (device, slot), details in group.pullers.items()
            if device.aid == caller.aid
        ]
        return {"devices": devices}

    async def unregister_device(self, caller: Caller, params: JsonObject) -> Json:
        """A device's slots share its cursors, which go with the last of them. Its read positions stay."""
        group = self.groups.joined(caller, params["group_id"])
        device = Caller(caller.aid, text_param(params, "device_id", True, LONG_TEXT))
        slots = {slot for each, slot in group.pullers if each == device}
        named = slots & {text_param(params, "slot_id")} if "slot_id" in params else slots
        for slot in named:
            del group.pullers[device, slot]
        if named == slots:
            group.message_acks.pop(device, None)
            group.event_acks.pop(device, None)
        return {"success": True}

    def _note_pull(self, caller: Caller, group: Group, params: JsonObject) -> None:
        said = {name: text_param(params, name) for name in ("device_name", "device_type")}
        group.pullers.setdefault((caller, text_param(params, "slot_id")), said)["last_pull_at"] = self.clock()


def _advance(cursors: dict[Caller, int], caller: Caller, seq: int) -> int:
    cursors[caller] = max(cursors.get(caller, 0), seq)
    return cursors[caller]


def _cursors(caller: Caller, group: Group) -> JsonObject:
    member = group.members[caller.aid]
    return {
        "msg_cursor": _cursor(group.acked_seq(caller), group.head_seq, member.join_seq),
        "event_cursor": _cursor(group.acked_event_seq(caller), len(group.events), member.join_event_seq),
    }


def _cursor(acked: int, latest: int, join_seq: int) -> JsonObject:
    return {"current_seq": acked, "join_seq": join_seq, "latest_seq": latest, "unread_count": latest - acked}
