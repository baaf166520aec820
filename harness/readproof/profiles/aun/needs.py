"""What a case needs of a user's server, which follows from its steps."""

from readproof.catalogue.model import WIRE, Case, Step
from readproof.catalogue.vocabulary import vocabulary_of
from readproof.deployments.model import Deployment
from readproof.deployments.reading import LINK_CONTROLS, RESET
from readproof.engine.server import Isolation
from readproof.values import text_at

_OPPOSITES = {"cut_link": "heal_link", "fail_writes": "recover_writes", "hold_writes": "release_writes"}
_WITHOUT_AFTERMATH = (
    *_OPPOSITES.values(),
    *("restart", "purge", "next_seq", "expire_tokens", "publish", "cursors", "logs", "counters", RESET),
)
"""These change nothing, or only what belongs to the case."""
NEEDS_FRESH_SERVER = ("counters",)


def undoing_hook(control: str) -> str:
    """The hook that ends a control's effect on later cases, or an empty string if it has none."""
    return "" if control in _WITHOUT_AFTERMATH else _OPPOSITES.get(control, RESET)


def controls_by_domain(case: Case) -> set[tuple[str, str]]:
    """Each control that the case uses, with the label of the domain that it names."""
    used = set()
    for step in case.all_steps():
        if step.verb == "control":
            params = step.fields.get("params")
            used.add((step.fields["control"], text_at(params, "domain") or "one"))
        elif step.verb == "send" and "order" in step.fields:
            used.add(("next_order", "one"))
        elif step.verb == "workload" and "through" in step.fields:
            used.add((step.fields["through"], "one"))
    return used


def controls_of(case: Case) -> set[str]:
    return {control for control, _ in controls_by_domain(case)}


def hooks_of(case: Case) -> set[str]:
    controls = controls_of(case)
    undoing = set(filter(None, map(undoing_hook, controls)))
    return controls | undoing | {RESET for name in NEEDS_FRESH_SERVER if name in controls}


def isolation_of(case: Case) -> Isolation:
    hooks = hooks_of(case)
    if RESET in hooks:
        return Isolation.WIPING
    if hooks & {"restart", "cut_link"}:
        return Isolation.CUTTING
    if hooks & _OPPOSITES.keys():
        return Isolation.LASTING
    is_measured = any(step.verb == "workload" for step in case.all_steps())
    return Isolation.ALONE if hooks or is_measured else Isolation.SHARED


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
