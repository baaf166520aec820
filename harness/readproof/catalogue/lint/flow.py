"""Slips that show in the order of steps: calls that nobody judges, and handlers that cannot hear."""

from collections.abc import Iterator

from readproof.catalogue.lint.reading import Slip, in_order
from readproof.catalogue.model import Case, Step
from readproof.catalogue.vocabulary import vocabulary_of

_OUTCOMES = ("expect", "refused", "either", "save")


def flow_slips(case: Case, steps: list[Step]) -> Iterator[Slip]:
    twice = list(in_order(case.steps, rounds=2))
    yield from _unjudged_calls(twice)
    yield from _deaf_handlers(case, twice)
    yield from (slip for step in steps for slip in _ignored_keys(step))


def _unjudged_calls(steps: list[Step]) -> Iterator[Slip]:
    in_flight: dict[str, Step] = {}
    for step in steps:
        if name := step.fields.get("pending"):
            if name in in_flight:
                yield Slip(in_flight[name], f"the call '{name}' is not awaited before its name is used again")
            in_flight[name] = step
        elif step.verb == "await":
            in_flight.pop(step.fields["await"], None)
        elif step.verb == "do" or step.fields.get("control") == "restart":
            # A call that is cut off was only there to be under way at that moment.
            in_flight = {name: call for name, call in in_flight.items() if step.party not in ("", call.party)}
    for name, step in in_flight.items():
        yield Slip(step, f"the call '{name}' is never awaited, so nothing judges it", f"add `await: {name}`")


def _deaf_handlers(case: Case, steps: list[Step]) -> Iterator[Slip]:
    vocabulary = vocabulary_of(case.profile)
    main = [*vocabulary.events, *vocabulary.definitions["raw_event"]["enum"]]
    events: dict[tuple[str, str], str] = {}
    unsubscribed: set[tuple[str, str]] = set()
    ever_connected = {name for name, device in case.devices.items() if device.connected}
    ever_connected |= {step.party for step in steps if step.verb == "do"}
    for step in steps:
        name: str = step.fields[step.verb]
        if step.verb == "subscribe":
            if events.get((step.party, name), name) != name:
                yield Slip(step, f"'{name}' is a handler, and no event")
            handler: str = step.fields.get("name", name)
            events[step.party, handler] = name
            unsubscribed.discard((step.party, handler))
        elif step.verb == "unsubscribe":
            unsubscribed.add((step.party, name))
        elif step.verb in ("event", "no_event"):
            handler = step.fields.get("handler", name)
            heard = events.get((step.party, handler), handler if handler in main else "")
            if not heard:
                yield Slip(step, f"{step.party} has no handler '{handler}'")
            elif heard != name:
                yield Slip(step, f"the handler '{handler}' hears {heard}, and never {name}")
            elif (
                step.verb == "no_event"
                and (step.party, name) in unsubscribed
                and "handler" not in step.fields
            ):
                hint = f"to test the unsubscribing itself, say `handler: {name}`"
                yield Slip(step, f"{step.party} has unsubscribed from {name}, so it can hear none", hint)
            elif step.party not in ever_connected:
                yield Slip(step, f"{step.party} never connects, so it can hear no {name}")


def _ignored_keys(step: Step) -> Iterator[Slip]:
    ignored: tuple[str, ...] = ()
    action, beside = step.fields.get("do"), "deliver_to"
    if action and action != "switch":
        ignored, beside = ("user", "new_device", *(() if action == "connect" else _OUTCOMES)), f"do: {action}"
        ignored += ("pending",) if action in ("disconnect", "drop", "online") else ()
    elif "deliver_to" in step.fields:
        ignored = _OUTCOMES
    for key in ignored:
        if key in step.fields:
            yield Slip(step, f"`{key}` has no effect beside `{beside}`")
