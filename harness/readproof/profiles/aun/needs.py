"""What a case needs of a user's server, which follows from its steps."""

from readproof.catalogue.model import WIRE, Case, Step
from readproof.catalogue.vocabulary import vocabulary_of
from readproof.deployments.model import Deployment
from readproof.deployments.reading import LINK_CONTROLS, RESET

_OPPOSITES = {"cut_link": "heal_link", "fail_writes": "recover_writes", "hold_writes": "release_writes"}
_WITHOUT_AFTERMATH = (
    *_OPPOSITES.values(),
    *("restart", "purge", "next_seq", "expire_tokens", "publish", "cursors", "logs", "counters", RESET),
)
"""These change nothing, or only what belongs to the case."""
UNDOING_ORDER = (*_OPPOSITES.values(), RESET)
NEEDS_FRESH_SERVER = ("counters",)


def undoing_hook(control: str) -> str:
    """The hook that ends a control's effect on later cases, or an empty string if it has none."""
    return "" if control in _WITHOUT_AFTERMATH else _OPPOSITES.get(control, RESET)


def controls_of(case: Case) -> set[str]:
    steps = case.all_steps()
    named = {step.fields["control"] for step in steps if step.verb == "control"}
    return named | {"next_order" for step in steps if step.verb == "send" and "order" in step.fields}


def hooks_of(case: Case) -> set[str]:
    controls = controls_of(case)
    undoing = set(filter(None, map(undoing_hook, controls)))
    return controls | undoing | {RESET for name in NEEDS_FRESH_SERVER if name in controls}


def domain_labels(case: Case) -> set[str]:
    return {"one", *(options.get("domain", "one") for options in case.users.values())}


def _sends_stand_in_envelope(case: Case, step: Step) -> bool:
    return (
        step.verb == "send" and bool(step.fields.get("encrypt")) and case.devices[step.party].follows == WIRE
    )


def why_reference_only(case: Case) -> str:
    """Why no other server can run the case, or an empty string if one can."""
    parties = vocabulary_of(case.profile).parties
    if controls_of(case) & set(LINK_CONTROLS) or any(step.party in parties for step in case.all_steps()):
        return "only the reference has this federation link"
    if any(_sends_stand_in_envelope(case, step) for step in case.all_steps()):
        return "only the reference accepts the raw client's stand-in for ciphertext"
    return ""


def unmet_need(case: Case, deployment: Deployment) -> str:
    """Why the case cannot run against the server, or an empty string if it can."""
    if reason := why_reference_only(case):
        return reason
    if len(domain_labels(case)) > len(deployment.gateways):
        return f"server {deployment.name} has no second domain"
    if missing := sorted(hooks_of(case) - set(deployment.hooks)):
        return f"server {deployment.name} has no hook for: {', '.join(missing)}"
    return ""
