"""The groups that a domain hosts: ids, membership, messages and cursors."""

import re
from functools import partial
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
from readproof.profiles.aun.reference.store import Group, Message
from readproof.values import Json, JsonObject

_BASE = re.compile(r"(?!\d+$)[a-z0-9_-]{4,64}")


class Groups(Part):
    def methods(self) -> dict[str, Method]:
        routed = {name: partial(self._route, name) for name in self.hosted_methods()}
        return {"group.create": self.create, **routed}

    def hosted_methods(self) -> dict[str, Method]:
        """What the domain that hosts a group serves, to its own users and to those of other domains."""
        return {
            "group.add_member": self.add_member,
            "group.kick": self.kick,
            "group.ban": self.ban,
            "group.send": partial(self.send, "payload"),
            "group.v2.send": partial(self.send, "envelope"),
            "group.v2.pull": self.pull,
            "group.history": self.history,
            "group.v2.ack": partial(self.ack_messages, "up_to_seq"),
            "group.ack_messages": partial(self.ack_messages, "msg_seq"),
            "group.pull_events": self.pull_events,
            "group.ack_events": self.ack_events,
            "group.v2.bootstrap": self.bootstrap,
        }

    def canonical_id(self, group_id: str) -> str:
        """`{base}.{issuer}`, from any of the aliases that AUN accepts."""
        name = group_id.strip().lower()
        if legacy := re.fullmatch(r"group\.([^/]+)/(.+)", name):
            return f"{legacy[2]}.{legacy[1]}"
        if "@" in name:
            return name.replace("@", ".", 1)
        return name if "." in name else f"{name}.{self.domain.name}"

    def joined(self, caller: Caller, group_id: str) -> Group:
        """The group, if the caller may use it."""
        group = self.store.groups.get(group_id)
        if group is None:
            raise RpcError(Code.NO_SUCH_GROUP, "no such group")
        if not self.admits(group, caller.aid):
            raise RpcError(Code.NOT_A_MEMBER, "not a member of this group")
        return group

    def admits(self, group: Group, aid: str) -> bool:
        return aid in group.members and aid not in group.banned

    async def _route(self, method: str, caller: Caller, params: JsonObject) -> Json:
        group_id = self.canonical_id(text_param(params, "group_id", required=True))
        params = {**params, "group_id": group_id}
        if domain_of(group_id) != self.domain.name:
            return await self.domain.federation.forward(domain_of(group_id), caller, method, params)
        return await self.hosted_methods()[method](caller, params)

    async def create(self, caller: Caller, params: JsonObject) -> Json:
        base = text_param(params, "name", required=True).lower()
        group_id = f"{base}.{self.domain.name}"
        if not _BASE.fullmatch(base) or group_id in self.store.groups:
            invalid("a group needs a free name of 4 to 64 of a-z 0-9 _ -")
        self.store.groups[group_id] = Group(group_id, caller.aid, [caller.aid])
        return {"group": {"group_id": group_id, "group_aid": group_id, "owner_aid": caller.aid}}

    async def add_member(self, caller: Caller, params: JsonObject) -> Json:
        group, aid = self._manage(caller, params, "member_added")
        if aid not in group.members:
            group.members.append(aid)
        return {}

    async def kick(self, caller: Caller, params: JsonObject) -> Json:
        group, aid = self._manage(caller, params, "member_removed")
        group.members = [member for member in group.members if member != aid]
        return {}

    async def ban(self, caller: Caller, params: JsonObject) -> Json:
        group, aid = self._manage(caller, params, "member_banned")
        group.banned.add(aid)
        return {}

    def _manage(self, caller: Caller, params: JsonObject, change: str) -> tuple[Group, str]:
        group, aid = self.joined(caller, params["group_id"]), text_param(params, "aid", required=True)
        if caller.aid != group.owner:
            raise RpcError(Code.FORBIDDEN, "only the owner manages members")
        group.events.append({"event_seq": len(group.events) + 1, "event_type": change, "aid": aid})
        return group, aid

    async def send(self, content: str, caller: Caller, params: JsonObject) -> Json:
        group = self.joined(caller, params["group_id"])
        message_id = text_param(params, "message_id") or f"gm-{uuid4().hex}"
        if content not in params:
            invalid(f"{content} is required")
        if message_id not in group.messages:
            group.head_seq += 1
            group.messages[message_id] = Message(
                message_id,
                caller,
                group.head_seq,
                params[content],
                content == "envelope",
                self.domain.clock(),
            )
            notice = {"group_id": group.group_id, "seq": group.head_seq}
            for member in group.members:
                self.domain.events.notify_member(member, notice)
        return {"message_id": message_id, "seq": group.messages[message_id].order}

    async def pull(self, caller: Caller, params: JsonObject) -> Json:
        group = self.joined(caller, params["group_id"])
        if "ack_up_to_seq" in params:
            await self.ack_messages("ack_up_to_seq", caller, params)
        return self._hand_over(
            caller, group, pull_page(self.delivered(caller, group), group.head_seq, params)
        )

    async def history(self, caller: Caller, params: JsonObject) -> Json:
        group = self.joined(caller, params["group_id"])
        return self._hand_over(caller, group, history_page(self.delivered(caller, group), params))

    def delivered(self, caller: Caller, group: Group) -> Delivered:
        return [(message.order, message) for message in group.messages.values()]

    def _hand_over(self, caller: Caller, group: Group, page: JsonObject) -> JsonObject:
        """A device has a group message once it has fetched it."""
        for row in page["messages"]:
            group.received[row["message_id"]].add(caller)
        return {"group_id": group.group_id, **page}

    async def ack_messages(self, field: str, caller: Caller, params: JsonObject) -> Json:
        group = self.joined(caller, params["group_id"])
        acked = _advance(group.message_acks, caller, min(count_param(params, field), group.head_seq))
        return {"ack_seq": acked, "cursor": acked}

    async def pull_events(self, caller: Caller, params: JsonObject) -> Json:
        group = self.joined(caller, params["group_id"])
        after = count_param(params, "after_event_seq", group.event_acks.get(caller, 0))
        events = group.events[after:]
        return {
            "group_id": group.group_id,
            "events": events,
            "latest_event_seq": len(group.events),
            "has_more": False,
        }

    async def ack_events(self, caller: Caller, params: JsonObject) -> Json:
        group = self.joined(caller, params["group_id"])
        return {
            "cursor": _advance(
                group.event_acks, caller, min(count_param(params, "event_seq"), len(group.events))
            )
        }

    async def bootstrap(self, caller: Caller, params: JsonObject) -> Json:
        devices = []
        for member in list(self.joined(caller, params["group_id"]).members):
            if domain_of(member) == self.domain.name:
                devices += self.domain.messages.device_keys(member)
            else:
                devices += await self.domain.federation.call(
                    domain_of(member), "federation.keys", {"aid": member}
                )
        return {"devices": devices}


def _advance(cursors: dict[Caller, int], caller: Caller, seq: int) -> int:
    cursors[caller] = max(cursors.get(caller, 0), seq)
    return cursors[caller]
