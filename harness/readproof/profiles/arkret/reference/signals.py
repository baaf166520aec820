"""Signals: relayed by their outer fields alone. The Station has no key, and cannot tell a receipt."""

from collections import defaultdict

from readproof.profiles.arkret.reference.devices import Caller, Send
from readproof.profiles.arkret.reference.formats import canonical, milliseconds, scope_id, token
from readproof.profiles.arkret.reference.problems import ProblemError
from readproof.profiles.arkret.reference.proofs import is_signal_signed
from readproof.profiles.arkret.reference.store import Scope, Store
from readproof.values import JsonObject

LONGEST_LIFE_MS = {"setup": 120_000, "moderation": 60_000, "session": 30_000}
LARGEST_ENVELOPE_BYTES = 64 * 2**10


class Signals:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.streams: dict[Send, Caller] = {}
        self.limit, self.window_ms = 100, 1000
        self._sent_at: defaultdict[object, list[int]] = defaultdict(list)

    def send(self, caller: Caller, envelope: JsonObject) -> JsonObject:
        if len(canonical(envelope)) > LARGEST_ENVELOPE_BYTES:
            raise ProblemError("param_invalid", "the envelope is larger than 64 KiB")
        self.check_origin(caller, envelope)
        self.check_life(envelope)
        scope = self.store.joined(caller.owner, envelope["scope_ref"])
        self.check_basis(scope, envelope)
        self.check_class(caller, scope, envelope)
        self.count(self.rate_key(caller, envelope))
        self.fan_out(caller, scope, envelope)
        digest = envelope["proof"]["envelope_digest"]
        return {"accepted": True, "realm_id": envelope["realm_id"], "envelope_digest": digest}

    def check_origin(self, caller: Caller, envelope: JsonObject) -> None:
        sender = envelope["sender_actor_id"], envelope["sender_device_id"]
        if sender != (caller.actor_id, caller.device_id):
            raise ProblemError("capability_denied", "a device sends Signals in its own name only")
        is_own = envelope["proof"]["verification_method"] == caller.verification_method
        if not (is_own and is_signal_signed(envelope, caller.public_key)):
            raise ProblemError("capability_denied", "the envelope's proof does not verify")

    def check_life(self, envelope: JsonObject) -> None:
        sent, expires = milliseconds(envelope["sent_at"]), milliseconds(envelope["expires_at"])
        if expires <= max(sent, self.store.now):
            raise ProblemError("param_invalid", "the Signal has expired")
        if expires - sent > (longest := LONGEST_LIFE_MS[envelope["signal_class"]]):
            raise ProblemError("signal_ttl_out_of_range", f"this class lives at most {longest // 1000} s")

    def check_basis(self, scope: Scope, envelope: JsonObject) -> None:
        if envelope["realm_id"] != scope.ref["realm_id"]:
            raise ProblemError("param_invalid", "the envelope and its scope name different Realms")
        realm = self.store.scopes[envelope["realm_id"]]
        for name, owner in (("authority_commit_id", scope), ("parent_realm_authority_commit_id", realm)):
            if name in envelope and all(commit.id != envelope[name] for commit in owner.commits):
                raise ProblemError("param_invalid", f"{name} is no commit of that stream")

    def check_class(self, caller: Caller, scope: Scope, envelope: JsonObject) -> None:
        if envelope["signal_class"] == "moderation" and caller.owner != scope.controller:
            raise ProblemError("signal_class_denied", "only a moderator sends Signals of this class")

    def rate_key(self, caller: Caller, envelope: JsonObject) -> object:
        return caller.owner, caller.device_id, scope_id(envelope["scope_ref"])

    def count(self, key: object) -> None:
        now = self.store.now
        recent = self._sent_at[key] = [at for at in self._sent_at[key] if at + self.window_ms > now]
        if len(recent) >= self.limit:
            wait = recent[-self.limit] + self.window_ms - now
            raise ProblemError("rate_limited", "too many Signals", retry_after_ms=wait)
        recent.append(now)

    def fan_out(self, sender: Caller, scope: Scope, envelope: JsonObject) -> None:
        for send, listener in self.streams.items():
            if listener is not sender and self.hears(listener, scope):
                send(signal_frame(envelope, sender, listener))

    def hears(self, listener: Caller, scope: Scope) -> bool:
        return listener.owner in scope.members


def signal_frame(envelope: JsonObject, sender: Caller, recipient: Caller) -> JsonObject:
    key = {
        "actor": sender.actor_id,
        "verification_method": sender.verification_method,
        "public_key_base64url": sender.public_key,
        "authorization_ref": token("event", sender.public_key.encode()),
    }
    authority = {"recipient_account_id": recipient.actor_id["account_id"], "key": key}
    return {"kind": "signal", "envelope": envelope, "delivery_authority": authority}
