"""The accounts, devices and keys of one Arkret case."""

import itertools
import re

from readproof.catalogue.model import Case
from readproof.profiles.arkret.keyring import Account, Signer, outer_header, unseal
from readproof.profiles.arkret.reference.formats import scope_id
from readproof.values import Json, JsonObject


class Accounts:
    def __init__(self, case: Case, nonce: str) -> None:
        self.scope_keys: dict[str, bytes] = {}
        self.next_serial = itertools.count(1).__next__
        numbers = itertools.count(1)
        names = {user: f"{re.sub('[^a-z0-9]', 'x', user.lower())}{next(numbers)}" for user in case.users}
        self.authors = {user: Signer(Account(f"{names[user]}-{nonce}"), next(numbers)) for user in names}
        """A device of each user that only signs what the controls commit for them."""
        self.signers = {
            name: Signer(self.authors[spec.user].account, next(numbers))
            for name, spec in case.devices.items()
        }

    def open_payload(self, party: str, operation: str, params: Json) -> JsonObject:
        try:
            if operation == "signal.command.send":
                key = self.scope_keys[scope_id(params["scope_ref"])]
                return {"plaintext": unseal(key, params["encrypted_payload"], outer_header(params))}
            if operation == "account_data.command.put":
                key = self.signers[party].account.data_key
                return {"plaintext": unseal(key, params["content"], params["key"].encode())}
        except (KeyError, TypeError, AttributeError, ValueError):
            pass  # The check of the params says what is wrong with them.
        return {}
