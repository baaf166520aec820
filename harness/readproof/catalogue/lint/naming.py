"""Methods and events that do not exist. Nothing of such a name ever comes, so its absence shows nothing."""

from collections.abc import Iterator

from readproof.catalogue.lint.reading import Slip, selector_of
from readproof.catalogue.lint.spelling import misspelt
from readproof.catalogue.model import WIRE, Case, Step
from readproof.catalogue.names import Names, is_listed, names_of
from readproof.catalogue.vocabulary import vocabulary_of
from readproof.errors import suggest

_WIRE_PREFIX = "event/"


def naming_slips(case: Case, steps: list[Step]) -> Iterator[Slip]:
    names = names_of(case.profile)
    injected = {step.fields["inject"] for step in steps if step.verb == "inject"}
    injected |= {step.fields["params"]["event"] for step in steps if step.fields.get("control") == "publish"}
    called = {step.fields["call"] for step in steps if step.verb == "call"}
    called |= {step.fields["params"]["method"] for step in steps if step.fields.get("control") == "forge"}
    for step in steps:
        if step.role == "frames":
            kind, name = selector_of(step)
            yield from _frame_slips(
                case, names, step, kind, name, name in (injected if kind == "event" else called)
            )
        elif step.role == "method":
            on_wire, outcome = _is_on_the_wire(case, step), step.fields.get("refused")
            proves_nothing = on_wire and (outcome in (True, {}) or "either" in step.fields)
            known = names.methods if on_wire else [*names.calls, *names.methods]
            yield from _unknown(step, "method", step.fields[step.verb], known, proves_nothing)
        elif step.role == "event" and not step.only_looks:
            known = [*names.events, *vocabulary_of(case.profile).events]
            yield from _unknown(step, "event", step.fields[step.verb], known, is_strict=False)
        elif step.verb == "no_event" and _is_on_the_wire(case, step):
            name = step.fields["no_event"]
            if name not in injected and not is_listed(name, names.events):
                yield Slip(step, f"only an SDK makes {name}, and {step.party} has none")


def _is_on_the_wire(case: Case, step: Step) -> bool:
    """Whether no SDK stands between the step and the server."""
    return step.verb == "raw" or case.devices[step.party].follows == WIRE


def _frame_slips(
    case: Case, names: Names, step: Step, kind: str, name: str, is_caused: bool
) -> Iterator[Slip]:
    is_strict = step.verb != "frame" and not is_caused
    if (step.verb, kind) == ("duplicate", "response") and names.answers_once:
        yield Slip(
            step, f"a response of {case.profile} cannot come twice", "duplicate the request, or an event"
        )
    if step.party in names.party_methods:
        if not any(options.get("domain", "one") != "one" for options in case.users.values()):
            yield Slip(step, f"there is no {step.party}, since all users live in one domain")
        if kind == "event":
            yield Slip(step, f"the {step.party} carries only requests and responses")
        yield from _unknown(step, f"{step.party} method", name, names.party_methods[step.party], is_strict)
        return
    own, other = (names.events, names.methods) if kind == "event" else (names.methods, names.events)
    if is_listed(name, other) and not is_listed(name, own) and not is_caused:
        what, key = ("a method", "`request` or `response`") if kind == "event" else ("an event", "`event`")
        yield Slip(step, f"{name} is {what}", f"select it with {key}")
    if name in names.calls and name not in names.methods:
        yield Slip(step, f"{name} is a call of the client, and no frame", suggest(name, own))
    yield from _unknown(step, "event" if kind == "event" else "method", name, own, is_strict)


def _unknown(step: Step, what: str, name: str, known: list[str], is_strict: bool) -> Iterator[Slip]:
    """Refuse a name that is plainly a typo, or with `is_strict` any that the profile does not know."""
    if "$" in name or is_listed(name, known):
        return
    if name.startswith(_WIRE_PREFIX):
        yield Slip(step, f"unknown {what} '{name}'", f"leave out '{_WIRE_PREFIX}'")
    elif meant := misspelt(name, frozenset(known)):
        yield Slip(step, f"unknown {what} '{name}'", f"did you mean '{meant}'?")
    elif is_strict:
        yield Slip(step, f"unknown {what} '{name}'", suggest(name, known))
