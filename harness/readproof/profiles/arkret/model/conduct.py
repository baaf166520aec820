"""What holds for a client's calls and requests as a whole: its writes, its connects and its heartbeats."""

from collections.abc import Iterator
from itertools import pairwise, zip_longest

from readproof.check.model import Breach
from readproof.check.periods import Period, results_without_a_request
from readproof.engine.history import Called, Controlled, Returned
from readproof.profiles.arkret.model import shapes
from readproof.profiles.arkret.model.world import World
from readproof.values import integer_at, shorten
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
            if frame.name in _ADMISSION and integer_at(frame.view.get("error"), "status") in (400, 403):
                problem = "the Station had to refuse a request of the client"
                yield Breach(
                    _ADMISSION[frame.name], "sdk", frame.party, problem, shorten(frame.text, 400), (frame,)
                )


def _was_online(world: World, call: Called) -> bool:
    """Whether both of its streams were open."""
    streams: dict[int, str] = {}
    for entry in world.history.entries[: call.index]:
        if isinstance(entry, Frame) and entry.party == call.party and entry.name.endswith(".subscribe"):
            streams[entry.connection] = entry.name
        elif isinstance(entry, Controlled) and entry.name == "stream_ended":
            streams.pop(entry.params["connection"], None)
    return len(set(streams.values())) == 2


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

    def needs_request(call: Called) -> bool:
        return (
            any(call is each for each, _ in calls)
            and everyones.count(call.params) == 1
            and _was_online(world, call)
        )

    def is_answer(call: Called, end: Returned, request: Frame, response: Frame) -> bool:
        """After a conflict, what stands may already be what the client would write."""
        return request.name == shapes.WRITE and shapes.problem_in(response.view) in ("", "cas_conflict")

    yield from results_without_a_request(period, "AK-DATA-08", needs_request, is_answer)


def _connects(world: World, period: Period) -> Iterator[Breach]:
    switches = [call for call in period.calls if call.op in ("connect", "disconnect")]
    for call, following in zip_longest(switches, switches[1:]):
        frames = [
            f for f in period.frames if call.index < f.index and not (following and f.index > following.index)
        ]
        end, subscribes = period.calls[call], [f for f in frames if f.name.endswith(".subscribe")]
        if (
            call.op == "connect"
            and end
            and not end.error
            and all(f.name != "catchup_complete" for f in frames)
        ):
            yield Breach(
                "AK-STREAM-02",
                "sdk",
                call.party,
                "connect succeeded",
                "no catch-up was complete",
                (call, end),
            )
        # A client that was offline may have had an attempt under way.
        elif call.op == "disconnect" and subscribes and _was_online(world, call):
            problem = "the client subscribed after it was told to disconnect"
            yield Breach(
                "AK-STREAM-02", "sdk", call.party, problem, subscribes[0].name, (subscribes[0], call)
            )
