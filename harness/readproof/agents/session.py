"""Speaking the control protocol with one running agent, and noticing when it breaks."""

import asyncio
import json
from typing import Self

import msgspec

from readproof.activity import ActivitySignal
from readproof.agents.channel import MAX_LINE_BYTES, AgentLog, Channel, Launcher
from readproof.agents.protocol import (
    PROTOCOL_SCHEMA,
    PROTOCOL_VERSION,
    Agent,
    AgentError,
    AppEvent,
    Hello,
    Reply,
    Request,
)
from readproof.files.schema import load_schema, show_path
from readproof.values import Json, redact, show, to_json

START_SECONDS = 60.0
MAX_MESSAGES_PER_REQUEST = 50_000
MAX_BYTES_PER_REQUEST = 64 * 2**20
_GRACE_SECONDS = 3.0
_FLUSH_HINT = "flush stdout after each reply, and keep reading requests while others are running"
_STDOUT_HINT = "stdout is for the control protocol alone: take it first, and send all else to stderr"


class Session(Agent):
    def __init__(self, name: str, channel: Channel, log: AgentLog, activity: ActivitySignal) -> None:
        super().__init__(name, activity)
        self.log = log
        self.loaded: tuple[str, ...] = ()
        """The files that the agent says that it has loaded so far."""
        self._channel = channel
        self._unanswered: dict[int, Request] = {}
        self._opened: set[str] = set()
        self._unfinished_line = bytearray()
        self._requests = self._position = self._unasked_messages = self._unasked_bytes = 0
        self._reading = asyncio.create_task(self._read())

    @classmethod
    async def start(
        cls, name: str, launcher: Launcher, log: AgentLog, activity: ActivitySignal, seconds: float
    ) -> Self:
        try:
            channel = await launcher.launch(log)
        except OSError as error:
            raise AgentError(name, f"could not be started: {error}") from None
        session = cls(name, channel, log, activity)
        try:
            await session._greet(seconds)
        except BaseException:
            await session.close()
            if session.failure:
                session.failure.output = log.tail()
            raise
        return session

    async def _greet(self, seconds: float) -> None:
        request = self.request("hello", protocol=PROTOCOL_VERSION)
        await self._await_reply(request, seconds)
        if (reply := request.reply) is None:
            raise await self._explain_silence(request, seconds)
        if reply.error:
            raise self.fail(f"refused hello: {reply.error['message']}")
        hello = _in_lower_case(reply.result)
        self.check("hello", hello, "answered hello wrongly")
        if self.failure:
            raise self.failure
        self.hello = msgspec.convert(hello, Hello)

    async def ask(self, op: str, seconds: float, **fields: Json) -> Reply:
        """Send a request that the agent has to answer in time."""
        request = self.request(op, **fields)
        await self._await_reply(request, seconds)
        if request.reply is None:
            raise self.fail(f"did not answer {op} within {seconds:g} s", _FLUSH_HINT)
        return request.reply

    async def _await_reply(self, request: Request, seconds: float) -> None:
        clock = asyncio.get_running_loop().time
        deadline = clock() + seconds
        while request.reply is None:
            if self.failure:
                raise self.failure
            if clock() >= deadline or not await self.activity.next(deadline - clock()):
                return

    async def _explain_silence(self, request: Request, seconds: float) -> AgentError:
        """An agent that forgot to flush its reply writes it when it is told to exit."""
        error = self.fail(f"did not answer {request.op} within {seconds:g} s", _FLUSH_HINT)
        self._reading.cancel()
        await self._channel.close(_GRACE_SECONDS)
        self._channel.reader.feed_eof()
        if b'"result"' in await self._channel.reader.read(2**16):
            self.failure = AgentError(
                self.name, "did not flush its reply to hello until it exited", _FLUSH_HINT
            )
        return self.failure or error

    def request(self, op: str, **fields: Json) -> Request:
        self._requests += 1
        self._unasked_messages = self._unasked_bytes = 0
        self._unanswered[self._requests] = request = Request(op)
        if op == "open":
            self._opened.add(fields["device"])
        if "identity" in fields:
            self.log.hide_secrets_of(to_json(fields["identity"]))
        # Node's readline, among others, also ends a line at these two characters.
        line = to_json({"id": self._requests, "op": op, **fields})
        self._channel.write(line.replace("\u2028", r"\u2028").replace("\u2029", r"\u2029").encode() + b"\n")
        return request

    def scratch_folder(self, name: str) -> str:
        return self._channel.scratch_folder(name)

    def fail(self, cause: str, hint: str = "") -> AgentError:
        if self._unfinished_line and not self.failure:
            cause += f", after writing {_excerpt(self._unfinished_line)} with no newline"
            hint = "end each message with a newline"
        return super().fail(cause, hint)

    def check(self, part: str, value: Json, complaint: str) -> bool:
        """Fail the agent unless `value` fits that part of the protocol's schema."""
        for violation in load_schema(PROTOCOL_SCHEMA, part).violations(value):
            where = f"{show_path(violation.path)}: " if violation.path else ""
            self.fail(f"{complaint}: {where}{violation.cause} in {redact(show(value, 200))}", violation.hint)
            return False
        return True

    async def close(self) -> None:
        self._reading.cancel()
        await self._channel.close(0 if self.failure else _GRACE_SECONDS)
        self.log.end()

    async def _read(self) -> None:
        while not self.failure:
            try:
                chunk = await self._channel.reader.read(2**16)
            except OSError:
                chunk = b""
            if not chunk:
                self.fail(await self._channel.ending())
                return
            self._unasked_bytes += len(chunk)
            self._unfinished_line += chunk
            if b"\n" in chunk:
                *lines, rest = self._unfinished_line.split(b"\n")
                self._unfinished_line = bytearray()
                for line in lines:
                    if not self.failure and line.strip():
                        self._take(line)
                self._unfinished_line = rest
            self._check_limits()
            self.activity.notify()

    def _check_limits(self) -> None:
        if len(self._unfinished_line) > MAX_LINE_BYTES:
            self.fail(f"wrote a line of more than {MAX_LINE_BYTES // 2**20} MiB")
        elif self._unasked_messages > MAX_MESSAGES_PER_REQUEST or self._unasked_bytes > MAX_BYTES_PER_REQUEST:
            self._unfinished_line.clear()
            self.fail("flooded its stdout")

    def _take(self, line: bytearray) -> None:
        try:
            message = json.loads(line.decode())
        except UnicodeDecodeError:
            self.fail(f"wrote invalid UTF-8: {bytes(line[:80])!r}")
            return
        except (ValueError, RecursionError) as error:
            joined = isinstance(error, json.JSONDecodeError) and error.doc[error.pos :].startswith('{"')
            hint = "end each message with a newline" if joined else _STDOUT_HINT
            self.fail(f"wrote a line that is not JSON: {_excerpt(line)}", hint)
            return
        self._position += 1
        self._unasked_messages += 1
        if not isinstance(message, dict) or not message.keys() & {"id", "device"}:
            self.fail(f"wrote a line that is neither a reply nor an event: {_excerpt(line)}", _STDOUT_HINT)
        elif "id" in message:
            self._take_reply(message)
        else:
            self._take_event(message)

    def _take_reply(self, message: Json) -> None:
        # The payload is the SDK's, and is judged by the case; leaving it out keeps this check cheap.
        envelope = {**message, "result": None} if "result" in message else message
        if not self.check("reply", envelope, "sent a malformed reply"):
            return
        self.loaded += tuple(message.get("loaded", ()))
        number = message["id"]
        if request := self._unanswered.pop(number, None):
            request.reply = Reply(self._position, message.get("result"), message.get("error"))
        elif 0 < number <= self._requests:
            self.fail(f"answered request {number} twice")
        else:
            self.fail(f"answered request {number}, which was never sent", "echo each request's id")

    def _take_event(self, message: Json) -> None:
        envelope = {**message, "data": None} if "data" in message else message
        if not self.check("event", envelope, "sent a malformed event"):
            return
        if listener := self.listeners.get(message["device"]):
            listener(AppEvent(self._position, message["handler"], message["data"]))
        elif message["device"] not in self._opened:
            self.fail(f"sent an event for {show(message['device'])}, which was never opened")


def _in_lower_case(hello: Json) -> Json:
    """Profiles and traits are our own words, so they are read in any letter case."""

    def lower(value: Json) -> Json:
        if isinstance(value, list):
            return [each.strip().lower() if isinstance(each, str) else each for each in value]
        return value.strip().lower() if isinstance(value, str) else value

    if not isinstance(hello, dict):
        return hello
    return hello | {key: lower(hello[key]) for key in ("profiles", "features", "integers") if key in hello}


def _excerpt(line: bytearray) -> str:
    return show(redact(line[:200].decode(errors="replace")))
