import gc
import types
from contextlib import closing

from readproof.agents.specs import parse_spec
from readproof.catalogue.lineups import with_lineup
from readproof.catalogue.loading import load_cases
from readproof.engine.worker import Settings, Worker
from readproof.profiles import start_profile
from readproof.profiles.arkret.accounts import Accounts
from readproof.profiles.arkret.reference.formats import encode
from readproof.profiles.arkret.reference.signals import Signals


def data_within(root):
    """All text and bytes that can be reached from an object, but not through code."""
    seen, waiting = set(), [root]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str | bytes):
            yield item
        elif id(item) not in seen and not isinstance(item, type | types.FunctionType | types.ModuleType):
            seen.add(id(item))
            waiting += gc.get_referents(item)


def test_the_station_holds_no_key_and_nothing_of_a_receipts_plaintext(monkeypatch):
    made, held, send, make = [], set(), Signals.send, Accounts.__init__

    def spy(self, caller, envelope):
        result = send(self, caller, envelope)
        held.update(data_within([self.station, envelope]))
        return result

    monkeypatch.setattr(Signals, "send", spy)
    monkeypatch.setattr(Accounts, "__init__", lambda self, *given: made.append(self) or make(self, *given))
    (case,) = (each for each in load_cases() if each.id == "receipt-is-a-sealed-session-signal")
    with closing(Worker({"python": parse_spec("python").launcher}, start_profile, Settings())) as worker:
        assert worker.run(with_lineup(case, ("python",))).status == "passed"
    keys = list(made[0].scope_keys.values())
    assert keys
    assert "ak.signal.v1" in held
    assert held.isdisjoint([*keys, *map(encode, keys), "ak.receipt.read", "payload_sequence", "object_ref"])
