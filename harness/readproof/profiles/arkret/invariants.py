"""What holds for an Arkret client in every case, most of it read off the client's requests."""

import math
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from readproof.engine.context import Call, CaseContext
from readproof.engine.invariants import Breach, Invariants, Rule, step_of
from readproof.engine.periods import Period
from readproof.profiles.arkret.frames import (
    ACCOUNT_STREAM,
    SIGNAL_STREAM,
    problem_code,
    summary,
    violations_of,
)
from readproof.profiles.arkret.proxy import ArkretProxy
from readproof.profiles.arkret.reference.formats import canonical, scope_id
from readproof.values import Json, JsonObject
from readproof.wire.frames import Frame

_ADVANCE, _SIGNAL, _WRITE = (
    "read_cursor.command.advance",
    "signal.command.send",
    "account_data.resource.replace",
)
_ADMISSION = {_ADVANCE: "AK-ADMIT-06", _SIGNAL: "AK-SIGNAL-03", _WRITE: "AK-DATA-03"}

Fault = tuple[str, Frame, str]
"""A requirement, the frame that breaks it, and how."""


class ArkretInvariants(Invariants):
    def __init__(self, context: CaseContext, proxy: ArkretProxy) -> None:
        self._context = context
        self._proxy = proxy

    def requirement(self, rule: Rule, subject: str) -> str:
        """Of the engine's rules, only that on calls can apply."""
        return "AK-DATA-08"

    def needs_request(self, call: Call) -> bool:
        """A client may merge the writes of calls that overlap, and skip one that changes nothing."""
        is_repeat = sum(each.params == call.params for each in self._context.begun) > 1
        is_write = call.subject in ("preferences.set", "notifications.dispose")
        return is_write and call.was_online and not is_repeat and not self._context.calls

    def is_answer(self, call: Call, result: Json, request: Frame, response: Frame) -> bool:
        """After a conflict, what stands may already be what the client would write."""
        return request.name == _WRITE and problem_code(response.view.get("error", {})) in ("", "cas_conflict")

    def breaches(self, period: Period) -> Iterable[Breach]:
        for requirement, frame, problem in (
            *_reused_numbers(period),
            *self._backward_advances(period),
            *_unread_positions(period),
            *self._refusals(period),
            *_unwanted_subscribes(period),
        ):
            yield Breach(requirement, step_of(self._context, frame), problem, summary(frame))
        yield from _empty_connects(period)
        heard, sent = period.device.markers.total(), self._proxy.heartbeats[period.device.name]
        if heard > sent:
            problem = "the application got more heartbeats than were sent"
            yield Breach("AK-STREAM-03", self._context.step, problem, f"{heard} of {sent}")

    def _backward_advances(self, period: Period) -> Iterator[Fault]:
        commits, latest = self._proxy.station.store.commits, dict[bytes, tuple[Frame, JsonObject]]()
        for frame in _first_attempts(period.frames, _ADVANCE):
            cursor = _cursor_in(frame)
            key, new = canonical(cursor, without=("position",)), cursor["position"]
            earlier, old = latest.get(key, (frame, new))
            latest[key] = frame, new
            # The requests of one step may overlap, and so arrive in either order.
            if earlier.step == frame.step or not commits.keys() >= {old["event_id"], new["event_id"]}:
                continue
            before, after = commits[old["event_id"]], commits[new["event_id"]]
            if before.stream == after.stream and after.position < before.position:
                yield "AK-DEBOUNCE-10", frame, "an advance is behind an earlier one of this client"
            elif after.position > before.position and new["hlc"] <= old["hlc"]:
                yield "AK-CURSOR-11", frame, "an advance has no greater HLC than the one before it"

    def _refusals(self, period: Period) -> Iterator[Fault]:
        """A client is excused if the case misled it, held it up or took a membership away."""
        steps = self._context.instance.case.all_steps()
        if any(frame.note for frame in period.frames) or any(
            s.fields.get("control") == "remove" for s in steps
        ):
            return
        for frame in period.frames:
            if frame.name in _ADMISSION and frame.view.get("error", {}).get("status") in (400, 403):
                yield _ADMISSION[frame.name], frame, "the Station had to refuse a request of the client"


def _first_attempts(frames: Iterable[Frame], operation: str) -> Iterator[Frame]:
    """The well-formed requests, less exact retries."""
    seen = set[bytes]()
    for frame in frames:
        is_wanted = (frame.kind, frame.name) == ("request", operation) and not violations_of(frame)
        is_read = is_wanted and (operation != _SIGNAL or "sequence" in frame.view)
        if is_read and (content := canonical(frame.view["params"])) not in seen:
            seen.add(content)
            yield frame


def _cursor_in(frame: Frame) -> JsonObject:
    return dict(frame.view["params"]["advance_event"]["event"]["payload"])


def _reused_numbers(period: Period) -> Iterator[Fault]:
    """A sender's numbers outlive a restart, so the earlier periods count."""
    frames = [frame for each in (*reversed([*period.earlier()]), period) for frame in each.frames]
    nonces, sent = set[tuple[str, str, str]](), dict[str, dict[int, int]]()
    for frame in _first_attempts(frames, _SIGNAL):
        scope, sealed = scope_id(frame.view["params"]["scope_ref"]), frame.view["params"]["encrypted_payload"]
        number, earlier = frame.view["sequence"], sent.setdefault(scope, {})
        if number in earlier or any(each > number and step < frame.step for each, step in earlier.items()):
            yield "AK-RECEIPT-06", frame, "a receipt has no greater payload_sequence than an earlier one"
        if (nonce := (scope, sealed["epoch"], sealed["nonce"])) in nonces:
            yield "AK-SIGNAL-05", frame, "two Signals were sealed with one key and one nonce"
        nonces.add(nonce)
        earlier[number] = frame.step


def _unread_positions(period: Period) -> Iterator[Fault]:
    calls = [call for each in (period, *period.earlier()) for call in each.calls]
    read = [call.params.get("event_id") for call in calls if call.subject in ("read.view", "read.mark")]
    for frame in _first_attempts(period.frames, _ADVANCE):
        if _cursor_in(frame)["position"]["event_id"] not in read:
            yield "AK-CURSOR-10", frame, "the client wrote a cursor at a message that its user did not read"
    if all(call.subject != "strand.enter" for call in calls):
        for frame in _first_attempts(period.frames, _SIGNAL):
            if frame.view["plaintext"]["event_id"] not in read:
                yield (
                    "AK-CURSOR-10",
                    frame,
                    "the client sent a receipt for a message that its user did not read",
                )


def _empty_connects(period: Period) -> Iterator[Breach]:
    switches = [call for call in period.calls if call.subject in ("connect", "disconnect")]
    catch_ups = [frame.number for frame in period.frames if frame.name == "catchup_complete"]
    for call, following in zip_longest(switches, switches[1:]):
        end = following.first_frame if following else math.inf
        has_succeeded = call.subject == "connect" and call.request.reply and not call.request.reply.error
        if has_succeeded and not any(call.first_frame <= number < end for number in catch_ups):
            yield Breach("AK-STREAM-02", call.step, "connect succeeded", "no catch-up was complete")


def _unwanted_subscribes(period: Period) -> Iterator[Fault]:
    """A client that was offline may have had an attempt under way."""
    switches = [call for call in period.calls if call.subject in ("connect", "disconnect")]
    for frame in period.frames:
        if frame.name in (ACCOUNT_STREAM, SIGNAL_STREAM):
            last = next((call for call in reversed(switches) if call.first_frame <= frame.number), None)
            if last and last.subject == "disconnect" and last.was_online:
                yield "AK-STREAM-02", frame, "the client subscribed after it was told to disconnect"
