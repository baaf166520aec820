"""`readproof faults`."""

from typing import Annotated

import typer
from typer import Option

from readproof.cli import options
from readproof.errors import ExitCode, UsageError


def faults(
    profiles: options.Profiles = None,
    keyword: Annotated[
        str, Option("-k", metavar="TEXT", help="Only those with this in their name or requirement.")
    ] = "",
    workers: Annotated[int, Option("-n", min=1, max=64, metavar="N", help="Run on N workers.")] = 2,
    exhaustive: Annotated[
        bool, Option("--exhaustive", help="Go on trying a fault after its first kill.")
    ] = False,
    served: Annotated[
        bool, Option("--served", help="Try the AUN server's faults in another process, with late events.")
    ] = False,
    verbose: Annotated[bool, Option("--verbose", "-v", help="Say how each fault was caught.")] = False,
    timeout_scale: options.TimeoutScale = 1.0,
) -> None:
    """Show that the cases catch seeded faults, and that they blame no legal variation."""
    from readproof.catalogue.requirements import profile_names, requirements_of
    from readproof.cli.output import announce
    from readproof.cli.scoring import score_served, show_campaign
    from readproof.deployments.model import PROFILE
    from readproof.faults.campaign import Campaign
    from readproof.faults.library import library
    from readproof.faults.trials import ENCRYPTING_AGENT, can_tell, needs_encryption, written_cases
    from readproof.runs.agent_set import discover_agents

    chosen = options.chosen("profile", profiles, profile_names()) or profile_names()
    chosen = [name for name in chosen if name == PROFILE or not served]
    subjects = {name for profile in chosen for name in (profile, *requirements_of(profile))}
    grafts = [
        graft
        for graft in library().values()
        if graft.breaks in subjects and keyword.lower() in f"{graft.name} {graft.breaks} {graft.kind}".lower()
    ]
    grafts = [graft for graft in grafts if graft.kind == "references" or not served]
    if not grafts:
        raise UsageError(f"no fault or variation matches '{keyword}'")
    encrypted = [rows[0] for rows in written_cases().values() if needs_encryption(rows[0])]
    if any(can_tell(graft, case) for graft in grafts for case in encrypted):
        discover_agents([ENCRYPTING_AGENT], announce)
    if served:
        raise typer.Exit(ExitCode.OK if score_served(grafts, workers, timeout_scale) else ExitCode.FAILED)
    campaign = Campaign(grafts, chosen, is_whole=not keyword)
    campaign.run(workers, timeout_scale, exhaustive, announce)
    show_campaign(campaign, verbose)
    raise typer.Exit(ExitCode.OK if campaign.is_clean else ExitCode.FAILED)


COMMANDS = {"faults": faults}
