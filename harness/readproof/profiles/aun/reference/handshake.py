"""The gateway's handshake: its challenge, and `auth.connect`."""

import asyncio
import re
from uuid import uuid4

from readproof.profiles.aun.reference.auth import Auth
from readproof.profiles.aun.reference.rpc import (
    LONG_TEXT,
    MAX_PAYLOAD_BYTES,
    Caller,
    Clock,
    Code,
    RpcError,
    count_param,
    object_param,
    text_param,
)
from readproof.profiles.aun.reference.sessions import Connection, Sessions
from readproof.profiles.aun.reference.store import Store
from readproof.profiles.aun.reference.tasks import Tasks
from readproof.values import JsonObject

_VERSION = "1.0"
_RANGE = {"min": _VERSION, "max": _VERSION}
_PROTOCOL_ERROR = 1002
_CAPABILITIES = {
    "namespaces": ["auth", "message", "meta", "group"],
    "features": {"max_message_size": MAX_PAYLOAD_BYTES},
    "p2p_peer_pull_v1": True,
}


class Handshake:
    def __init__(self, store: Store, auth: Auth, sessions: Sessions, tasks: Tasks, clock: Clock) -> None:
        self.store = store
        self.auth = auth
        self.sessions = sessions
        self.tasks = tasks
        self.clock = clock

    def challenge(self, connection: Connection) -> JsonObject:
        return {
            "nonce": connection.nonce,
            "server": "readproof",
            "protocol": _RANGE,
            "auth_methods": ["kite_token", "aid"],
            "capabilities": _CAPABILITIES,
            "server_time": self.clock() / 1000,
        }

    def connect(self, connection: Connection, params: JsonObject) -> JsonObject:
        if connection.caller:
            raise RpcError(Code.FORBIDDEN, "this connection is already authenticated")
        self.check_nonce(connection, params)
        self.check_protocol(connection, object_param(params, "protocol"))
        device_id = self.device_id(params)
        connection.slot = text_param(object_param(params, "client"), "slot_id")
        if connection.slot and not device_id:
            raise RpcError(Code.BAD_CONNECT, "slot_requires_device_id")
        kind = text_param(object_param(params, "options"), "kind") or "long"
        if kind not in ("long", "short"):
            raise RpcError(Code.BAD_CONNECT, "options.kind must be long or short")
        connection.is_short, connection.connected_at = kind == "short", self.clock()
        connection.capabilities = object_param(params, "capabilities")
        lifetime = count_param(object_param(params, "options"), "short_ttl_ms")
        aid, extras = self.authenticate(object_param(params, "auth"))
        self.sessions.admit(connection, Caller(aid, device_id))
        self.store.accounts[aid].add_device(device_id)
        if connection.is_short and lifetime:
            self.tasks.spawn(_expire(connection, lifetime))
        module_id = f"gateway-client-{uuid4().hex[:12]}"
        return {
            "status": "ok",
            "protocol": _VERSION,
            "server_time": self.clock() / 1000,
            "authenticated": True,
            "identity": {"module_id": module_id, "role": "agent", "aid": aid},
            "connection": {"id": f"conn_{module_id}", "device_id": device_id, "kind": kind},
            "capabilities": _CAPABILITIES,
            **extras,
        }

    def check_nonce(self, connection: Connection, params: JsonObject) -> None:
        if not params.get("nonce"):
            raise RpcError(Code.BAD_CONNECT, "nonce is required")
        if params["nonce"] != connection.nonce:
            raise RpcError(Code.BAD_NONCE, "the nonce is not that of this connection's challenge")

    def check_protocol(self, connection: Connection, offered: JsonObject) -> None:
        """A bound that is left out counts as 1.0."""
        asked = {bound: text_param(offered, bound) or _VERSION for bound in _RANGE}
        if not _numbers(asked["min"]) <= _numbers(_VERSION) <= _numbers(asked["max"]):
            self.tasks.spawn(_hang_up(connection))
            ranges = {"server_range": _RANGE, "client_range": asked}
            raise RpcError(Code.PROTOCOL_MISMATCH, "no protocol version in common", ranges)

    def device_id(self, params: JsonObject) -> str:
        return text_param(object_param(params, "device"), "id", limit=LONG_TEXT)

    def authenticate(self, auth: JsonObject) -> tuple[str, JsonObject]:
        """The AID, and what a first login adds to the result."""
        match auth:
            case {"method": "kite_token", "token": str(token)}:
                return self.auth.owner_of(token), {}
            case {"method": "aid", "aid": _, "request_id": _, "nonce": _, "signature": _}:
                try:
                    aid = self.auth.prove(auth, may_sign_nonce_alone=True)
                except RpcError as error:
                    raise RpcError(Code.BAD_TOKEN, error.message) from None
                return aid, {"token": self.auth.grant(aid)["access_token"]}
            case {"method": "pairing_code", "code": _}:
                raise RpcError(Code.BAD_TOKEN, "this gateway has issued no pairing code")
        raise RpcError(Code.BAD_CONNECT, "auth needs a method, kite_token or aid, and that method's fields")


async def _hang_up(connection: Connection) -> None:
    connection.close(_PROTOCOL_ERROR, "no protocol version in common")


async def _expire(connection: Connection, milliseconds: int) -> None:
    await asyncio.sleep(milliseconds / 1000)
    connection.close(int(Code.SHORT_EXPIRED), "short_ttl_ms has passed")


def _numbers(version: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"(\d+)(?:\.(\d+))?(?:\.\d+)*", version)):
        raise RpcError(Code.BAD_CONNECT, "a protocol version looks like 1.0")
    return int(found[1]), int(found[2] or 0)
