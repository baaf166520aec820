"""Values that an account's devices share, encrypted, through compare-and-set."""

from collections.abc import Callable

from arkret_client.ciphers import open_value, seal_value
from arkret_client.formats import Json
from arkret_client.keys import Keys
from arkret_client.station import ArkretError, Station


class AccountData:
    def __init__(self, station: Station, keys: Keys, clock: Callable[[], int]) -> None:
        self.station = station
        self.keys = keys
        self.clock = clock
        self.values: dict[str, Json] = {}
        self.revisions: dict[str, int] = {}

    def take_event(self, event: Json) -> None:
        if event["actor_id"] == self.keys.actor_id and self.keys.is_event_authentic(event):
            payload = event["payload"]
            self.take(
                payload["key"], payload["expected_server_revision"] + 1, payload.get("encrypted_payload")
            )

    def take(self, key: str, revision: int, sealed: Json | None) -> None:
        """A deleted entry has no value, but keeps its revision."""
        if revision > self.revisions.get(key, 0):
            self.revisions[key] = revision
            self.values[key] = self.opened(key, sealed) if sealed else {}

    def opened(self, key: str, sealed: Json) -> Json:
        return open_value(self.keys.account_data_secret, self.keys.actor_id, key, sealed)

    def sealed(self, key: str, value: Json) -> Json:
        return seal_value(self.keys.account_data_secret, self.keys.actor_id, key, value)

    async def update(self, key: str, merge: Callable[[Json], Json]) -> None:
        """If another device wrote first, the refusal says what it wrote, and that is merged again."""
        while True:
            try:
                return await self.put(key, merge(self.values.get(key, {})))
            except ArkretError as error:
                if error.code != "cas_conflict":
                    raise
                current = error.details.get("current_entry", {})
                self.take(key, error.details["current_revision"], current.get("content"))

    async def put(self, key: str, value: Json) -> None:
        sealed = self.sealed(key, value)
        payload = {
            "key": key,
            "expected_server_revision": self.revisions.get(key, 0),
            "encrypted_payload": sealed,
        }
        event = self.keys.signed_event(
            "ak.account_data.set", self.keys.control_realm_id, payload, self.clock()
        )
        entry = await self.station.call("account_data.resource.replace", {"set_event": {"event": event}}, key)
        self.take(key, entry["revision"], sealed)
