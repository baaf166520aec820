"""The proxy of one Arkret case: the Station's HTTP routes, with the tap between it and each client."""

import asyncio
import contextlib
import itertools
import json
import math
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial

from aiohttp import web

from readproof.activity import ActivitySignal
from readproof.engine.history import Controlled
from readproof.profiles.arkret import frames
from readproof.profiles.arkret.frames import (
    ACCOUNT_STREAM,
    DESCRIBE,
    KEY_PARAM,
    ROUTES,
    SIGNAL_STREAM,
    operation_header,
    violations_of,
)
from readproof.profiles.arkret.received import Received
from readproof.profiles.arkret.reference.description import description
from readproof.profiles.arkret.reference.devices import Caller
from readproof.profiles.arkret.reference.formats import read_json, wire_text
from readproof.profiles.arkret.reference.problems import ProblemError
from readproof.profiles.arkret.server import StationServer
from readproof.profiles.arkret.streams import Stream
from readproof.values import Json, JsonObject, to_json
from readproof.wire.frames import Direction, Frame, Kind
from readproof.wire.proxy import Proxy
from readproof.wire.tap import Tap

STATION_NAME = "station.test"
_DECRYPTED = ("plaintext", "sequence", "is_canonical", "unreadable")


class ArkretProxy(Proxy):
    marker_event = "heartbeat"

    def __init__(self, server: StationServer, tap: Tap, activity: ActivitySignal) -> None:
        super().__init__(tap)
        self.station = server.station
        self.parties: dict[Caller, str] = {}
        self.raw_parties: set[str] = set()
        self.polling_parties: set[str] = set()
        self.streams: list[Stream] = []
        self.open_payload: Callable[[str, str, Json], JsonObject] = lambda *_: {}
        """Adds a request's `plaintext` to what cases see of it. The Station is never shown that."""
        self.failures: dict[str, list[int | None]] = {}
        """How each party's next subscribes fail: cut after so many frames of the catch-up, or refused."""
        self.received: dict[str, Received] = {}
        """By party, from its latest account subscribe on."""
        self.barred_subscribes: Counter[str] = Counter()
        """How many each party made while it was cut off."""
        self.heartbeats: Counter[str] = Counter()
        self._givers: dict[str, Received] = {}
        """The stream that gave out each cursor."""
        self._server = server
        self._activity = activity
        self._cut_off: set[str] = set()
        self._next_connection = itertools.count(1).__next__
        """Each exchange and each stream counts as a connection of its own."""
        self._marker = 0
        self._heartbeats_due = 0
        self._obstructed: set[asyncio.Future[list[Frame]]] = set()

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        try:
            operation, path_params = _route_of(request)
            if operation == DESCRIBE:  # It carries no token, so it is no device's frame.
                # By its name, the Station is reached through TLS that ends before the proxy.
                origin = request.url.origin().with_scheme(
                    "https" if request.url.host == STATION_NAME else "http"
                )
                return _json_response(operation, wire_text(description(str(origin))))
            token = request.headers.get("Authorization", "").removeprefix("DPoP ")
            caller = self.station.devices.authenticate(token)
            is_subscribe = operation in (ACCOUNT_STREAM, SIGNAL_STREAM)
            if self.parties[caller] in self._cut_off:
                self.barred_subscribes[self.parties[caller]] += is_subscribe
                self._activity.notify()
                return web.Response(status=502)
            if is_subscribe:
                return await self._stream(request, caller, operation)
            return await self._exchange(request, caller, operation, path_params)
        except ProblemError as error:
            return _problem_response(request, error.problem)
        except (web.HTTPException, ConnectionError):
            raise
        except Exception as bug:
            self._server.failure = bug
            self._activity.notify()
            return web.Response(status=500)

    async def _exchange(
        self, request: web.BaseRequest, caller: Caller, operation: str, path_params: JsonObject
    ) -> web.Response:
        party, body = self.parties[caller], await request.read() or to_json(dict(request.query)).encode()
        text = body.decode(errors="replace")
        view = {"params": _parse(text), "body": text, **path_params}
        try:
            view |= self.open_payload(party, operation, read_json(body))
        except ValueError as error:
            view["unreadable"] = f"the body: {error}"
        connection = self._next_connection()
        asked, *copies = await self._through_tap(
            self._frame(party, connection, "request", operation, text, view)
        )
        try:
            body = asked.text.encode() if asked.note == "rewritten" else body
            outcome = {"result": self.station.perform(caller, operation, body, path_params)}
        except ProblemError as error:
            outcome = {"error": error.problem}
        for _ in copies:  # HTTP has no room for the answer to a duplicate.
            with contextlib.suppress(ProblemError):
                self.station.perform(caller, operation, body, path_params)
        text = wire_text(*outcome.values())
        answer, *_copies = await self._through_tap(
            self._frame(party, connection, "response", operation, text, asked.view | outcome)
        )
        if "error" in answer.view:
            return _problem_response(request, answer.view["error"])
        return _json_response(operation, answer.text)

    async def _through_tap(self, frame: Frame) -> list[Frame]:
        """The frame as the tap delivers it, followed by its copy if a rule duplicates it."""
        delivered: list[Frame] = []

        def deliver(carried: Frame) -> None:
            delivered.append(carried)
            if not passed.done():
                passed.set_result(delivered)

        passed: asyncio.Future[list[Frame]] = asyncio.get_running_loop().create_future()
        self._obstructed.add(passed)
        passed.add_done_callback(self._obstructed.discard)
        self.tap.carry(frame, deliver)
        return await passed

    async def _stream(self, request: web.BaseRequest, caller: Caller, operation: str) -> web.StreamResponse:
        party, view = self.parties[caller], {"params": dict(request.query)}
        polled = [each for each in self._streams(party, operation) if each.is_polled]
        if stream := next((each for each in polled if each.goes_on_with(request)), None):
            self.tap.record(Frame(party, "up", "other", "poll", to_json(view), view, STATION_NAME))
        else:
            for each in polled:
                self._end(each)
            stream = Stream(party, operation, self._next_connection(), request, party in self.polling_parties)
            frame = Frame(party, "up", "request", operation, to_json(view), view, STATION_NAME)
            frame.connection = stream.connection
            self.tap.record(frame)
            try:
                self._subscribe(stream, caller, request.query)
            except ProblemError:
                self._end(stream)
                raise
        return await stream.respond(request, self._activity.notify, self._end)

    def _subscribe(self, stream: Stream, caller: Caller, query: Mapping[str, str]) -> None:
        self.streams.append(stream)
        frames_left, after = self._frames_before_failing(stream), query.get("after", "")
        received = self._givers[after].up_to(after) if after and after in self._givers else Received(caller)

        def send(message: JsonObject) -> None:
            nonlocal frames_left
            if frames_left is not None:
                frames_left -= 1
                if frames_left < 0 or message["kind"] == "catchup_complete":
                    return
            text, view = wire_text(message), {"params": message}
            frame = self._frame(stream.party, stream.connection, "event", message["kind"], text, view)
            if message["kind"] == "delta" and not self.tap.violations:
                self.tap.violations += [(frame, violation) for violation in received.take(message)]
                self._givers[message.get("cursor", "")] = received
            self.tap.carry(frame, lambda carried: stream.put(carried.view["params"], carried.text))

        stream.unsubscribe = partial(self.station.unsubscribe, send)
        if stream.operation == ACCOUNT_STREAM:
            self.station.subscribe(caller, send, query)
            self.received[stream.party] = received
        else:
            self.station.signals.streams[send] = caller
        if frames_left is not None:
            self._end_streams(stream.party)

    def _frames_before_failing(self, stream: Stream) -> int | None:
        """None for a stream that is to last."""
        failures = self.failures.get(stream.party)
        if failures and failures[0] is None:
            failures.pop()
            raise ProblemError("temporarily_unavailable", "the Station is starting")
        return failures.pop() if failures and stream.operation == ACCOUNT_STREAM else None

    def inject(self, party: str, message: JsonObject) -> str:
        """Returns the operation of the stream that it went down."""
        operation = SIGNAL_STREAM if message["kind"] == "signal" else ACCOUNT_STREAM
        text, view = wire_text(message), {"params": message}
        frame = Frame(party, "down", "event", message["kind"], text, view, STATION_NAME, "injected")
        self.tap.record(frame)
        for stream in self.streams_of(party, operation):
            frame.connection = stream.connection
            stream.put(message, text)
        return operation

    def streams_of(self, party: str, operation: str = "") -> list[Stream]:
        return [stream for stream in self._streams(party, operation) if stream.is_open]

    def _streams(self, party: str, operation: str = "") -> list[Stream]:
        return [each for each in self.streams if each.party == party and operation in ("", each.operation)]

    def has_polled(self, party: str) -> bool:
        """Whether a client that polls has taken in all that it was sent."""
        return self.is_online(party) and all(each.is_read for each in self.streams_of(party))

    def is_online(self, party: str) -> bool:
        return {stream.operation for stream in self.streams_of(party)} == {ACCOUNT_STREAM, SIGNAL_STREAM}

    def is_cut_off(self, party: str) -> bool:
        return party in self._cut_off

    def cut_off(self, party: str) -> None:
        self._cut_off.add(party)
        self._end_streams(party)

    def end_stream(self, party: str, operation: str, notice: JsonObject | None) -> None:
        """The other stream stays open, but the party cannot subscribe again until it is restored."""
        self._cut_off.add(party)
        for stream in self.streams_of(party, operation):
            if notice:
                stream.put(notice)
            self._end(stream)

    def restore(self, party: str) -> None:
        self._cut_off.discard(party)

    def send_marker(self, party: str) -> str:
        """A heartbeat goes down each stream. It has no room for a token, so the heartbeats are counted."""
        return self.send_heartbeats(party, self.streams_of(party))

    def send_heartbeats(self, party: str, streams: list[Stream]) -> str:
        self._marker, self._heartbeats_due = self._marker + 1, len(streams)
        self.heartbeats[party] += len(streams)
        for stream in streams:
            stream.put({"kind": "heartbeat"})
        return str(self._marker)

    def marker_token(self, data: Json) -> str:
        self._heartbeats_due -= 1
        return "" if self._heartbeats_due else str(self._marker)

    def flush(self, party: str) -> Callable[[], bool]:
        """A client's call returns only once the requests that it caused were answered."""
        if party not in self.polling_parties:
            return lambda: True
        return lambda: self.has_polled(party) or not self.is_online(party) or self.tap.is_holding(party)

    def carried(self, frame: Frame, data: Json) -> bool:
        return True

    def rewritten(self, frame: Frame, changes: JsonObject) -> Frame:
        return frames.rewritten(frame, changes)

    def summary(self, frame: Frame) -> str:
        return frames.summary(frame)

    def close(self) -> None:
        for stream in list(self.streams):
            self._end(stream)
        for waiting in list(self._obstructed):
            waiting.cancel()

    def _end_streams(self, party: str) -> None:
        for stream in self._streams(party):
            self._end(stream)

    def _end(self, stream: Stream) -> None:
        stream.finish()
        if stream in self.streams:
            self.streams.remove(stream)
            self.tap.add(
                Controlled("stream_ended", {"device": stream.party, "connection": stream.connection})
            )
        self._activity.notify()

    def _frame(
        self, party: str, connection: int, kind: Kind, name: str, text: str, view: JsonObject
    ) -> Frame:
        direction: Direction = "up" if kind == "request" else "down"
        if kind == "response":
            view = {key: value for key, value in view.items() if key not in _DECRYPTED}
        frame = Frame(party, direction, kind, name, text, view, STATION_NAME, connection=connection)
        if direction == "down" or party not in self.raw_parties | self.tap.unchecked:
            self.tap.violations += [(frame, violation) for violation in violations_of(frame)]
        return frame


def _route_of(request: web.BaseRequest) -> tuple[str, JsonObject]:
    """The operation, and the params that its path holds."""
    if "Arkret-Operation" not in request.headers:
        raise ProblemError("operation_selector_required", "name the operation in Arkret-Operation")
    for name, (method, path) in ROUTES.items():
        key = request.path.removeprefix(path) if path.endswith("/") else ""
        asked = request.headers["Arkret-Operation"], request.method, request.path
        if asked == (operation_header(name), method, path + key):
            return name, {KEY_PARAM: key} if path.endswith("/") else {}
    raise ProblemError("not_found", "this route has no such operation")


def _parse(text: str) -> Json:
    """Returns None for text that is not JSON, so that the schema check fails."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _json_response(operation: str, text: str) -> web.Response:
    return web.json_response(text=text, headers={"Arkret-Operation": operation_header(operation)})


def _problem_response(request: web.BaseRequest, problem: JsonObject) -> web.Response:
    wait = (
        {"Retry-After": str(math.ceil(problem["retry_after_ms"] / 1000))}
        if "retry_after_ms" in problem
        else {}
    )
    return web.json_response(
        {**problem, "instance": request.path},
        status=problem.get("status", 500),
        headers=wait,
        content_type="application/problem+json",
    )
