"""A client's socket, with the tap between it and the domain."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from readproof.profiles.aun.frames import Conversation, violations_of
from readproof.profiles.aun.reference.domain import Domain
from readproof.values import Json, JsonObject, to_json
from readproof.wire.frames import Frame
from readproof.wire.sockets import Socket

if TYPE_CHECKING:
    from readproof.profiles.aun.network import Network

MARKER_PREFIX = "readproof:marker:"
_RAW_ID_PREFIX = "readproof-raw-"


class ClientConnection:
    def __init__(self, network: "Network", domain: Domain, socket: Socket) -> None:
        self.party = network.expected_party
        self.socket = socket
        self._network = network
        self._tap = network.tap
        self._domain = domain
        self._conversation = Conversation()
        self._raw_calls: dict[str, Callable[[JsonObject], None]] = {}
        self._has_session = False
        self.state = domain.accept(self._from_server)

    @property
    def domain_name(self) -> str:
        return self._domain.name

    @property
    def is_online(self) -> bool:
        return self.socket.is_open and (self._has_session or self.party in self._network.anonymous)

    async def serve(self) -> None:
        await self.socket.pump(self._from_client, self._network.activity.notify)
        self._domain.forget(self.state)
        if self._has_session:
            self._tap.record(Frame(self.party, "up", "other", "connection closed", "", {}, self._domain.name))
        self._network.activity.notify()

    def abort(self) -> None:
        self._domain.forget(self.state)
        self.socket.abort()

    def inject(self, text: str) -> None:
        frame, _ = self._conversation.frame(self.party, self._domain.name, "down", text)
        frame.note = "injected"
        self._tap.record(frame)
        self.socket.send(text)

    def call_behind_the_sdk(
        self, method: str, params: Json, on_response: Callable[[JsonObject], None]
    ) -> None:
        """Send a request as this client. The response is kept from it."""
        request_id = f"{_RAW_ID_PREFIX}{len(self._tap.frames)}"
        self._raw_calls[request_id] = on_response
        text = to_json({"jsonrpc": "2.0", "id": request_id, "method": method, "params": params})
        self._record_raw(self._conversation.frame(self.party, self._domain.name, "up", text)[0])
        self._domain.receive(self.state, text)

    def _record_raw(self, frame: Frame) -> None:
        """Kept out of the frames that steps match, which are the SDK's own."""
        frame.note = "raw"
        self._tap.record(frame, is_matchable=False)

    def _from_client(self, text: str) -> None:
        frame, message = self._conversation.frame(self.party, self._domain.name, "up", text)
        if frame.name == "auth.connect":
            frame.party = self.party = self._network.identify(frame.view["params"]) or self.party
        if _replays_marker(frame):
            self.socket.send(
                to_json({"jsonrpc": "2.0", "id": message["id"], "result": {"scope": "p2p", "states": []}})
            )
            return
        if self.party not in self._tap.unchecked and self.party not in self._network.raw_parties:
            self._check(frame, message)
        self._tap.carry(frame, self._to_server)

    def _to_server(self, frame: Frame) -> None:
        if self.socket.is_open or self._has_session:
            self._domain.receive(self.state, frame.text)

    def _from_server(self, message: JsonObject) -> None:
        frame = self._conversation.frame_of(self.party, self._domain.name, "down", message, to_json(message))
        self._check(frame, message)
        if on_response := self._raw_calls.pop(message.get("id", ""), None):
            self._record_raw(frame)
            on_response(message)
        elif self.socket.is_open:
            self._tap.carry(frame, self._to_client)

    def _to_client(self, frame: Frame) -> None:
        if frame.name == "auth.connect" and "result" in frame.view and self.socket.is_open:
            # An SDK may abandon a socket without closing it; its new session takes the old one's place.
            for earlier in self._network.connections_of(self.party):
                if (
                    earlier._has_session
                    and earlier.state.caller == self.state.caller
                    and earlier.state.slot == self.state.slot
                ):
                    earlier.abort()
            self._has_session = True
        self.socket.send(frame.text)

    def _check(self, frame: Frame, message: Json) -> None:
        self._tap.violations += [(frame, violation) for violation in violations_of(frame, message)]


def _replays_marker(frame: Frame) -> bool:
    match frame.kind, frame.name, frame.view.get("params"):
        case "request", "message.read_state", {"topic_key": str(topic)}:
            return topic.startswith(MARKER_PREFIX)
    return False
