"""`readproof coverage`."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated

import typer

from readproof.catalogue.coverage import Coverage, coverage_of
from readproof.catalogue.loading import load_cases
from readproof.catalogue.requirements import profile_names
from readproof.cli import options
from readproof.cli.output import say
from readproof.deployments.model import PROFILE


def coverage(
    paths: options.Paths = None,
    profiles: options.Profiles = None,
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help="List the covered requirements too.")
    ] = False,
) -> None:
    """Show which requirements are covered, waived and missing."""
    profiles = options.chosen("profile", profiles, profile_names())
    cases = load_cases(paths or ())
    for profile in profiles or sorted({case.profile for case in cases}):
        coverages = coverage_of(profile, cases)
        counts = Counter(each.state for each in coverages)
        totals = ", ".join(f"{counts[state]} {state}" for state in ("covered", "waived", "missing"))
        say(f"{profile}: {len(coverages)} requirements: {totals}", "bold")
        _show_sides(profile, coverages)
        for each in coverages:
            requirement = each.requirement
            if each.state == "missing":
                say(f"  missing   {requirement.id}  {each.gap}", "red")
            elif each.state == "waived":
                say(f"  waived    {requirement.id}  {requirement.waived}", "yellow")
            elif requirement.modelled:
                say(f"  modelled  {requirement.id}  {requirement.modelled}")
            elif verbose:
                names = ", ".join(dict.fromkeys(case.base_id for case in each.cases))
                say(f"  covered   {requirement.id}  {names}")


def _show_sides(profile: str, coverages: Sequence[Coverage]) -> None:
    """Show how much a user's SDK and a user's server can be checked for."""
    sdk, server = ([each for each in coverages if each.binds(side)] for side in ("sdk", "server"))
    say(f"  SDKs: {sum(each.state == 'covered' for each in sdk)} of the {len(sdk)} that bind them")
    covered = [each for each in server if each.state == "covered"]
    if profile != PROFILE:
        say(f"  servers: none of the {len(server)} that bind them; {len(covered)} on the reference")
        return
    from readproof.profiles.aun.needs import hooks_of, why_reference_only

    portable = [[case for case in each.cases if not why_reference_only(case)] for each in covered]
    with_urls = sum(any(not hooks_of(case) for case in cases) for cases in portable)
    with_hooks = sum(map(bool, portable))
    say(
        f"  servers: {with_hooks} of the {len(server)} that bind them, {with_urls} of those with no hook; "
        f"{len(covered) - with_hooks} more on the reference"
    )


COMMAND = coverage
