"""Saved histories of correct software, which a test edits to show one breach."""

from pathlib import Path

import msgspec

from readproof.catalogue.requirements import requirements_of
from readproof.check.checker import Checker
from readproof.engine.history import Logged, load_history
from readproof.profiles import model_of
from readproof.values import to_json


class Story:
    def __init__(self, profile, name):
        path = Path(__file__).parent / "histories" / profile / f"{name}.json"
        self.history = load_history(path.read_text("utf-8"))

    def all(self, of, **fields):
        entries = (each for each in self.history.entries if isinstance(each, of))
        return [each for each in entries if all(getattr(each, name) == fields[name] for name in fields)]

    def erase(self, *entries):
        for each in entries:
            self.history.entries[each.index] = Logged("", "", index=each.index)

    def found(self):
        return {(each.requirement, each.side) for each in model_of(self.history.profile)(self.history)}

    def judged(self):
        profile = self.history.profile
        return Checker(model_of(profile), requirements_of(profile)).check(self.history)


def save_history(history):
    return to_json(msgspec.to_builtins(history))
