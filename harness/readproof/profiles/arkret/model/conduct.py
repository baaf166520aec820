"""What holds for a client's calls and requests as a whole: its writes, its connects and its heartbeats."""

from collections.abc import Iterator
from itertools import pairwise

from readproof.check.model import Breach
from readproof.check.periods import Period, results_without_a_request
from readproof.engine.history import Called, Controlled, Identified, Returned
from readproof.profiles.arkret.model import shapes
from readproof.profiles.arkret.model.world import World
from readproof.values import integer_at, shorten, text_at
from readproof.wire.frames import Frame

_ADMISSION = {shapes.ADVANCE: "AK-ADMIT-06", shapes.SIGNAL: "AK-SIGNAL-03", shapes.WRITE: "AK-DATA-03"}


def conduct_breaches(world: World, periods: list[Period]) -> Iterator[Breach]:
    party, facts = periods[0].party, world.history.facts
    for period in periods:
        yield from _refusals(world, period)
        yield from _connects(world, period)
        yield from _writes(world, period)
    heard, given = sum(facts["heartbeats_heard"][party].values()), facts["heartbeats_sent"].get(party, 0)
    if heard > given:
        problem = "the application got more heartbeats than were sent"
        yield Breach(
            "AK-STREAM-03", "sdk", party, problem, f"{heard} of {given}", (world.history.entries[-1],)
        )


def _refusals(world: World, period: Period) -> Iterator[Breach]:
    """A client is excused if the case misled it, held it up or took a membership away."""
    controls = {each.name for each in world.history.entries if isinstance(each, Controlled)}
    if "remove" not in controls and not any(frame.note for frame in period.frames):
        for frame in period.frames:
            if frame.name in _ADMISSION and integer_at(frame.view.get("error"), "status") in (400, 403, 422):
                problem = "the Station had to refuse a request of the client"
                yield Breach(
                    _ADMISSION[frame.name], "sdk", frame.party, problem, shorten(frame.text, 400), (frame,)
                )


def _was_online(world: World, call: Called) -> bool:
    """Whether it has opened both streams since one last ended."""
    streams: set[str] = set()
    for entry in world.history.entries[: call.index]:
        if isinstance(entry, Frame) and entry.party == call.party and entry.name.endswith(".subscribe"):
            streams.add(entry.name)
        elif isinstance(entry, Controlled) and (entry.name, entry.params.get("device")) == (
            "stream_ended",
            call.party,
        ):
            streams.clear()
    return len(streams) == 2


def _writes(world: World, period: Period) -> Iterator[Breach]:
    """A client may merge the writes of calls that overlap, and skip one that changes nothing."""
    calls = [
        (call, end)
        for call, end in period.calls.items()
        if call.subject in ("preferences.set", "notifications.dispose")
    ]
    if any(not end or end.index > later.index for (_, end), (later, _) in pairwise(calls)):
        return
    everyones = [each.params for each in world.history.entries if isinstance(each, Called)] if calls else []

    restarts = [
        e.index for e in world.history.entries if isinstance(e, Identified) and e.party == period.party
    ]

    def needs_request(call: Called) -> bool:
        """The answer to a call that outlasts a restart is among the next period's frames."""
        return (
            any(
                call is each and end and not any(call.index < at < end.index for at in restarts)
                for each, end in calls
            )
            and everyones.count(call.params) == 1
            and _was_online(world, call)
        )

    def is_answer(call: Called, end: Returned, request: Frame, response: Frame) -> bool:
        """After a conflict, what stands may already be what the client would write."""
        return request.name == shapes.WRITE and shapes.problem_in(response.view) in ("", "cas_conflict")

    yield from results_without_a_request(period, "AK-DATA-08", needs_request, is_answer)


def _catches_up(frame: Frame) -> bool:
    """A client that resumes from a cursor is sent no `catchup_complete`."""
    return frame.name == "catchup_complete" or bool(text_at(frame.view, "params", "after"))


def _connects(world: World, period: Period) -> Iterator[Breach]:
    switches = [call for call in period.calls if call.op in ("connect", "disconnect")]
    ends = [*(call.index for call in switches), len(world.history.entries)][1:]
    for call, until in zip(switches, ends, strict=True):
        frames, end = [each for each in period.frames if call.index < each.index < until], period.calls[call]
        has_connected = call.op == "connect" and end and not end.error and end.index < until
        if has_connected and not any(map(_catches_up, frames)):
            yield Breach(
                "AK-STREAM-02", "sdk", call.party, "connect succeeded", "no catch-up was complete", (call,)
            )
        subscribe = next((each for each in frames if each.name.endswith(".subscribe")), None)
        # A client that was offline may have had an attempt under way.
        if call.op == "disconnect" and subscribe and _was_online(world, call):
            problem = "the client subscribed after it was told to disconnect"
            yield Breach("AK-STREAM-02", "sdk", call.party, problem, subscribe.name, (subscribe, call))
