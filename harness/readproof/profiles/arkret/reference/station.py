"""One Station: who may call it, and which part answers each operation."""

from collections.abc import Callable

from readproof.profiles.arkret.reference.account_data import AccountData
from readproof.profiles.arkret.reference.cursors import Cursors
from readproof.profiles.arkret.reference.formats import event_content, is_signed, token
from readproof.profiles.arkret.reference.notifications import Notifications
from readproof.profiles.arkret.reference.part import Caller, ProblemError, Send, require_schema
from readproof.profiles.arkret.reference.realms import Realms
from readproof.profiles.arkret.reference.signals import Signals
from readproof.profiles.arkret.reference.sync import Sync
from readproof.values import Json, JsonObject

START_MS = 1_767_225_600_000
"""2026-01-01. The clock stands still until it is moved."""


class Station:
    id = "ak:did_core:web:station.test"

    def __init__(self) -> None:
        self.now = START_MS
        self.callers: dict[str, Caller] = {}
        """By access token."""
        self.account_data = AccountData(self)
        self.cursors = Cursors(self)
        self.notifications = Notifications(self)
        self.realms = Realms(self)
        self.signals = Signals(self)
        self.sync = Sync(self)

    def authenticate(self, access_token: str) -> Caller:
        if access_token not in self.callers:
            raise ProblemError("unauthenticated", "the access token is missing or unknown")
        return self.callers[access_token]

    def perform(self, caller: Caller, operation: str, params: Json) -> JsonObject:
        handlers: dict[str, Callable[[Caller, JsonObject], JsonObject]] = {
            "read_cursor.command.advance": self.cursors.advance,
            "read_cursor.read.list": self.cursors.listing,
            "signal.command.send": self.signals.send,
            "events.command.submit": self.realms.submit,
            "account_data.read.get": self.account_data.get,
            "account_data.command.put": self.account_data.put,
        }
        self.validate(operation, params)
        try:
            result = handlers[operation](caller, params)
        except ValueError as error:  # A date that does not exist, or a value with no canonical form.
            raise ProblemError("schema_violation", str(error)) from None
        self.sync.publish()
        return result

    def validate(self, operation: str, params: Json) -> None:
        require_schema(f"request:{operation}", params)

    def require_signed(self, caller: Caller, event: JsonObject) -> None:
        """The Station signs nothing for a client, and takes an event only as its device signed it."""
        content, name = event_content(event), event["event_id"]
        if name != token("event", content):
            is_taken = name in self.cursors.outcomes or name in self.realms.commits
            code = "duplicate_conflict" if is_taken else "schema_violation"
            raise ProblemError(code, "the event's id is not the hash of its content")
        is_own = event["actor_id"] == caller.actor_id
        if not is_own or not is_signed(caller.public_key, content, event["producer_proof"]["jws"]):
            raise ProblemError("forbidden", "the event is not signed by the calling device")

    def unsubscribe(self, send: Send) -> None:
        self.sync.streams.pop(send, None)
        self.signals.streams.pop(send, None)
