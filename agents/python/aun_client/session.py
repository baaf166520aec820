"""Opening an authenticated connection, and noticing when it has gone silent."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from aun_client.connection import TOKEN_EXPIRED, AunError, Connection, Json
from aun_client.login import Tokens

TOKEN_REFUSALS = (4001, -32001, TOKEN_EXPIRED)

OnEvent = Callable[[Connection, str, Any], None]


@dataclass(frozen=True)
class Options:
    gateway: str
    root_ca_pem: str
    slot: str = "default"
    background_sync: bool = True
    short_lived: bool = False
    heartbeat_seconds: float = 30
    longest_retry_seconds: float = 1

    @property
    def answer_seconds(self) -> float:
        """How long a heartbeat or a reconnect may take before the socket counts as dead."""
        return max(self.heartbeat_seconds, 0.5)


class Sessions:
    def __init__(self, tokens: Tokens, options: Options) -> None:
        self.tokens = tokens
        self._options = options

    async def open(self, on_event: OnEvent, seconds: float) -> Connection:
        """A refused token is replaced by a refresh, and then by a login. Each try needs a new challenge."""
        try:
            async with asyncio.timeout(seconds):
                for with_refresh_token in (False, True):
                    try:
                        return await self._attempt(on_event)
                    except AunError as error:
                        if error.code not in TOKEN_REFUSALS or not self.tokens.access:
                            raise
                        self.tokens.discard(with_refresh_token)
                return await self._attempt(on_event)
        except TimeoutError:
            raise AunError("the gateway did not answer") from None

    async def _attempt(self, on_event: OnEvent) -> Connection:
        connection = await Connection.open(self._options.gateway)
        connection.on_event = partial(on_event, connection)
        try:
            await self.tokens.renew_if_due(connection)
            await connection.call("auth.connect", self.request(connection.nonce))
        except BaseException:
            connection.abort()
            raise
        return connection

    def request(self, nonce: str) -> Json:
        return {
            "nonce": nonce,
            "auth": {"method": "kite_token", "token": self.tokens.access},
            "protocol": {"min": "1.0", "max": "1.0"},
            "device": {"id": self.tokens.identity.device_id, "type": "sdk"},
            "client": {"slot_id": self._options.slot},
            "options": {"kind": "short" if self._options.short_lived else "long"},
            # A server admits to its groups only clients that declare group_e2ee.
            "capabilities": {"p2p_peer_pull_v1": True, "group_e2ee": True},
        }

    async def keep_alive(self, connection: Connection) -> None:
        """Any answer to a heartbeat will do, a refusal too."""
        while connection.is_open:
            await asyncio.sleep(self._options.heartbeat_seconds)
            try:
                async with asyncio.timeout(self._options.answer_seconds):
                    with contextlib.suppress(AunError):
                        await connection.call("meta.ping", {})
                        await self.tokens.renew_if_due(connection)
            except TimeoutError:
                connection.abort()
