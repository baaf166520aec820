"""What the parts of a domain have in common."""

from dataclasses import dataclass, field
from secrets import token_urlsafe
from typing import TYPE_CHECKING, Protocol

from readproof.profiles.aun.reference.rpc import Caller, Method
from readproof.values import JsonObject

if TYPE_CHECKING:
    from readproof.profiles.aun.reference.domain import Domain


class Send(Protocol):
    def __call__(self, message: JsonObject, /) -> None: ...


@dataclass(eq=False)
class Connection:
    send: Send
    nonce: str = field(default_factory=token_urlsafe)
    caller: Caller | None = None
    slot: str = ""


class Part:
    def __init__(self, domain: "Domain") -> None:
        self.domain = domain
        self.store = domain.store

    def methods(self) -> dict[str, Method]:
        """What this part serves to authenticated callers."""
        return {}
