"""The users of one AUN case: their fresh names, their keys, and the gateways that they are given."""

import itertools
import re
from collections.abc import Mapping

from readproof.pki import Credential
from readproof.profiles.aun.server import AunServer
from readproof.values import JsonObject


class Users:
    def __init__(self, options: Mapping[str, JsonObject], server: AunServer, nonce: str) -> None:
        self._options = options
        self._server = server
        self._nonce = nonce
        self._names: set[str] = set()
        self._serials = itertools.count(1)
        self.aids: dict[str, str] = {}
        self.credentials: dict[str, Credential] = {}
        """By AID. A user with `registered: false` has none."""
        self.root_ca_pem = ""

    async def provision(self) -> None:
        self.root_ca_pem = await self._server.root_ca_pem()
        for user, options in self._options.items():
            await self.add(user, options)

    async def add(self, user: str, options: JsonObject) -> None:
        aid = self.aids[user] = (
            f"{self.fresh_name(user)}.{self._server.domains[options.get('domain', 'one')]}"
        )
        if options.get("registered", True):
            self.credentials[aid] = await self._server.provision(aid)

    def fresh_name(self, label: str) -> str:
        """A name for an AID, a device or a group that no other case has."""
        base = re.sub(r"[^a-z0-9_]|^guest", "x", label.lower())[:24]
        name = base if base not in self._names else f"{base}_{next(self._serials)}"
        self._names.add(name)
        return f"{name}-{self._nonce}"

    def identity(self, user: str) -> JsonObject:
        aid = self.aids[user]
        if not (credential := self.credentials.get(aid)):
            return {"aid": aid}
        return {
            "aid": aid,
            "private_key_pem": credential.private_key_pem,
            "public_key_der_b64": credential.public_key_der_b64,
            "cert_pem": credential.cert_pem,
        }
