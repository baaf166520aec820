"""The state of one running case, and the waiting and judging that all steps share."""

import secrets
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NoReturn, TypeVar

from readproof.activity import ActivitySignal
from readproof.agents.protocol import Agent, AppEvent, Reply, Request
from readproof.catalogue.model import SWEPT_TAG, CaseInstance, Level, Step
from readproof.catalogue.names import names_of
from readproof.catalogue.requirements import requirements_of
from readproof.catalogue.templates import resolve, without_absent
from readproof.engine.devices import Device
from readproof.engine.history import (
    MARKER_HANDLER,
    Called,
    Delivered,
    History,
    Judge,
    Logged,
    Missed,
    Participant,
    Returned,
    Side,
)
from readproof.engine.matching import Matcher
from readproof.engine.parity import observe
from readproof.engine.progress import Heard, Progress
from readproof.engine.results import Finding, Load, Mismatch, Observation
from readproof.engine.server import Server
from readproof.engine.wording import Wording
from readproof.errors import CaseError
from readproof.values import Json, shorten
from readproof.wire.frames import Entry
from readproof.wire.proxy import Proxy
from readproof.wire.tap import Rule

BRIEF_SECONDS = 1.0
STEP_SECONDS = 10.0
"""How long a step waits while the case makes no progress."""
BUSY_FACTOR = 12
"""How many times longer it waits while the case does."""
NOTICE_SECONDS = 5.0
"""When a wait is first announced. It is announced again each time that it has lasted three times as long."""
MAX_LOGGED_CHARACTERS = 16 * 2**20
MAX_LOGGED_LINES = 100_000
MAX_MISMATCHES = 50
SET_UP = Step("set-up", 0, 0, {})

_UNRECORDED = ("identity", "endpoint", "folder")
"""These fields of a request hold keys and paths, and stay out of the history."""

Found = TypeVar("Found")


class CaseFailed(AssertionError):
    """A `must` was broken; the finding is already recorded."""


@dataclass(frozen=True)
class Call:
    device: Device
    subject: str
    request: Request
    is_raw: bool = False
    """The proxy sent it without the SDK, so its outcome is a raw frame."""
    params: Json = None
    first_frame: int = 0
    """This and the next three say how things stood when the call began."""
    connects: int = 0
    was_online: bool = False
    is_lost: Callable[[], bool] = lambda: False

    @property
    def op(self) -> str:
        return self.request.op


@dataclass(frozen=True)
class Absence:
    """A step that saw nothing, and looks again when the case ends."""

    step: Step
    since: float
    """The monotonic time of the first look."""
    check_again: Callable[[], None]
    is_proved: Callable[[], bool] = lambda: False
    """Whether a later event has shown that nothing is still on its way."""
    needs_sdk: bool = False
    """It is about what an SDK delivers, so it cannot be checked once the devices are closed."""


def new_nonce() -> str:
    return secrets.token_hex(4)


@dataclass(frozen=True)
class CaseSetup:
    """What a profile gets in order to open a case."""

    instance: CaseInstance
    activity: ActivitySignal
    timeout_scale: float = 1
    nonce: str = field(default_factory=new_nonce)
    """The case's names end in `-<nonce>`, so that no other case has them."""
    announce: Callable[[str], None] = lambda _: None
    """Shows what a long wait is for."""
    traits: frozenset[str] = frozenset()
    """What all the case's SDKs have."""
    sdk_log: bool = False
    """Whether agents are asked to turn on their SDK's debug log."""


class CaseContext:
    def __init__(self, setup: CaseSetup, proxy: Proxy, server: Server) -> None:
        self.instance = instance = setup.instance
        self.activity = setup.activity
        self.timeout_scale = setup.timeout_scale
        self.step_timeout = STEP_SECONDS * setup.timeout_scale
        self.nonce = setup.nonce
        self.sdk_log = setup.sdk_log
        self.proxy = proxy
        self.server = server
        self.tap = proxy.tap
        self.step = replace(SET_UP, line=instance.case.line)
        self.devices: dict[str, Device] = {}
        self.saved: dict[str, Json] = {}
        self.returned_by: dict[str, str] = {}
        """The party whose SDK or server returned a saved value. The harness made all others."""
        self.rules: list[tuple[Step, Rule]] = []
        self.calls: dict[str, Callable[..., Awaitable[None]]] = {}
        """By a pending call's name, what judges it when given the `await` step."""
        self.releases: dict[str, Callable[[bool], Awaitable[None]]] = {}
        self.absences: list[Absence] = []
        self.actions = 0
        """How many steps so far did something, as opposed to only looking."""
        self.taken_frames: set[int] = set()
        self.first_untaken: dict[tuple[str, str, str], int] = {}
        self.findings: list[Finding] = []
        self.observations: list[Observation] = []
        self.load: Load | None = None
        self.names = names_of(instance.case.profile)
        self.wording = Wording(self.nonce, self.tap)
        self._announce = setup.announce
        self._heard: list[Heard] = []
        self._waited = 0.0
        self._logged_characters = self._logged_lines = 0
        self._cited: tuple[Step | None, Sequence[Entry], Json] = (None, (), None)
        self._timed_out_at: Step | None = None
        self._agents: set[Agent] = set()
        self.history = History(instance.case.profile, {}, self.tap.entries, server.name)
        self.judge_of_history = Judge()

    def add_device(self, device: Device) -> None:
        self.devices[device.name] = device
        self._agents.add(device.agent)
        traits = tuple(sorted(device.agent.hello.traits))
        sdk = device.agent.hello.sdk
        release = sdk.version and f"{sdk.name} {sdk.version}"
        self.history.devices[device.name] = Participant(
            device.agent.name, device.spec.options, traits, release
        )
        device.agent.listeners[device.handle] = lambda event: self._hear(device, event)

    def _hear(self, device: Device, event: AppEvent) -> None:
        token = self.proxy.marker_token(event.data)
        if event.handler == MARKER_HANDLER:
            device.markers[token] += 1
        elif not token:
            self._heard.append((self.tap.now(), device.name, event))
            name = device.subscriptions.get(event.handler, event.handler)
            delivered = self.tap.add(Delivered(device.name, event.handler, name, event.data, event.position))
            device.deliveries.append(delivered)
            device.unread[event.handler].append(delivered)

    def note_log(self, agent: str, lines: str) -> None:
        for line in filter(None, lines.replace("\r\n", "\n").split("\n")):
            if self._logged_lines > MAX_LOGGED_LINES:
                return
            self._logged_lines += 1
            self._logged_characters += len(line)
            if self._logged_characters > MAX_LOGGED_CHARACTERS or self._logged_lines > MAX_LOGGED_LINES:
                self._logged_lines = MAX_LOGGED_LINES + 1
                line = f"ERROR: readproof keeps only {MAX_LOGGED_LINES} lines or 16 MiB of one case's log"
            self.tap.add(Logged(agent, line))

    def matcher(self, party: str, raw: bool) -> Matcher:
        """A raw value is the wire's own. An application may get large integers as text."""
        return Matcher() if raw else self.devices[party].matcher

    def pattern(self, template: Json) -> Json:
        return resolve(template, self.saved)

    def value(self, template: Json) -> Json:
        return without_absent(resolve(template, self.saved))

    def save(self, name: str, value: Json, party: str | None = None) -> None:
        """Keep a value that an SDK or a server returned to a party, by default to that of the step."""
        if name:
            self.saved[name] = value
            self.returned_by[name] = self.step.party if party is None else party

    def label(self, value: str, label: str) -> None:
        """Show a value that differs from run to run by the name that the case has for it."""
        self.wording.label(value, label)

    def relabel(self, text: str) -> str:
        return self.wording.relabel(text)

    def cite(self, seen: Sequence[Entry], wanted: Json = None) -> None:
        """Say which entries the step is about to judge, and what it wanted if it found nothing."""
        self._cited = (self.step, seen, wanted)

    async def until(
        self, look: Callable[[], Found], wake: Callable[[], object] = lambda: True, seconds: float = 0
    ) -> Found | None:
        """Wait until `look` finds something. None means a step's time, or `seconds`, with no progress."""
        seconds, started = seconds or self.step_timeout, self.tap.now()
        progress = Progress(self.tap, self._heard, self.names.housekeeping)
        deadline, notice = started + seconds, NOTICE_SECONDS
        while not (found := look()):
            self.raise_if_broken()
            if (now := self.tap.now()) >= deadline:
                deadline = min(progress.latest() + seconds, started + seconds * BUSY_FACTOR)
                if now >= deadline:
                    self._waited, self._timed_out_at = now - started, self.step
                    return None
            if now - started >= notice:
                self._announce(f"{self.instance.id} has waited {notice:g} s at {self.step.summary}")
                notice *= 3
            await self.activity.next(min(deadline, started + notice) - now, wake)
        return found

    async def awaited(self, look: Callable[[], Found]) -> Found | None:
        """Wait for what the step expects. One that has warned in an earlier round of a repeat waits less."""
        has_warned = any(finding.step == self.step.number for finding in self.findings)
        return await self.until(look, seconds=BRIEF_SECONDS * self.timeout_scale if has_warned else 0)

    async def briefly_until(self, device: Device, look: Callable[[], object]) -> bool:
        """Wait for what an SDK does at once, if it does it at all."""
        seconds = BRIEF_SECONDS * self.timeout_scale
        if await self.until(look, seconds=seconds):
            return True
        # The agent may only have been starved of CPU, so it gets as long again once it answers.
        await self.ping(device)
        return bool(await self.until(look, seconds=seconds))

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

    async def ping(self, device: Device) -> int:
        """Tells an SDK that does not do something from an agent that does nothing any more.

        Returns the reply's place in the agent's stream.
        """
        request = device.agent.request("ping")
        if not (reply := await self.until(lambda: request.reply)):
            cause = f"stopped answering: no reply to a ping in {self.step_timeout:g} s"
            raise device.agent.fail(cause, "keep reading requests while others run, and flush each reply")
        return reply.position

    def begin(self, device: Device, op: str, subject: str = "", **fields: Json) -> Call:
        recorded = {name: value for name, value in fields.items() if name not in _UNRECORDED}
        called = self.tap.add(Called(device.name, op, subject or op, recorded))

        def record_reply(reply: Reply) -> None:
            self.tap.add(Returned(device.name, called.index, reply.position, reply.result, reply.error))

        call = Call(
            device,
            subject or op,
            params=fields.get("params"),
            first_frame=len(self.tap.frames),
            connects=device.connects,
            was_online=self.proxy.is_online(device.name),
            is_lost=self.proxy.watch_connection(device.name),
            request=device.agent.request(op, device=device.handle, **fields),
        )
        call.request.on_reply = record_reply
        if call.request.reply:
            record_reply(call.request.reply)
        return call

    async def reply(self, call: Call, is_optional: bool = False) -> Reply:
        """The SDK's answer to a call, be it a result or a refusal."""
        device = call.device
        # Wait for the reply alone, since waking for each of the call's frames is slow.
        if not await self.until(lambda: call.request.reply, lambda: call.request.reply or self._breakage()):
            await self.ping(device)
        if (reply := call.request.reply) is None:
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
        """Describes a timeout: how long it took, and what arrived instead."""
        frames = [frame for frame in self.tap.frames[-200:] if frame.party == party]
        latest = f"its last frame was {self.proxy.summary(frames[-1])}" if frames else "its wire was silent"
        device = self.devices.get(party)
        unread = (
            [f"{len(events)} {name}" for name, events in device.unread.items() if events] if device else []
        )
        instead = f"; unread events: {', '.join(unread)}" if unread else ""
        return f"waited {round(self._waited, 1):g} s; {latest}{instead}"

    def compare(self, party: str, subject: str, pattern: Json, value: Json, matcher: Matcher) -> None:
        """Judge a value by the current step's level, and record it if the step is about parity."""
        mismatches = matcher.mismatches(pattern, value)
        if self.step.is_parity:
            seen = observe(self.step.number, subject, pattern, value, mismatches, self.relabel)
            self.observations.append(seen)
        self.judge(party, subject, *mismatches)

    def judge(self, party: str, subject: str, *mismatches: Mismatch) -> None:
        """Record the mismatches, if any. They end the case, unless the step says `level: should`."""
        if mismatches:
            self.record(self.step.level, party, subject, mismatches)
            if self.step.level == "must" and not self.instance.is_model_only:
                raise CaseFailed

    def fail(self, device: Device, subject: str, mismatch: Mismatch) -> NoReturn:
        """Record a mismatch after which the case cannot go on, whatever its level."""
        self.record(self.step.level, device.name, subject, [mismatch])
        raise CaseFailed

    def record(
        self,
        level: Level,
        party: str,
        subject: str,
        mismatches: Sequence[Mismatch],
        agent: str | None = None,
        side: Side = "",
    ) -> None:
        """Add a miss to the history. It is about the party's agent, unless another is given.

        One with a `side` is about the wire schema, and not about what the case claims.
        """
        if self.instance.is_model_only:
            return
        first, *others = mismatches[:MAX_MISMATCHES]
        if (device := self.devices.get(party)) and device.overlooked_error:
            first = replace(first, detail="; ".join(filter(None, [device.overlooked_error, first.detail])))
        shown = [self.wording.shown(each) for each in (first, *others)]
        if len(mismatches) > MAX_MISMATCHES:
            shown.append(Mismatch("", f"and {len(mismatches) - MAX_MISMATCHES} more mismatches"))
        agent = agent or self.instance.agents.get(party, "")
        level, requirement = self._requirement(level) if self.step.number and not side else (level, "")
        finding = Finding(
            level, self.step.number, self.step.line, party, agent, subject, tuple(shown), requirement
        )
        self.findings.append(replace(finding, timed_out=self._timed_out_at is self.step))
        _, seen, wanted = self._cited if self._cited[0] is self.step else (None, (), None)
        self.tap.add(Missed(self.findings[-1], side, tuple(each.index for each in seen), wanted))

    def shown(self, finding: Finding) -> Finding:
        """A finding of the model's, in words that are the same from run to run and hold no secret."""
        if finding in self.findings:
            return finding
        return replace(finding, mismatches=tuple(map(self.wording.shown, finding.mismatches)))

    def history_so_far(self) -> History:
        self.history.online = [name for name in self.devices if self.proxy.is_online(name)]
        return self.history

    def _requirement(self, level: Level) -> tuple[Level, str]:
        """A step's level and requirement. In a case that claims only `should`s, a step can only warn."""
        known = requirements_of(self.instance.case.profile)
        claimed = [known[name] for name in self.instance.case.covers]
        # A point's steps answer for its first claim alone. The model judges the others.
        binding = claimed[:1] if SWEPT_TAG in self.instance.case.tags else claimed
        if binding and all(each.level == "should" for each in binding):
            level = "should"
        return level, next((each.id for each in claimed if each.level == level), "")


def unexpected_refusal(error: dict[str, Json]) -> Mismatch:
    code = "" if error.get("code") is None else f" (code {error['code']})"
    return Mismatch("", "expected a result, but the call failed", f"{shorten(error['message'], 1500)}{code}")
