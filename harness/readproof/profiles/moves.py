"""What the sweep asks of a profile.

The profile's `moves` module has `ADVICE`, the requirement that nothing gets stuck; `moves(situation)`, which
yields each `Move` that fits; and `ending(situation, move)`, the steps that heal everything and probe it. The
first of those brings the device back.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from readproof.catalogue.model import WIRE
from readproof.values import JsonObject, to_json

SETTLE = {"settle": True}
SIBLING, STRANGER = "sibling", "stranger"
"""Raw clients that any move may use: one of the swept device's user, and one of `OTHER_SENDER`."""
OTHER_SENDER, OTHER_USER = "sasha", "robin"


@dataclass(frozen=True)
class Situation:
    """A scenario up to the step in which a frame comes. With no frame, the move follows that step."""

    case: JsonObject
    device: str
    kind: str = ""
    name: str = ""
    nth: int = 1

    def user_of(self, device: str) -> str:
        """The user that a device has after the steps."""
        spec = self.case["devices"].get(device, {"user": OTHER_SENDER})
        switches = [
            each["user"] for each in self.case["steps"] if each.get("as") == device and "user" in each
        ]
        return str(switches[-1] if switches else spec if isinstance(spec, str) else spec["user"])

    def with_cast(self, case: JsonObject) -> JsonObject:
        """The case with the devices and users that its moves have brought in."""
        text, users = to_json(case["steps"]), {SIBLING: self.user_of(self.device), STRANGER: OTHER_SENDER}
        devices = {name: {"user": user, "agent": WIRE} for name, user in users.items() if f'"{name}"' in text}
        others: JsonObject = {name: {} for name in (OTHER_SENDER, OTHER_USER) if name in text}
        cast = {
            "users": others | case.get("users", {}),
            "devices": case["devices"] | {**devices, **case["devices"]},
        }
        rest = {key: value for key, value in case.items() if key not in (*cast, "steps")}
        return {**rest, **{key: value for key, value in cast.items() if value}, "steps": case["steps"]}


@dataclass(frozen=True)
class Move:
    name: str
    during: Sequence[JsonObject] = ()
    """The steps that are taken once the rule has fired, and before it is released."""
    after: Sequence[JsonObject] = ()
    rule: Literal["hold", "drop", "duplicate", "rewrite", ""] = "hold"
    claims: str = ""
    """The requirement that a step of the point breaks by failing, if it is not the advice."""
    keys: JsonObject = field(default_factory=dict)
    """More keys of the rule's step, such as `with`."""
