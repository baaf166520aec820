"""Values that an account's devices share, encrypted, through compare-and-set."""

from collections.abc import Callable

from arkret_client.formats import Json
from arkret_client.keys import Keys, decrypt, encrypt
from arkret_client.station import ArkretError, Station


class AccountData:
    def __init__(self, station: Station, keys: Keys) -> None:
        self.station = station
        self.values: dict[str, Json] = {}
        self.revisions: dict[str, int] = {}
        self._secret = keys.account_data_key

    def take(self, entry: Json) -> None:
        key = entry["key"]
        if entry["revision"] > self.revisions.get(key, 0):
            self.revisions[key] = entry["revision"]
            self.values[key] = decrypt(self._secret, entry["content"], key.encode()) or {}

    async def update(self, key: str, merge: Callable[[Json], Json]) -> None:
        """If another device wrote first, read what it wrote and merge again."""
        while True:
            try:
                return await self.put(key, merge(self.values.get(key, {})))
            except ArkretError as error:
                if error.code != "revision_conflict":
                    raise
                self.take(await self.station.call("account_data.read.get", {"key": key}))

    async def put(self, key: str, value: Json) -> None:
        entry = {"key": key, "content": encrypt(self._secret, value, key.encode())}
        request = {**entry, "expected_revision": self.revisions.get(key, 0)}
        self.take(entry | await self.station.call("account_data.command.put", request))
