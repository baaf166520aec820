"""Choosing the few entries of a history that show why it failed."""

import re
from collections.abc import Iterator, Sequence

from readproof.check.blame import is_real_error
from readproof.engine.history import (
    Called,
    Controlled,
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
_ALARM = re.compile(r"\b(WARN|ERROR|FATAL|panic:|\w+(Error|Exception):)")
_COMPLAINT = re.compile(r"\b(failed|invalid)\b")


def evidence_in(history: History, findings: Sequence[Finding]) -> list[int]:
    """The indexes of what the findings cite, what led to that, and what the proxy did to their devices."""
    entries: Sequence[Entry] = history.entries
    findings = [*findings[:_MOST_OF_A_KIND], *filter(None, [history.cause])]
    misses = [each for each in entries if isinstance(each, Missed)][:_MOST_OF_A_KIND]
    cited = [entries[index] for each in findings for index in each.evidence[-_MOST_OF_A_KIND:]]
    cited += [entry for miss in misses for entry in _looked_at(miss, entries[: miss.index])]
    parties = {each.device for each in findings} - {""} or set(history.devices)
    cited = cited or _last_action(entries, parties, is_set_up=not entries or not entries[-1].step)
    cited += [source for each in cited for source in _sources(each, entries[: each.index])]
    if any(each.timed_out and each.evidence for each in findings):
        cited += _carriers(entries, cited, parties)
    cited += _troubles(entries, {*parties, "link"})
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


def _last_action(entries: Sequence[Entry], parties: set[str], is_set_up: bool) -> list[Entry]:
    """The last thing that a step did, and what these parties got since."""
    entries = [each for each in entries if each.step or is_set_up]
    action = [each for each in entries if isinstance(each, Called | Controlled)][-1:]
    own = [each for each in entries if isinstance(each, Frame | Delivered) and each.party in parties]
    return [*action, *[each for each in own if not action or each.index > action[0].index][:_MOST_OF_A_KIND]]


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


def _carriers(entries: Sequence[Entry], cited: Sequence[Entry], parties: set[str]) -> list[Frame]:
    """The first frames that brought these parties an id which another's cited request was given."""
    later = entries[min(each.index for each in cited) :]
    frames = [each for each in later if isinstance(each, Frame)][:_RECENT_FRAMES]
    given: set[str] = set()
    for request in (each for each in frames if each in cited and each.party not in parties):
        key = (request.party, "response", request.name)
        answers = (
            each for each in frames[frames.index(request) :] if (each.party, each.kind, each.name) == key
        )
        given |= _ids(next(answers, request).view) - _ids(request.view) - _own_ids(entries)
    return [each for each in frames if each.party in parties and given & _ids(each.view)][:2]


def _troubles(entries: Sequence[Entry], parties: set[str]) -> list[Frame]:
    """The last frames that the proxy disturbed, and the first error and lost connection of each kind."""
    frames = [each for each in entries if isinstance(each, Frame) and each.party in parties and each.step]
    meant = {each.step for each in entries if isinstance(each, StepBegan) and each.verb == "do"}
    firsts: dict[str, Frame] = {}
    for frame in (each for each in frames if not each.note):
        if is_real_error(frame) or (frame.kind == "other" and frame.step not in meant):
            firsts.setdefault(frame.name, frame)
    return [*[each for each in frames if each.note][-_MOST_OF_A_KIND:], *list(firsts.values())[-3:]]


def _log_lines(entries: Sequence[Entry], cited: Sequence[Entry]) -> list[Logged]:
    """The SDK's alarms and its lines about the ids that the evidence holds, or else its lines just after.

    A line that names a frame most likely repeats the wire, and a device's own ids may stand in every line.
    """
    lines = [each for each in entries if isinstance(each, Logged)]
    steps = [each for each in entries if isinstance(each, StepBegan)]
    if not lines:
        return []
    start = min((each.index for each in cited), default=steps[-1].index if steps else 0)
    names = {each.name for each in entries if isinstance(each, Frame | Delivered) and each.name}
    held = (each.view for each in cited if isinstance(each, Frame))
    own = _own_ids(entries)
    ids = sorted({value for view in held for value in _ids(view)} - names - own)[:100]
    alarms, about = dict[str, Logged](), []
    for line in lines:
        is_echo = any(name in line.text for name in names)
        is_about = any(value in line.text for value in ids)
        is_aside = is_echo or (not is_about and any(value in line.text for value in own))
        if _ALARM.search(line.text) or (_COMPLAINT.search(line.text) and not is_aside):
            alarms.setdefault(re.sub(r"\w*\d\w*", "", line.text[:500]), line)
        elif line.index > start and is_about and not is_echo:
            about.append(line)
    # An alarm that first came in the set-up is part of this SDK's usual running.
    new = [each for each in alarms.values() if each.step or each.index > start]
    end = max((each.index for each in cited), default=start)
    reaction = [each for each in lines if each.index > end][:_MOST_OF_A_KIND]
    return [*new[:3], *new[-3:], *about[-_MOST_LOG_LINES:]] or reaction


def _own_ids(entries: Sequence[Entry]) -> set[str]:
    return {value for each in entries if isinstance(each, Identified) for value in _ids(each.fields)}


def _values(value: Json) -> set[str]:
    return {str(leaf) for leaf in leaves(value).values() if isinstance(leaf, str | int)}


def _ids(value: Json) -> set[str]:
    return {leaf for leaf in leaves(value).values() if isinstance(leaf, str) and _ID.fullmatch(leaf)}
