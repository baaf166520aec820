"""One Station: its services, and which of them answers each operation."""

from collections.abc import Callable, Mapping

from readproof.profiles.arkret.reference.account_data import AccountData
from readproof.profiles.arkret.reference.cursors import Cursors
from readproof.profiles.arkret.reference.devices import Caller, Devices, Send
from readproof.profiles.arkret.reference.formats import read_json
from readproof.profiles.arkret.reference.notifications import Notifications
from readproof.profiles.arkret.reference.policies import Policies
from readproof.profiles.arkret.reference.problems import ProblemError, require_schema
from readproof.profiles.arkret.reference.signals import Signals
from readproof.profiles.arkret.reference.store import Store
from readproof.profiles.arkret.reference.sync import Sync
from readproof.values import Json, JsonObject


class Station:
    def __init__(self) -> None:
        self.store = Store()
        self.devices = Devices()
        self.account_data = AccountData(self.devices)
        self.cursors = Cursors(self.store, self.devices)
        self.policies = Policies(self.store, self.devices)
        self.signals = Signals(self.store)
        self.notifications = Notifications(self.store, self.cursors)
        self.sync = Sync(self.store, self.cursors, self.account_data, self.notifications)
        self._handlers: dict[str, Callable[[Caller, JsonObject], JsonObject]] = {
            "read_cursor.command.advance": self.cursors.advance,
            "read_cursor.read.list": self.cursors.listing,
            "signal.command.send": self.signals.send,
            "events.command.submit": self.policies.submit,
            "account_data.read.list": self.account_data.listing,
            "account_data.resource.get": self.account_data.get,
            "account_data.resource.replace": self.account_data.write,
            "account_data.resource.delete": self.account_data.write,
            "device_messages.command.ack": self.sync.acknowledge,
        }

    def perform(self, caller: Caller, operation: str, body: bytes, path_params: JsonObject) -> JsonObject:
        try:
            params = self.read(body)
            self.validate(operation, params)
            result = self._handlers[operation](caller, params | path_params)
        except ValueError as error:  # The body has no canonical form, or holds a date that does not exist.
            raise ProblemError("schema_violation", str(error)) from None
        self.sync.publish()
        return result

    def read(self, body: bytes) -> Json:
        return read_json(body)

    def validate(self, operation: str, params: Json) -> None:
        require_schema(f"request:{operation}", params)

    def subscribe(self, caller: Caller, send: Send, query: Mapping[str, str]) -> None:
        """Opens an account stream. A `filter` narrows only the Realms whose counts are sent."""
        params: JsonObject = {"catchup": "false", **query}
        try:
            params["filter"] = self.read(params.get("filter", "{}").encode())
        except ValueError as error:
            raise ProblemError("schema_violation", f"filter: {error}") from None
        self.validate("account.stream.subscribe", params)
        options = {name: params[name] for name in ("after", "catchup") if params.get(name, "true") != "true"}
        self.sync.subscribe(caller, send, params["filter"].get("realm_ids"), **options)

    def unsubscribe(self, send: Send) -> None:
        self.sync.streams.pop(send, None)
        self.signals.streams.pop(send, None)
