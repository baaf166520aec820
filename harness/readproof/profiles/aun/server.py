"""What the AUN proxy and steps ask of the server behind them."""

from abc import abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Protocol

from aiohttp import web

from readproof.engine.server import Server
from readproof.pki import Credential
from readproof.values import Json, JsonObject
from readproof.wire.sockets import Closing

DEFAULT_DOMAINS = {"one": "one.test", "two": "two.test"}


class Downstream(Protocol):
    """Where a server sends one connection's frames."""

    def send(self, text: str) -> None: ...

    def close(self, closing: Closing) -> None: ...


class Upstream(Protocol):
    """Where a client sends one connection's frames."""

    def send(self, text: str) -> None: ...

    def abort(self) -> None: ...


class AunServer(Server):
    domains: Mapping[str, str]
    """The real name of each domain that cases call `one` and `two`."""

    @cached_property
    def retries(self) -> set[object]:
        """The requests that wait to be sent again, after a refusal for their rate."""
        return set()

    @abstractmethod
    def clock_tick(self) -> float:
        """For how many seconds two P2P messages may get the same order."""

    @abstractmethod
    async def connect(self, domain: str, client: Downstream) -> Upstream: ...

    @abstractmethod
    async def http(self, domain: str, request: web.BaseRequest) -> web.Response: ...

    @abstractmethod
    async def provision(self, aid: str) -> Credential:
        """Register the AID with a new key."""

    @abstractmethod
    async def root_ca_pem(self) -> str:
        """What the domains' certificates chain to."""

    @abstractmethod
    async def control(self, name: str, params: JsonObject) -> Json:
        """In `params`, `domain` is a real name, and `device` has `aid` and `device_id`."""
