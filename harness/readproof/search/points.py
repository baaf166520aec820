"""The points of a sweep: each frame of a recorded scenario, met by each move that fits it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from readproof.catalogue.lineups import with_lineup
from readproof.catalogue.model import SCENARIO_TAG, SWEPT_TAG, WIRE, Case, CaseInstance
from readproof.catalogue.names import is_listed, names_of
from readproof.engine.results import Result
from readproof.errors import UsageError
from readproof.profiles import moves_of
from readproof.profiles.moves import SETTLE, Move, Situation
from readproof.resources import FIXTURES
from readproof.search.case_files import case_from
from readproof.values import JsonObject

_LEAVING = ("disconnect", "drop")
_SAME_FRAMES = 2
"""Of the frames of one step that have one name, later ones meet an SDK in no new state."""
_EXPECTATIONS = ("expect", "level", "parity", "refused")
_ONLY_EXPECTING = ("event", "no_event", "no_frame", "check", "unread")


def is_built_in(scenario: Case) -> bool:
    return scenario.path.is_relative_to(FIXTURES)


def scenario_of(case: Case) -> Case:
    """The case without its expectations, and with a `settle` behind each step whose frames are swept.

    If it has a `settle` of its own, the steps before the first are its set-up, and are not swept.
    """
    steps = _without_expectations(case.source["steps"])
    start = steps.index(SETTLE) if SETTLE in steps else 0
    swept = [each for step in steps[start:] if step != SETTLE for each in (step, SETTLE)]
    source: JsonObject = {
        key: case.source[key] for key in ("id", "title", "agent", "users", "devices") if key in case.source
    }
    source |= {
        "phase": case.phase,
        "tags": [*case.tags, SCENARIO_TAG, SWEPT_TAG],
        "requires": list(case.source.get("requires", ())),
        "covers": list(case.covers if is_built_in(case) else ()) or [moves_of(case.profile).ADVICE],
        "steps": [*steps[:start], SETTLE, *swept],
    }
    source["devices"] = {
        name: {key: value for key, value in spec.items() if key != "agent" or value == WIRE}
        if isinstance(spec, dict)
        else spec
        for name, spec in source["devices"].items()
    }
    source = {key: value for key, value in source.items() if value != []}
    return replace(case_from(case.profile, source, case.path), id=case.id, line=case.line)


def _without_expectations(steps: list[JsonObject]) -> list[JsonObject]:
    plain = []
    for step in steps:
        if isinstance(step, list):
            plain += _without_expectations(step)
        elif "repeat" in step:
            inner = _without_expectations(step["steps"])
            plain += [{**step, "steps": inner}] if inner else []
        elif "save" in step or step.keys().isdisjoint(_ONLY_EXPECTING):
            kept = {key: value for key, value in step.items() if key not in _EXPECTATIONS}
            plain.append(
                step
                if "refused" in step and "save" in step
                else kept | ({"either": True} if "refused" in step else {})
            )
    return plain


def points_of(
    scenario: CaseInstance, recording: Result, random: Random | None = None
) -> Iterator[CaseInstance]:
    """A run for each point of the scenario, as this SDK's recording gives them. `random` shuffles them."""
    case, moves = scenario.case, moves_of(scenario.case.profile)
    steps, housekeeping = case.source["steps"], names_of(case.profile).housekeeping
    on_sdks = [name for name, agent in scenario.agents.items() if agent != WIRE]
    # The login is much the same everywhere, so the built-in scenarios sweep it only where it is the subject.
    skips_login = "login" not in case.tags and is_built_in(case)
    found: list[tuple[Situation, Move]] = []
    for at in range(steps.index(SETTLE) + 1, len(steps), 2):
        numbers = range(case.steps[at].number, case.steps[at + 1].number + 1)
        source = {**case.source, "steps": [step for step in steps[: at + 1] if step != SETTLE]}
        seen = Counter[tuple[str, str, str]]()
        situations = [Situation(source, on_sdks[0])]
        for line in (each for each in recording.trace if each.step in numbers and each.party in on_sdks):
            if (
                line.kind != "other"
                and not line.note
                and not (skips_login and is_listed(line.name, housekeeping))
            ):
                seen[frame := (line.party, line.kind, line.name)] += 1
                situations += [Situation(source, *frame, seen[frame])] * (seen[frame] <= _SAME_FRAMES)
        found += [(situation, move) for situation in situations for move in moves.moves(situation)]
    for situation, move in random.sample(found, len(found)) if random else found:
        name = f"{case.id}.{len(situation.case['steps'])}.{_name_of(situation, len(on_sdks) > 1)}.{move.name}"
        try:
            point = case_from(
                case.profile, _point(situation, move, moves.ending(situation, move), moves.ADVICE), case.path
            )
        except UsageError:  # Such as a step of the user's that cannot be left in flight.
            continue
        yield with_lineup(replace(point, id=name, line=case.line), scenario.lineup)


def _name_of(situation: Situation, names_device: bool) -> str:
    parts = [
        situation.device * names_device,
        situation.name,
        situation.kind,
        str(situation.nth) * (situation.nth > 1),
    ]
    return re.sub(r"[^\w-]", "-", "-".join(filter(None, parts))) or "then"


def _point(situation: Situation, move: Move, ending: Sequence[JsonObject], advice: str) -> JsonObject:
    """The scenario up to the frame, the move, and the profile's healing and probes."""
    *before, step = situation.case["steps"]
    rule, flight = f"point{len(before)}", f"call{len(before)}"
    middle, (healing, *probes), awaiting = [step, *move.during], ending, []
    if move.rule:
        selector = {situation.kind: situation.name, **({"nth": situation.nth} if situation.nth > 1 else {})}
        arming = {"as": situation.device, move.rule: selector, **move.keys, "name": rule, "deliberate": True}
        may_wait = step.get("as") == situation.device and not step.keys().isdisjoint(("call", "send", "do"))
        is_in_flight = may_wait and "pending" not in step and step.get("do") not in _LEAVING
        if is_in_flight:
            step = {key: value for key, value in step.items() if key not in ("save", "either")} | {
                "pending": flight
            }
        middle = [*[SETTLE] * bool(before), arming, step, {"fired": rule}, *move.during, {"release": rule}]
        awaiting = [{"await": flight, "either": True, "level": "should"}] * is_in_flight
    # An SDK may keep a call until it is back, and send it again.
    is_away = "do" not in step and any(
        each.get("do") in _LEAVING or each.get("control") == "restart" for each in move.during
    )
    rest = [*move.after, healing, *awaiting] if is_away else [*awaiting, *move.after, healing]
    what = f"{situation.name} {situation.kind}" if move.rule else "last step"
    source = {
        **situation.case,
        "title": f"{situation.case['title']}; at the {what}: {move.name.replace('-', ' ')}",
        "covers": list(filter(None, [move.claims, advice])),
        "tags": [tag for tag in situation.case["tags"] if tag != SCENARIO_TAG],
        "steps": [*before, *middle, *rest, *probes],
    }
    return situation.with_cast(source)
