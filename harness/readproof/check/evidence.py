"""Choosing the few entries of a history that show why it failed."""

import re
from collections.abc import Iterator, Sequence

from readproof.engine.history import (
    Called,
    Delivered,
    History,
    Identified,
    Logged,
    Missed,
    Returned,
    StepBegan,
)
from readproof.engine.parity import leaves
from readproof.engine.results import Finding
from readproof.values import Json
from readproof.wire.frames import Entry, Frame

_MOST_OF_A_KIND = 6
_MOST_LOG_LINES = 10
_RECENT_FRAMES = 200
_ID = re.compile(r"(?=.*\d)\S{8,200}")
_ALARM = re.compile(r"\b(WARN(ING)?|ERROR|FATAL|panic:|\w+(Error|Exception):)")


def evidence_in(history: History, findings: Sequence[Finding]) -> list[int]:
    """The indexes of what the findings cite, what led to that, and what the proxy did to their devices."""
    entries: Sequence[Entry] = history.entries
    findings = [*findings[:_MOST_OF_A_KIND], *filter(None, [history.cause])]
    misses = [each for each in entries if isinstance(each, Missed)][:_MOST_OF_A_KIND]
    cited = [entries[index] for each in findings for index in each.evidence[-_MOST_OF_A_KIND:]]
    cited += [entry for miss in misses for entry in _looked_at(miss, entries[: miss.index])]
    parties = {each.device for each in findings} - {""} or set(history.devices)
    cited = cited or _last_step(entries, parties)
    cited += [source for each in cited for source in _sources(each, entries[: each.index])]
    frames = [each for each in entries if isinstance(each, Frame) and each.party in {*parties, "link"}]
    # A connection that ends at the set-up or at a `do` was meant to.
    meant = {0, *(each.step for each in entries if isinstance(each, StepBegan) and each.verb == "do")}
    odd = [each for each in frames if each.note or (each.kind == "other" and each.step not in meant)]
    cited += odd[-_MOST_OF_A_KIND:]
    return sorted({each.index for each in (*cited, *misses, *_log_lines(entries, cited))})


def _looked_at(miss: Missed, before: Sequence[Entry]) -> list[Entry]:
    """What the step cited and the frames that hold what it wanted, or else the call that it judged."""
    party, wanted = miss.finding.device, _values(miss.wanted)
    frames = [each for each in before if isinstance(each, Frame) and each.party == party]
    holding = [
        each for each in frames[-_RECENT_FRAMES:] if wanted and each.step and wanted <= _values(each.view)
    ]
    if seen := [*(before[index] for index in miss.seen), *holding[-2:]]:
        return seen
    subject = miss.finding.subject.removesuffix(" error")
    calls = (each for each in reversed(before) if isinstance(each, Called) and each.party == party)
    if not (call := next((each for each in calls if each.subject == subject), None)):
        return []
    end = [each for each in before if isinstance(each, Returned) and each.call == call.index]
    during = [each for each in frames if call.index < each.index < (end[0] if end else miss).index]
    own = [each for each in during if each.name.replace(".v2.", ".") == subject]
    return [call, *(own or during)[-_MOST_OF_A_KIND:], *end]


def _last_step(entries: Sequence[Entry], parties: set[str]) -> list[Entry]:
    """What these parties did in the last step in which they did anything."""
    own: list[Entry] = [
        each for each in entries if isinstance(each, Frame | Called | Delivered) and each.party in parties
    ]
    return [each for each in own[-_MOST_OF_A_KIND:] if each.step == own[-1].step]


def _sources(entry: Entry, before: Sequence[Entry]) -> Iterator[Entry]:
    """A result's call, a response's request, or the frame that shares the most values with an event."""
    if isinstance(entry, Returned):
        yield before[entry.call]
    if not isinstance(entry, Frame | Delivered):
        return
    frames = [each for each in reversed(before) if isinstance(each, Frame) and each.party == entry.party]
    if isinstance(entry, Delivered):
        values = _values(entry.data)
        brought = (each for each in frames[:_RECENT_FRAMES] if each.direction == "down")
        shared = {each: len(values & _values(each.view)) + (each.name == entry.name) for each in brought}
        yield from (each for each in sorted(shared, key=lambda each: -shared[each])[:1] if shared[each] > 1)
    elif entry.kind == "response":
        asked = ("request", entry.name, entry.view.get("params"))
        yield from [each for each in frames if (each.kind, each.name, each.view.get("params")) == asked][:1]


def _log_lines(entries: Sequence[Entry], cited: Sequence[Entry]) -> list[Logged]:
    """The SDK's alarms, and its lines about the ids that the evidence holds.

    A line that names a frame most likely repeats the wire, and a device's own ids may stand in every line.
    """
    lines = [each for each in entries if isinstance(each, Logged)]
    steps = [each for each in entries if isinstance(each, StepBegan)]
    if not lines:
        return []
    start = min((each.index for each in cited), default=steps[-1].index if steps else 0)
    names = {each.name for each in entries if isinstance(each, Frame | Delivered) and each.name}
    held = (each.view for each in cited if isinstance(each, Frame))
    own = {value for each in entries if isinstance(each, Identified) for value in _ids(each.fields)}
    ids = sorted({value for view in held for value in _ids(view)} - names - own)[:100]
    alarms, about = dict[str, Logged](), []
    for line in (each for each in lines if each.index > start):
        if _ALARM.search(line.text):
            alarms.setdefault(re.sub(r"\d+", "", line.text), line)
        elif any(value in line.text for value in ids) and not any(name in line.text for name in names):
            about.append(line)
    return [*list(alarms.values())[-_MOST_LOG_LINES // 2 :], *about[-_MOST_LOG_LINES:]]


def _values(value: Json) -> set[str]:
    return {str(leaf) for leaf in leaves(value).values() if isinstance(leaf, str | int)}


def _ids(value: Json) -> set[str]:
    return {leaf for leaf in leaves(value).values() if isinstance(leaf, str) and _ID.fullmatch(leaf)}
