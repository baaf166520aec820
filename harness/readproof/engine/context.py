"""The state of one running case, and the waiting and judging that all steps share."""

import asyncio
import re
import secrets
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NoReturn, TypeVar

from readproof.activity import ActivitySignal
from readproof.agents.protocol import Agent, AppEvent, Reply, Request
from readproof.catalogue.model import CaseInstance, Level, Step
from readproof.catalogue.templates import resolve, without_absent
from readproof.engine.devices import MARKER_HANDLER, Device
from readproof.engine.matching import Matcher
from readproof.engine.parity import observe
from readproof.engine.results import Finding, Mismatch, Observation
from readproof.engine.server import Server
from readproof.errors import CaseError
from readproof.values import Json, redact
from readproof.wire.proxy import Proxy

STEP_SECONDS = 10.0
"""How long a step waits while nothing at all happens."""
BUSY_FACTOR = 12
"""How many times longer it waits while frames keep coming."""
MAX_MISMATCHES = 50
SET_UP = Step("set-up", 0, 0, {})

Found = TypeVar("Found")


class CaseFailed(AssertionError):
    """A `must` was broken; the finding is already recorded."""


@dataclass(frozen=True)
class Call:
    device: Device
    subject: str
    request: Request
    is_raw: bool = False
    """Made behind the SDK's back, so its outcome is the wire's and not the application's."""


@dataclass(frozen=True)
class Absence:
    """A step that saw nothing, and looks again when the case ends."""

    step: Step
    since: float
    """The monotonic time of the first look."""
    check_again: Callable[[], None]


@dataclass(frozen=True)
class CaseSetup:
    """What a profile gets in order to open a case."""

    instance: CaseInstance
    activity: ActivitySignal
    timeout_scale: float = 1
    nonce: str = field(default_factory=lambda: secrets.token_hex(4))
    """The case's names end in `-<nonce>`, so that no other case has them."""


class CaseContext:
    def __init__(self, setup: CaseSetup, proxy: Proxy, server: Server) -> None:
        self.instance = instance = setup.instance
        self.activity = setup.activity
        self.timeout_scale = setup.timeout_scale
        self.step_timeout = STEP_SECONDS * setup.timeout_scale
        self.nonce = setup.nonce
        self.proxy = proxy
        self.server = server
        self.tap = proxy.tap
        self.step = replace(SET_UP, line=instance.case.line)
        self.devices: dict[str, Device] = {}
        self.saved: dict[str, Json] = {}
        self.calls: dict[str, Call] = {}
        self.releases: dict[str, Callable[[bool], Awaitable[None]]] = {}
        self.absences: list[Absence] = []
        self.actions = 0
        """How many steps so far did something, as opposed to only looking."""
        self.taken_frames: set[int] = set()
        self.first_untaken: dict[tuple[str, str, str], int] = {}
        self.findings: list[Finding] = []
        self.observations: list[Observation] = []
        self._labels = {f"-{self.nonce}": ""}
        self._agents: set[Agent] = set()

    def add_device(self, device: Device) -> None:
        self.devices[device.name] = device
        self._agents.add(device.agent)
        device.agent.listeners[device.handle] = lambda event: self._hear(device, event)

    def _hear(self, device: Device, event: AppEvent) -> None:
        token = self.proxy.marker_token(event.data)
        if event.handler == MARKER_HANDLER:
            device.markers.add(token)
        elif not token:
            device.heard.append(event)
            device.unread[event.handler].append(event)

    def matcher(self, party: str, raw: bool) -> Matcher:
        """A raw value is the wire's own. An application may get large integers as text."""
        return Matcher() if raw else self.devices[party].matcher

    def pattern(self, template: Json) -> Json:
        return resolve(template, self.saved)

    def value(self, template: Json) -> Json:
        return without_absent(resolve(template, self.saved))

    def save(self, name: str, value: Json) -> None:
        if name:
            self.saved[name] = value

    def label(self, value: str, label: str) -> None:
        """Show a value that differs from run to run by the name that the case has for it."""
        self._labels[value] = label

    def relabel(self, text: str) -> str:
        values = sorted(self._labels, key=len, reverse=True)
        return re.sub("|".join(map(re.escape, values)), lambda found: self._labels[found[0]], redact(text))

    async def until(
        self, look: Callable[[], Found], wake: Callable[[], object] = lambda: True, seconds: float = 0
    ) -> Found | None:
        """Wait until `look` finds something. None means a step's time, or `seconds`, with no activity."""
        clock, seconds = asyncio.get_running_loop().time, seconds or self.step_timeout
        limit = clock() + seconds * BUSY_FACTOR
        while not (found := look()):
            self.raise_if_broken()
            if clock() > limit or not await self.activity.next(seconds, wake):
                return look() or None
        return found

    def raise_if_broken(self) -> None:
        if error := self._breakage():
            raise error

    def _breakage(self) -> BaseException | None:
        for agent in self._agents:
            if agent.failure:
                return agent.failure
        if self.tap.is_full:
            return CaseError("the wire carried more than one case may record")
        return self.server.failure

    async def ping(self, device: Device) -> None:
        """Tells an SDK that does not do something from an agent that does nothing any more."""
        request = device.agent.request("ping")
        if not await self.until(lambda: request.reply):
            cause = f"stopped answering: no reply to a ping in {self.step_timeout:g} s"
            raise device.agent.fail(cause, "keep reading requests while others run, and flush each reply")

    def begin(self, device: Device, op: str, subject: str = "", **fields: Json) -> Call:
        return Call(device, subject or op, device.agent.request(op, device=device.handle, **fields))

    async def reply(self, call: Call, is_optional: bool = False) -> Reply:
        """The SDK's answer to a call, be it a result or a refusal."""
        device = call.device
        # The call's own frames pass by on the way, and are no reason to wake up.
        reply = await self.until(lambda: call.request.reply, lambda: call.request.reply or self._breakage())
        if reply is None:
            await self.ping(device)
            self.fail(device, call.subject, Mismatch("", "the call never returned", self.waited(device.name)))
        if reply.error and reply.error["kind"] == "adapter":
            raise device.agent.fail(f"failed in its adapter, at {call.subject}: {reply.error['message']}")
        if reply.error and reply.error["kind"] == "unimplemented" and not is_optional:
            self.fail(device, call.subject, Mismatch("", "not implemented", reply.error["message"]))
        return reply

    async def result(self, call: Call) -> Json:
        """The result of a call that has to succeed."""
        reply = await self.reply(call)
        if reply.error:
            self.fail(call.device, call.subject, unexpected_refusal(reply.error))
        return reply.result

    async def ask(self, device: Device, op: str, **fields: Json) -> Json:
        return await self.result(self.begin(device, op, **fields))

    def waited(self, party: str) -> str:
        """For a timeout: how long it took, and what arrived instead."""
        frames = [frame for frame in self.tap.frames[-200:] if frame.party == party]
        latest = f"its last frame was {self.proxy.summary(frames[-1])}" if frames else "its wire was silent"
        device = self.devices.get(party)
        unread = (
            [f"{len(events)} {name}" for name, events in device.unread.items() if events] if device else []
        )
        instead = f"; unread events: {', '.join(unread)}" if unread else ""
        return f"waited {self.step_timeout:g} s; {latest}{instead}"

    def compare(self, party: str, subject: str, pattern: Json, value: Json, matcher: Matcher) -> None:
        """Judge a value by the current step's level, and record it if the step is about parity."""
        mismatches = matcher.mismatches(pattern, value)
        if self.step.is_parity:
            seen = observe(self.step.number, subject, pattern, value, mismatches, self.relabel)
            self.observations.append(seen)
        self.judge(party, subject, *mismatches)

    def judge(self, party: str, subject: str, *mismatches: Mismatch) -> None:
        """Record the mismatches, if any. A broken `must` ends the case; a broken `should` does not."""
        level = self.step.level
        if mismatches:
            self.record(level, party, subject, mismatches)
            if level == "must":
                raise CaseFailed

    def fail(self, device: Device, subject: str, mismatch: Mismatch) -> NoReturn:
        self.record("must", device.name, subject, [mismatch])
        raise CaseFailed

    def record(
        self, level: Level, party: str, subject: str, mismatches: Sequence[Mismatch], agent: str | None = None
    ) -> None:
        """The finding is about the party's agent, unless another is given."""
        shown = [
            Mismatch(self.relabel(each.path), self.relabel(each.problem), self.relabel(each.detail))
            for each in mismatches[:MAX_MISMATCHES]
        ]
        if len(mismatches) > MAX_MISMATCHES:
            shown.append(Mismatch("", f"and {len(mismatches) - MAX_MISMATCHES} more mismatches"))
        agent = agent or self.instance.agents.get(party, "")
        self.findings.append(
            Finding(level, self.step.number, self.step.line, party, agent, subject, tuple(shown))
        )


def unexpected_refusal(error: dict[str, Json]) -> Mismatch:
    code = "" if error.get("code") is None else f" (code {error['code']})"
    return Mismatch("", "expected a result, but the call failed", f"{error['message']}{code}")
