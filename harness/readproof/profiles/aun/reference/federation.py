"""What a domain accepts from another domain, and what it refuses."""

from collections.abc import Mapping

from readproof.profiles.aun.reference.events import SOURCE_AND_SCOPE, Events
from readproof.profiles.aun.reference.groups import Groups
from readproof.profiles.aun.reference.keys import Keys
from readproof.profiles.aun.reference.notices import (
    ENCRYPTED_GROUP_NOTICE,
    GROUP_CHANGE,
    GROUP_NOTICE,
    GROUP_RECALL,
    Notices,
)
from readproof.profiles.aun.reference.rpc import (
    LONG_TEXT,
    Caller,
    Code,
    Method,
    RpcError,
    domain_of,
    object_param,
    text_param,
)
from readproof.values import Json, JsonObject

_GROUP_NOTICES = (GROUP_NOTICE, ENCRYPTED_GROUP_NOTICE, GROUP_CHANGE, GROUP_RECALL)


class Federation:
    def __init__(
        self, methods: Mapping[str, Method], groups: Groups, keys: Keys, events: Events, notices: Notices
    ) -> None:
        """`methods` are those that users of other domains may call."""
        self.methods = methods
        self.groups = groups
        self.keys = keys
        self.events = events
        self.notices = notices

    async def serve(self, peer: str, method: str, params: JsonObject) -> Json:
        match method:
            case "federation.call":
                return await self.serve_call(peer, params)
            case "federation.event":
                return self.serve_event(peer, params)
            case "federation.groups":
                return self.groups.memberships(self.caller_of(peer, params))
            case "federation.keys":
                return self.keys.devices(text_param(params, "aid", required=True))
            case "federation.online":
                return bool(self.notices.sessions.listeners(text_param(params, "aid", required=True)))
        raise RpcError(Code.METHOD_NOT_FOUND, "method not found")

    async def serve_call(self, peer: str, envelope: JsonObject) -> Json:
        caller, name = self.caller_of(peer, envelope), text_param(envelope, "method", required=True)
        params = object_param(envelope, "params")
        if name not in self.methods:
            raise RpcError(Code.FORBIDDEN, "this method does not cross domains")
        if (
            name in ("message.send", "message.recall")
            and domain_of(text_param(params, "to")) != self.groups.domain
        ):
            raise RpcError(Code.FORBIDDEN, "this domain relays for no other")
        if name.startswith("group.") and not name.startswith("group.read"):
            text_param(params, "group_id", required=True)
        return await self.methods[name](caller, params)

    def caller_of(self, peer: str, envelope: JsonObject) -> Caller:
        auth = object_param(envelope, "_auth")
        caller = Caller(
            text_param(auth, "aid", required=True), text_param(auth, "device_id", limit=LONG_TEXT)
        )
        if domain_of(caller.aid) != peer or "_auth" in object_param(envelope, "params"):
            raise RpcError(Code.FORBIDDEN, "a domain speaks only for its own AIDs")
        return caller

    def serve_event(self, peer: str, envelope: JsonObject) -> Json:
        to, name = text_param(envelope, "to", required=True), text_param(envelope, "event", required=True)
        payload = object_param(envelope, "params")
        if not self.comes_from(peer, name, payload):
            raise RpcError(Code.FORBIDDEN, "this event does not come from its own domain")
        if name in _GROUP_NOTICES:
            self.notices.tell_member(to, name, payload)
        elif self.events.is_trusted(SOURCE_AND_SCOPE[name][0], name, payload):
            self.events.push(payload["owner_aid"], name, payload)
        else:
            raise RpcError(Code.FORBIDDEN, "this event has no owner, or the wrong scope")
        return {}

    def comes_from(self, peer: str, name: str, payload: JsonObject) -> bool:
        origin = text_param(payload, "owner_aid" if name == "message.read_changed" else "group_id")
        return name in (*SOURCE_AND_SCOPE, *_GROUP_NOTICES) and domain_of(origin) == peer
