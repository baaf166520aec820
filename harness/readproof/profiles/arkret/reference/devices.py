"""The devices that may call the Station, and the check that an event is the caller's own."""

from collections.abc import Callable
from dataclasses import dataclass

from readproof.profiles.arkret.reference.formats import did_url, principal, token
from readproof.profiles.arkret.reference.problems import ProblemError
from readproof.profiles.arkret.reference.proofs import event_content, is_event_signed
from readproof.values import JsonObject

Send = Callable[[JsonObject], None]
"""Writes one frame to an open stream."""


@dataclass(frozen=True, eq=False)
class Caller:
    """A device that an account has authorised."""

    actor_id: JsonObject
    device_id: str
    public_key: str

    @property
    def owner(self) -> str:
        return principal(self.actor_id)

    @property
    def verification_method(self) -> str:
        return did_url(self.owner, self.device_id)

    @property
    def control_realm_id(self) -> str:
        """The account's own Realm, which its account data events name."""
        return token("realm", self.owner.encode())


class Devices:
    def __init__(self) -> None:
        self.by_token: dict[str, Caller] = {}
        self._event_ids: set[str] = set()

    def authenticate(self, access_token: str) -> Caller:
        if access_token not in self.by_token:
            raise ProblemError("unauthenticated", "the access token is missing or unknown")
        return self.by_token[access_token]

    def require_signed(self, caller: Caller, event: JsonObject) -> None:
        """The Station signs no event for a client, and takes one only as its device signed it."""
        name = event["event_id"]
        if name != token("event", event_content(event)):
            code = "duplicate_conflict" if name in self._event_ids else "schema_violation"
            raise ProblemError(code, "the event's id is not the hash of its content")
        signer = event["actor_id"], event["producer_proof"]["verification_method"]
        is_own = signer == (caller.actor_id, caller.verification_method)
        if not (is_own and is_event_signed(event, caller.public_key)):
            raise ProblemError("capability_denied", "the event is not signed by the calling device")
        self._event_ids.add(name)
