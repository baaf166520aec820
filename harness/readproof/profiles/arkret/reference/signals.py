"""Signals: relayed by their outer fields alone. The Station has no key, and cannot tell a receipt."""

from collections import defaultdict
from typing import TYPE_CHECKING

from readproof.profiles.arkret.reference.formats import canonical, is_signed, milliseconds, scope_id
from readproof.profiles.arkret.reference.part import Caller, Part, ProblemError, Send
from readproof.profiles.arkret.reference.realms import Scope
from readproof.values import JsonObject

if TYPE_CHECKING:
    from readproof.profiles.arkret.reference.station import Station

LONGEST_LIFE_MS = 30_000
LARGEST_ENVELOPE_BYTES = 64 * 2**10


class Signals(Part):
    def __init__(self, station: "Station") -> None:
        super().__init__(station)
        self.streams: dict[Send, Caller] = {}
        self.limit, self.window_ms = 100, 1000
        self._sent_at: defaultdict[object, list[int]] = defaultdict(list)

    def send(self, caller: Caller, envelope: JsonObject) -> JsonObject:
        if len(canonical(envelope)) > LARGEST_ENVELOPE_BYTES:
            raise ProblemError("param_invalid", "the envelope is larger than 64 KiB")
        self.check_origin(caller, envelope)
        self.check_life(envelope)
        scope = self.station.realms.joined(caller.owner, envelope["scope_ref"])
        self.count(self.rate_key(caller, envelope))
        self.fan_out(caller, scope, envelope)
        digest = envelope["proof"]["envelope_digest"]
        return {"accepted": True, "realm_id": envelope["realm_id"], "envelope_digest": digest}

    def check_origin(self, caller: Caller, envelope: JsonObject) -> None:
        sender = envelope["sender_actor_id"], envelope["sender_device_id"]
        content = canonical(envelope, without=("proof",))
        if sender != (caller.actor_id, caller.device_id):
            raise ProblemError("forbidden", "a device sends Signals in its own name only")
        if not is_signed(caller.public_key, content, envelope["proof"]["jws"]):
            raise ProblemError("forbidden", "the envelope's proof does not verify")

    def check_life(self, envelope: JsonObject) -> None:
        sent, expires = milliseconds(envelope["sent_at"]), milliseconds(envelope["expires_at"])
        if expires <= self.station.now or expires - sent > LONGEST_LIFE_MS:
            raise ProblemError("param_invalid", "the Signal has expired, or would live more than 30 s")

    def rate_key(self, caller: Caller, envelope: JsonObject) -> object:
        return caller.owner, caller.device_id, scope_id(envelope["scope_ref"])

    def count(self, key: object) -> None:
        now = self.station.now
        recent = self._sent_at[key] = [at for at in self._sent_at[key] if at + self.window_ms > now]
        if len(recent) >= self.limit:
            wait = recent[0] + self.window_ms - now
            raise ProblemError("rate_limited", "too many Signals", retry_after_ms=wait)
        recent.append(now)

    def fan_out(self, sender: Caller, scope: Scope, envelope: JsonObject) -> None:
        for send, listener in self.streams.items():
            if listener is not sender and self.hears(listener, scope):
                send(signal_frame(envelope))

    def hears(self, listener: Caller, scope: Scope) -> bool:
        return listener.owner in scope.members


def signal_frame(envelope: JsonObject) -> JsonObject:
    return {"kind": "signal", "envelope": envelope, "delivery_authority": {"attested": True}}
