"""The clients that are online, and the rules for several connections of one device."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from secrets import token_urlsafe

from readproof.profiles.aun.reference.rpc import Caller, Code, RpcError, notification
from readproof.values import JsonObject

MAX_SHORT_CONNECTIONS = 10

Send = Callable[[JsonObject], None]
Close = Callable[[int, str], None]
"""Closes a socket with a code and a reason."""


@dataclass(eq=False)
class Connection:
    send: Send
    close: Close
    nonce: str = field(default_factory=token_urlsafe)
    caller: Caller | None = None
    slot: str = ""
    is_short: bool = False
    capabilities: JsonObject = field(default_factory=dict)
    connected_at: int = 0
    has_listed_groups: bool = False

    def push(self, name: str, payload: JsonObject) -> None:
        self.send(notification(f"event/{name}", payload))


class Sessions:
    def __init__(self) -> None:
        self.online: defaultdict[str, list[Connection]] = defaultdict(list)

    def admit(self, connection: Connection, caller: Caller) -> None:
        """A slot holds one long connection, the newest, and up to ten short ones."""
        rivals = self.rivals(connection, caller)
        if connection.is_short and len(rivals) >= MAX_SHORT_CONNECTIONS:
            raise RpcError(Code.TOO_MANY_SHORT, "short_connection_capacity_exceeded")
        for rival in [] if connection.is_short else rivals:
            reason = "replaced by a new connection"
            rival.push("gateway.disconnect", {"code": int(Code.REPLACED), "reason": reason})
            rival.close(int(Code.REPLACED), reason)
        connection.caller = caller
        self.online[caller.aid].append(connection)

    def rivals(self, connection: Connection, caller: Caller) -> list[Connection]:
        """The connections of the same kind in the same slot. Without a device id there are no slots."""
        return [
            other
            for other in self.online[caller.aid]
            if caller.device_id
            and (other.caller, other.is_short) == (caller, connection.is_short)
            and _isolation_key(other.slot) == _isolation_key(connection.slot)
        ]

    def forget(self, connection: Connection) -> None:
        if connection.caller and connection in self.online[connection.caller.aid]:
            self.online[connection.caller.aid].remove(connection)

    def listeners(self, aid: str) -> list[Connection]:
        """A short connection carries calls only."""
        return [connection for connection in self.online[aid] if not connection.is_short]


def _isolation_key(slot: str) -> str:
    """`app cli`, `app/cli` and `app:daemon` are one slot."""
    return re.split("[/: ]", slot)[0]
