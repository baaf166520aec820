"""The history of one case: all that happened in it, as plain data in one order."""

import json
from typing import Literal

import msgspec

from readproof.engine.results import Finding, Result
from readproof.values import Json, JsonObject
from readproof.wire.frames import Entry, Frame

FORMAT = 1
MARKER_HANDLER = "readproof-marker"

Side = Literal["sdk", "server", ""]


class StepBegan(Entry, tag="step"):
    line: int
    verb: str
    text: str
    fields: Json = None
    """The step as it was written."""


class Called(Entry, tag="call"):
    """The application asked something of its SDK: an operation of the agent protocol."""

    party: str
    op: str
    subject: str
    """The method of a `call`, or else the operation."""
    fields: JsonObject

    @property
    def params(self) -> Json:
        return self.fields.get("params")


class Returned(Entry, tag="return"):
    party: str
    call: int
    """The index of the call."""
    position: int
    """The place in the agent's output, which results and events share."""
    result: Json = None
    error: JsonObject | None = None


class Delivered(Entry, tag="event"):
    """An event as one handler got it."""

    party: str
    handler: str
    name: str
    data: Json
    position: int


class Identified(Entry, tag="identity"):
    """A device was opened, switched or restarted."""

    party: str
    fields: JsonObject
    """What `$device` holds from now on."""
    position: int
    """The place in the agent's output after which no event of the identity before may come."""
    is_restart: bool = False


class Controlled(Entry, tag="control"):
    """The case reached the server from outside the protocol."""

    name: str
    params: JsonObject
    result: Json = None


class Settled(Entry, tag="settled"):
    """The case waited for all that was owed, so the history up to here can be judged as a whole one."""

    online: list[str]


class Logged(Entry, tag="log"):
    """A line of an agent's stderr."""

    agent: str
    text: str


class Missed(Entry, tag="miss"):
    """A step did not get what it expected."""

    finding: Finding
    side: Side = ""
    """Who the step's own frames show to be at fault. It is empty if they do not."""
    seen: tuple[int, ...] = ()
    """The entries that the step judged, or found in place of what it wanted."""
    wanted: Json = None
    """The pattern that it waited for in vain, with its values filled in."""


class Participant(msgspec.Struct, frozen=True, omit_defaults=True):
    """A device of the case."""

    agent: str
    options: JsonObject = {}
    traits: tuple[str, ...] = ()
    sdk: str = ""
    """Its SDK's name and version. The raw client has none."""


class History(msgspec.Struct):
    profile: str
    devices: dict[str, Participant]
    entries: list[
        Frame
        | StepBegan
        | Called
        | Returned
        | Delivered
        | Identified
        | Controlled
        | Settled
        | Logged
        | Missed
    ]
    server: str = ""
    """The name of the user's server. It is empty for the reference."""
    online: list[str] = []
    """The devices that are connected when it ends."""
    was_cut_short: bool = False
    """A step failed, and the case did not run to its end."""
    facts: JsonObject = {}
    """What the profile knows of the set-up that no entry shows."""
    format: int = FORMAT
    cause: Finding | None = None
    """What the model found behind a step's own failure."""
    evidence: list[int] = []
    """The entries that show why it failed."""
    result: Result | None = None
    """This and the rest are added when it is saved for the viewer."""
    requirements: dict[str, str] = {}
    labels: dict[str, str] = {}
    """The case's name for each value that differs from run to run."""
    left_out: int = 0
    """How many entries are missing from the middle of a very long history."""


class Judge:
    """What the engine asks about a history while it runs. This one has no model, and wants nothing."""

    def awaited(self, history: History) -> set[Side]:
        """The sides from which something that the history lacks may still arrive."""
        return set()

    def stop_waiting(self, history: History) -> None:
        """Take what the history lacks now for lost, so that no later step waits for it again."""

    def has_failed(self, history: History) -> bool:
        return False


def load_history(text: str) -> History:
    # Unlike msgspec's own decoder, this one takes lone surrogates and integers of any size.
    match written := json.loads(text):
        case {"format": int(number)} if number > FORMAT:
            raise ValueError(f"its format {number} is newer than this release reads; upgrade readproof")
    return msgspec.convert(written, History)
