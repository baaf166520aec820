"""The accounts, devices and keys of one Arkret case."""

import itertools
import re

from readproof.catalogue.model import Case
from readproof.profiles.arkret.ciphers import open_signal, open_value
from readproof.profiles.arkret.keyring import Account, Signer
from readproof.profiles.arkret.reference.formats import read_json, scope_id, wire_text
from readproof.values import Json, JsonObject


class Accounts:
    def __init__(self, case: Case, nonce: str) -> None:
        self.scope_keys: dict[str, list[bytes]] = {}
        """The secret of each epoch, from 1 on."""
        self.signed: list[JsonObject] = []
        """What the harness signed, for the model, which verifies and decrypts nothing."""
        self.next_serial = itertools.count(1).__next__
        numbers = itertools.count(1)
        names = {user: f"{re.sub('[^a-z0-9]', 'x', user.lower())}{next(numbers)}" for user in case.users}
        self.authors = {user: Signer(Account(f"{names[user]}-{nonce}"), next(numbers)) for user in names}
        """A device of each user that only signs what the controls commit for them."""
        self.signers = {
            name: Signer(self.authors[spec.user].account, next(numbers))
            for name, spec in case.devices.items()
        }

    def vouch(self, signer: Signer, signed: JsonObject, plaintext: Json = None) -> JsonObject:
        """Notes an event or an envelope as it was signed, and returns it."""
        self.signed.append({"by": signer.device_id, "object": signed, "plaintext": plaintext})
        return signed

    def epoch(self, scope_ref: JsonObject) -> str:
        return str(len(self.scope_keys[scope_id(scope_ref)]))

    def secret(self, scope_ref: JsonObject, epoch: Json) -> bytes:
        """The latest one stands in for that of an epoch which never was."""
        secrets = self.scope_keys[scope_id(scope_ref)]
        return next((each for number, each in enumerate(secrets, 1) if str(number) == epoch), secrets[-1])

    def open_payload(self, party: str, operation: str, params: Json) -> JsonObject:
        """The `plaintext` of a request, or why it is `unreadable`."""
        try:
            if operation == "signal.command.send":
                secret = self.secret(params["scope_ref"], params["encrypted_payload"]["epoch"])
                plaintext = read_json(opened := open_signal(secret, params))
                seen = {"plaintext": plaintext, "is_canonical": opened.decode() == wire_text(plaintext)}
                # On the wire the sequence is decimal text, which a case could not compare as a number.
                text = str(plaintext.get("payload_sequence")) if isinstance(plaintext, dict) else ""
                return seen | ({"sequence": int(text)} if text.isdecimal() else {})
            if operation == "account_data.resource.replace":
                sealed = params["set_event"]["event"]["payload"]["encrypted_payload"]
                return {"plaintext": open_value(self.signers[party].account.data_secret, sealed)}
        except ValueError as error:
            return {"unreadable": f"the ciphertext: {error}"}
        except (KeyError, TypeError, AttributeError):
            pass  # The check of the params says what is wrong with them.
        return {}
