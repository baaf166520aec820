"""The groups that a domain hosts: their ids, their members, and who may do what."""

import re

from readproof.profiles.aun.reference.notices import GROUP_CHANGE, Notices
from readproof.profiles.aun.reference.pages import MAX_PAGE
from readproof.profiles.aun.reference.rpc import (
    LONG_TEXT,
    Caller,
    Clock,
    Code,
    Method,
    RpcError,
    count_param,
    domain_of,
    invalid,
    page_size,
    text_param,
)
from readproof.profiles.aun.reference.store import Group, Member, Store
from readproof.values import Json, JsonObject

DEFAULT_PAGE = 50
_CHOSEN_BASE = re.compile(r"(?!\d+$|guest)[a-z0-9_-]{4,64}")
_RANKS = {"member": 0, "admin": 1, "owner": 2}


class Groups:
    def __init__(self, domain: str, store: Store, notices: Notices, clock: Clock) -> None:
        self.domain = domain
        self.store = store
        self.notices = notices
        self.clock = clock

    def hosted_methods(self) -> dict[str, Method]:
        """Each takes a canonical `group_id`, and may be called from any domain."""
        return {
            "group.get_info": self.get_info,
            "group.update": self.update,
            "group.dissolve": self.dissolve,
            "group.get_members": self.get_members,
            "group.add_member": self.add_member,
            "group.kick": self.kick,
            "group.leave": self.leave,
            "group.ban": self.ban,
            "group.unban": self.unban,
        }

    def canonical_id(self, group_id: str) -> str:
        """`{base}.{issuer}`, from any of the aliases that AUN accepts."""
        name = group_id.strip().lower()
        if legacy := re.fullmatch(r"group\.([^/]+)/(.+)", name):
            return f"{legacy[2]}.{legacy[1]}"
        if "@" in name:
            return name.replace("@", ".", 1)
        return name if "." in name else f"{name}.{self.domain}"

    def joined(self, caller: Caller, group_id: str) -> Group:
        """The group, if the caller is a member."""
        if not self.admits(group := self._existing(group_id), caller.aid):
            raise RpcError(Code.NOT_A_MEMBER, "not a member of this group")
        return group

    def open_to(self, caller: Caller, group_id: str) -> Group:
        """The group, if the caller may send and report in it. A banned member may still read."""
        if self._is_banned(group := self.joined(caller, group_id), caller.aid):
            raise RpcError(Code.FORBIDDEN, "banned from this group")
        return group

    def admits(self, group: Group, aid: str) -> bool:
        return aid in group.members

    def memberships(self, caller: Caller) -> list[JsonObject]:
        return [
            _summary(group)
            | {"role": group.members[caller.aid].role, "last_ack_seq": group.acked_seq(caller)}
            | {"last_ack_event_seq": group.event_acks.get(caller, 0)}
            for group in self.store.groups.values()
            if caller.aid in group.members
        ]

    async def create(self, caller: Caller, params: JsonObject) -> Json:
        name = text_param(params, "name", True, LONG_TEXT)
        visibility = text_param(params, "visibility") or "private"
        description = text_param(params, "description", limit=LONG_TEXT)
        group = Group(self.new_id(params), name, caller.aid, self.clock(), visibility, description)
        group.members[caller.aid] = Member("owner", "human", group.created_at)
        self.store.groups[group.group_id] = group
        self._record(group, caller, "upsert", caller.aid)
        return {"group": _summary(group)}

    def new_id(self, params: JsonObject) -> str:
        """The next group number, unless the caller chose an id. Numbers are the server's to give."""
        chosen = [text_param(params, name) for name in ("group_aid", "group_id", "group_name")]
        if not any(chosen):
            self.store.next_group_number += 1
            return f"{self.store.next_group_number - 1}.{self.domain}"
        group_id = self.canonical_id(next(filter(None, chosen)))
        if domain_of(group_id) != self.domain or not _CHOSEN_BASE.fullmatch(group_id.partition(".")[0]):
            invalid(f"a chosen group id is 4 to 64 of a-z 0-9 _ -, not all digits, then .{self.domain}")
        if chosen[2].startswith("g-"):
            invalid("a group_name must not start with g-")
        if group_id in self.store.groups or group_id in self.store.accounts:
            invalid("this group id is taken")
        return group_id

    async def get_info(self, caller: Caller, params: JsonObject) -> Json:
        """Anyone gets the public fields. The others must be asked for, by a member."""
        if not params.get("required"):
            return {"found": True, **_public_fields(self._existing(params["group_id"]))}
        group = self.joined(caller, params["group_id"])
        return {"found": True, **_summary(group), "my_role": group.members[caller.aid].role}

    async def update(self, caller: Caller, params: JsonObject) -> Json:
        group = self._run_by(caller, params, "admin")
        names = params.keys() & {"name", "visibility", "description"}
        vars(group).update(
            {name: text_param(params, name, name != "description", LONG_TEXT) for name in names}
        )
        self._record(group, caller, "update", caller.aid)
        return {"group": _summary(group)}

    async def dissolve(self, caller: Caller, params: JsonObject) -> Json:
        group = self._run_by(caller, params, "owner")
        self._record(group, caller, "dissolved", caller.aid)
        group.is_dissolved, group.members = True, {}
        return {"group_id": group.group_id, "status": "dissolved"}

    async def get_members(self, caller: Caller, params: JsonObject) -> Json:
        group, role = self.joined(caller, params["group_id"]), text_param(params, "role")
        page, size = count_param(params, "page") or 1, page_size(params, DEFAULT_PAGE, MAX_PAGE, "size")
        everyone = [aid for aid, member in group.members.items() if role in ("", member.role)]
        members = [member_fields(group, aid) for aid in everyone[(page - 1) * size : page * size]]
        counts = {"total": len(everyone), "count": len(members), "page": page, "size": size}
        return {"group_id": group.group_id, "members": members, **counts}

    async def add_member(self, caller: Caller, params: JsonObject) -> Json:
        group, aid = self._managed(caller, params, "owner")
        role = text_param(params, "role") or "member"
        if role not in ("member", "admin"):
            invalid("role must be member or admin")
        if aid in group.members:
            raise RpcError(Code.ALREADY_A_MEMBER, "already a member of this group")
        if self._is_banned(group, aid):
            raise RpcError(Code.FORBIDDEN, "banned from this group")
        member_type = text_param(params, "member_type") or "human"
        group.members[aid] = Member(role, member_type, self.clock(), group.head_seq, len(group.events))
        self._record(group, caller, "member_added", aid)
        return {"group": _summary(group), "member": member_fields(group, aid)}

    async def kick(self, caller: Caller, params: JsonObject) -> Json:
        group, aid = self._managed(caller, params, "admin")
        self._remove(group, caller, "member_removed", aid)
        return {"group": _summary(group), "removed_aid": aid}

    async def leave(self, caller: Caller, params: JsonObject) -> Json:
        group = self.joined(caller, params["group_id"])
        self._remove(group, caller, "member_left", caller.aid)
        return {"group": _summary(group), "left_aid": caller.aid}

    async def ban(self, caller: Caller, params: JsonObject) -> Json:
        group, aid = self._managed(caller, params, "admin")
        if aid == group.owner:
            raise RpcError(Code.FORBIDDEN, "the owner cannot be banned")
        now, seconds = self.clock(), count_param(params, "expires_in_seconds")
        reason = text_param(params, "reason", limit=LONG_TEXT)
        group.bans[aid] = now + seconds * 1000 if seconds else count_param(params, "expires_at")
        self._record(group, caller, "member_banned", aid)
        ban = {"group_id": group.group_id, "subject": aid, "banned_by": caller.aid, "reason": reason}
        return {"group_id": group.group_id, "ban": {**ban, "expires_at": group.bans[aid], "created_at": now}}

    async def unban(self, caller: Caller, params: JsonObject) -> Json:
        group, aid = self._managed(caller, params, "admin")
        group.bans.pop(aid, None)
        self._record(group, caller, "member_unbanned", aid)
        return {"group_id": group.group_id, "subject": aid, "status": "removed"}

    def _is_banned(self, group: Group, aid: str) -> bool:
        return aid in group.bans and not 0 < group.bans[aid] <= self.clock()

    def _existing(self, group_id: str) -> Group:
        if group_id not in self.store.groups:
            raise RpcError(Code.NO_SUCH_GROUP, "no such group")
        if self.store.groups[group_id].is_dissolved:
            raise RpcError(Code.DISSOLVED, "this group has been dissolved")
        return self.store.groups[group_id]

    def _run_by(self, caller: Caller, params: JsonObject, role: str) -> Group:
        """The group, if the caller has at least this role."""
        group = self.joined(caller, params["group_id"])
        if _RANKS[group.members[caller.aid].role] < _RANKS[role]:
            raise RpcError(Code.ROLE_TOO_LOW, f"this needs the role of {role}")
        return group

    def _managed(self, caller: Caller, params: JsonObject, role: str) -> tuple[Group, str]:
        """The group, and the AID to act on."""
        group = self._run_by(caller, params, role)
        return group, text_param(params, "subject") or text_param(params, "aid", required=True)

    def _remove(self, group: Group, caller: Caller, action: str, aid: str) -> None:
        if aid == group.owner:
            raise RpcError(Code.FORBIDDEN, "a group keeps its owner")
        if not group.members.pop(aid, None):
            raise RpcError(Code.NOT_A_MEMBER, "that AID is not a member of this group")
        self._record(group, caller, action, aid)

    def _record(self, group: Group, caller: Caller, action: str, aid: str) -> None:
        event = {
            "group_id": group.group_id,
            "event_seq": len(group.events) + 1,
            "event_type": GROUP_CHANGE,
        }
        details = {"action": action, "actor_aid": caller.aid, "aid": aid, "created_at": self.clock()}
        group.events.append(event | details)
        self.notices.tell_members(group.members, GROUP_CHANGE, event | details)


def _public_fields(group: Group) -> JsonObject:
    return {
        "group_id": group.group_id,
        "group_aid": group.group_id,
        "name": group.name,
        "visibility": group.visibility,
        "status": "active",
        "description": group.description,
        "member_count": len(group.members),
        "created_at": group.created_at,
    }


def _summary(group: Group) -> JsonObject:
    return _public_fields(group) | {
        "owner_aid": group.owner,
        "creator_aid": group.owner,
        "message_seq": group.head_seq,
        "event_seq": len(group.events),
        "e2ee_epoch": 0,
        "updated_at": group.events[-1]["created_at"],
    }


def member_fields(group: Group, aid: str) -> JsonObject:
    member = group.members[aid]
    acks = [seq for device, seq in group.message_acks.items() if device.aid == aid]
    return {
        "group_id": group.group_id,
        "aid": aid,
        "role": member.role,
        "member_type": member.member_type,
        "joined_at": member.joined_at,
        "last_ack_seq": max([member.join_seq, *acks]),
    }
