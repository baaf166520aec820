"""One client's connection through the proxy, with the tap in the middle."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from readproof.profiles.aun.frames import Conversation, give_aliases, session_key, violations_of
from readproof.profiles.aun.server import Upstream
from readproof.values import Json, JsonObject, to_json
from readproof.wire.frames import Direction, Frame
from readproof.wire.sockets import AcceptedSocket, Closing, Socket
from readproof.wire.tap import Deliver, Tap

MARKER_PREFIX = "readproof:marker:"
_RAW_ID_PREFIX = "readproof-raw-"


@dataclass(eq=False)
class Party:
    """What the proxy knows of a device."""

    name: str
    aid: str = ""
    device_id: str = ""
    slot: str = "default"
    is_raw: bool = False
    is_anonymous: bool = False
    """It opens a socket and never logs in."""
    wants_eager_challenge: bool = False


class ClientConnection:
    upstream: Upstream

    def __init__(
        self,
        domain: str,
        socket: Socket,
        tap: Tap,
        party: Party,
        identify: Callable[[Frame, Party], Party],
        neighbours: Callable[[str], Sequence["ClientConnection"]],
    ) -> None:
        """`identify` names the party behind a login request. `neighbours` lists a party's connections."""
        self.domain = domain
        self.socket = socket
        self.party = party
        self.has_session = False
        self._was_aborted = False
        self.session_request: Frame | None = None
        """The client's `auth.connect`, while a rule keeps it from the server."""
        self.session_began = 0
        """How many frames the tap had seen when the client got its session."""
        self._obstructed: list[Frame] = []
        self._behind_session: list[Frame] | None = None
        """What the server has sent since an answer to `auth.connect` that has not reached the client."""
        self._tap = tap
        self._identify = identify
        self._neighbours = neighbours
        self._conversation = Conversation()
        self._raw_calls: dict[str, Callable[[JsonObject], None]] = {}
        self._session_key = ("", "", "")

    @property
    def is_online(self) -> bool:
        is_alive = self.socket.is_open and not self.socket.is_silent
        return is_alive and (self.has_session or self.party.is_anonymous)

    @property
    def is_obstructed(self) -> bool:
        """Whether the client may be waiting for a frame that the tap holds, or has dropped."""
        return self.socket.is_open and any(frame.arrived is None for frame in self._obstructed)

    def abort(self) -> None:
        self._was_aborted |= self.socket.is_open
        self.upstream.abort()
        self.socket.abort()

    def inject(self, text: str) -> None:
        frame, _ = self._conversation.frame(self.party.name, self.domain, "down", text)
        frame.note = "injected"
        self._tap.record(frame)
        self.socket.send(text)

    def call_behind_the_sdk(
        self, method: str, params: Json, on_response: Callable[[JsonObject], None]
    ) -> None:
        """Send a request on this client's connection, and hide the response from it."""
        request_id = f"{_RAW_ID_PREFIX}{len(self._tap.frames)}"
        self._raw_calls[request_id] = on_response
        text = to_json({"jsonrpc": "2.0", "id": request_id, "method": method, "params": params})
        self._record_raw(self._conversation.frame(self.party.name, self.domain, "up", text)[0])
        self.upstream.send(text)

    def _record_raw(self, frame: Frame) -> None:
        """Record a frame for the trace alone, since steps match only the SDK's own."""
        frame.note = "raw"
        self._tap.record(frame, is_matchable=False)

    def from_client(self, text: str) -> None:
        frame, message = self._conversation.frame(self.party.name, self.domain, "up", text)
        is_unclaimed = isinstance(self.socket, AcceptedSocket) and not self.has_session
        if frame.name == "auth.connect" or (is_unclaimed and is_login(frame.name)):
            self.party = self._identify(frame, self.party)
            frame.party = self.party.name
        if frame.name == "auth.connect":
            self.session_request = frame
        self._give_aliases(frame)
        if _replays_marker(frame):
            empty = {"scope": "p2p", "states": []}
            self.socket.send(to_json({"jsonrpc": "2.0", "id": message["id"], "result": empty}))
            return
        if not self.party.is_raw and self.party.name not in self._tap.unchecked:
            self._check(frame, message)
        self._carry(frame, self._to_server)

    def _carry(self, frame: Frame, deliver: Deliver) -> None:
        self._tap.carry(frame, deliver)
        if frame.note in ("held", "dropped") and (frame.kind != "event" or is_login(frame.name)):
            self._obstructed.append(frame)

    def _give_aliases(self, frame: Frame) -> None:
        if not self.party.is_raw:
            give_aliases(frame)

    def _to_server(self, frame: Frame) -> None:
        if frame.name == "auth.connect":
            self.session_request = None
        if self.socket.is_open or self.has_session:
            self.upstream.send(frame.text)

    def send(self, text: str) -> None:
        """Take a frame from the server."""
        frame, message = self._conversation.frame(self.party.name, self.domain, "down", text)
        self._check(frame, message)
        self._give_aliases(frame)
        if on_response := self._raw_calls.pop(str(frame.view.get("id")), None):
            self._record_raw(frame)
            on_response(message)
        else:
            self._from_server(frame)

    def _from_server(self, frame: Frame) -> None:
        """Carry a frame to the client. None overtakes the answer that begins the session."""
        if self._behind_session is not None:
            self._behind_session.append(frame)
        elif self.socket.is_open:
            if frame.name == "auth.connect":
                self._behind_session = []
            self._carry(frame, self._to_client)
        elif self._tap.is_listening:
            self._tap.record(frame)

    def close(self, closing: Closing) -> None:
        """The server has closed its end."""
        if self.socket.is_open and not self.socket.is_silent:
            self.socket.close(closing)
            self.record_end("down", f"the server closed the connection with {closing.code}")

    def record_end(self, direction: Direction, how: str) -> None:
        number, view = self._conversation.number, {"by": "proxy"} if self._was_aborted else {}
        self._tap.record(
            Frame(self.party.name, direction, "other", how, "", view, self.domain, connection=number)
        )

    def _to_client(self, frame: Frame) -> None:
        if frame.name == "auth.connect" and "result" in frame.view and self.socket.is_open:
            # An SDK may abandon a socket without closing it. Its new session takes the old one's place.
            self._session_key = session_key(frame.view["params"])
            for other in self._neighbours(self.party.name):
                is_rival = other.has_session and other._session_key == self._session_key
                if other is not self and is_rival and other.socket.may_end.is_set():
                    other.abort()
            self.has_session, self.session_began = True, len(self._tap.entries)
        self.socket.send(frame.text)
        if frame.name == "auth.connect":
            behind, self._behind_session = self._behind_session, None
            for each in behind or ():
                self._from_server(each)

    def _check(self, frame: Frame, message: Json) -> None:
        self._tap.violations += [(frame, violation) for violation in violations_of(frame, message)]


def is_login(name: str) -> bool:
    return name == "challenge" or name.startswith("auth.")


def _replays_marker(frame: Frame) -> bool:
    """Whether the frame queries a marker's topic, which an SDK remembers for its next catch-up."""
    match frame.kind, frame.name, frame.view.get("params"):
        case "request", "message.read_state", {"topic_key": str(topic)}:
            return topic.startswith(MARKER_PREFIX)
    return False
