"""Rules about a client's requests as a whole: its numbers, its writes and its connects."""

from collections.abc import Iterator
from itertools import pairwise, zip_longest

from readproof.check.model import Breach
from readproof.check.periods import Period, results_without_a_request
from readproof.engine.history import Called, Controlled, Returned
from readproof.profiles.arkret.model import shapes
from readproof.profiles.arkret.model.shapes import Envelope, read
from readproof.profiles.arkret.model.world import World, sent
from readproof.values import integer_at, shorten, text_at
from readproof.wire.frames import Frame

_ADMISSION = {shapes.ADVANCE: "AK-ADMIT-06", shapes.SIGNAL: "AK-SIGNAL-03", shapes.WRITE: "AK-DATA-03"}

Fault = tuple[str, Frame, str]
"""A requirement, the frame that breaks it, and how."""


def conduct_breaches(world: World, periods: list[Period]) -> Iterator[Breach]:
    party, facts = periods[0].party, world.history.facts
    faults = [*_reused_numbers(periods)]
    for period in periods:
        faults += _refusals(world, period)
        yield from _connects(world, period)
        yield from _writes(world, period)
    for requirement, frame, problem in faults:
        yield Breach(requirement, "sdk", party, problem, shorten(frame.text, 400), (frame,))
    heard, given = sum(facts["heartbeats_heard"][party].values()), facts["heartbeats_sent"].get(party, 0)
    if heard > given:
        problem = "the application got more heartbeats than were sent"
        yield Breach(
            "AK-STREAM-03", "sdk", party, problem, f"{heard} of {given}", (world.history.entries[-1],)
        )


def _reused_numbers(periods: list[Period]) -> Iterator[Fault]:
    """A sender's numbers outlive a restart. An exact retry repeats them."""
    nonces, steps, proofs = set[tuple[str, str, str]](), dict[str, dict[int, int]](), set[str]()
    for frame in (frame for period in periods for frame in period.frames):
        if (
            "sequence" not in (view := sent(frame))
            or not (envelope := read(view["params"], Envelope))
            or text_at(view, "params", "proof", "jws") in proofs
        ):
            continue
        scope, sealed, number = envelope.scope_ref.stream, envelope.encrypted_payload, view["sequence"]
        earlier = steps.setdefault(scope, {})
        if number in earlier or any(each > number and step < frame.step for each, step in earlier.items()):
            yield "AK-RECEIPT-06", frame, "a receipt has no greater payload_sequence than an earlier one"
        if (nonce := (scope, text_at(sealed, "epoch"), text_at(sealed, "nonce"))) in nonces:
            yield "AK-SIGNAL-05", frame, "two Signals were sealed with one key and one nonce"
        if envelope.signal_class != "session":
            yield "AK-RECEIPT-02", frame, "a receipt's signal_class is not session"
        nonces.add(nonce)
        proofs.add(text_at(view, "params", "proof", "jws"))
        earlier[number] = frame.step


def _refusals(world: World, period: Period) -> Iterator[Fault]:
    """A client is excused if the case misled it, held it up or took a membership away."""
    controls = {each.name for each in world.history.entries if isinstance(each, Controlled)}
    if "remove" not in controls and not any(frame.note for frame in period.frames):
        for frame in period.frames:
            if frame.name in _ADMISSION and integer_at(frame.view.get("error"), "status") in (400, 403):
                yield _ADMISSION[frame.name], frame, "the Station had to refuse a request of the client"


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
