"""`readproof faults`."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from readproof.cli import options
from readproof.errors import ExitCode, UsageError

if TYPE_CHECKING:
    from readproof.faults.campaign import Campaign


def faults(
    profiles: options.Profiles = None,
    keyword: Annotated[
        str, Option("-k", metavar="TEXT", help="Only those with this in their name or requirement.")
    ] = "",
    workers: Annotated[int, Option("-n", min=1, max=64, metavar="N", help="Run on N workers.")] = 2,
    exhaustive: Annotated[
        bool, Option("--exhaustive", help="Go on trying a fault after its first kill.")
    ] = False,
    verbose: Annotated[bool, Option("--verbose", "-v", help="Say how each fault was caught.")] = False,
    timeout_scale: options.TimeoutScale = 1.0,
) -> None:
    """Show that the cases catch seeded faults, and that they blame no legal variation."""
    from readproof.catalogue.requirements import profile_names, requirements_of
    from readproof.cli.output import announce
    from readproof.faults.campaign import Campaign
    from readproof.faults.library import library
    from readproof.faults.trials import ENCRYPTING_AGENT, can_tell, needs_encryption, written_cases
    from readproof.runs.agent_set import discover_agents

    chosen = options.chosen("profile", profiles, profile_names()) or profile_names()
    subjects = {name for profile in chosen for name in (profile, *requirements_of(profile))}
    grafts = [
        graft
        for graft in library().values()
        if graft.breaks in subjects and keyword.lower() in f"{graft.name} {graft.breaks} {graft.kind}".lower()
    ]
    if not grafts:
        raise UsageError(f"no fault or variation matches '{keyword}'")
    encrypted = [rows[0] for rows in written_cases().values() if needs_encryption(rows[0])]
    if any(can_tell(graft, case) for graft in grafts for case in encrypted):
        discover_agents([ENCRYPTING_AGENT], announce)
    campaign = Campaign(grafts, chosen, is_whole=not keyword)
    campaign.run(workers, timeout_scale, exhaustive, announce)
    _show(campaign, verbose)
    raise typer.Exit(ExitCode.OK if campaign.is_clean else ExitCode.FAILED)


def _show(campaign: "Campaign", verbose: bool) -> None:
    from readproof.cli.output import say

    width = max(len(graft.name) for graft in campaign.grafts)
    for fault in sorted(campaign.faults, key=lambda fault: fault.breaks):
        killers = ", ".join(sorted(trial.case for trial in campaign.hits([fault])))
        side = fault.kind.removesuffix("s")
        say(
            f"{fault.breaks:<15} {side:<9} {fault.name:<{width}} {killers or 'SURVIVED'}",
            "" if killers else "red",
        )
        for trial in campaign.hits([fault]) if verbose else ():
            say(f"  {trial.hit}", "dim")
    for case in campaign.idle_cases:
        say(f"IDLE {case} killed no fault", "red")
    for requirement in campaign.unseeded:
        say(f"UNSEEDED {requirement} has no fault", "red")
    alarms = campaign.hits(campaign.variations)
    for alarm in alarms:
        say(f"FALSE ALARM {alarm.graft}: {alarm.hit}", "red")
    killed = len(campaign.faults) - len(campaign.survivors)
    idle = f", {len(campaign.idle_cases)} of {len(campaign.cases)} cases idle" if campaign.is_whole else ""
    say(
        f"killed {killed} of {len(campaign.faults)} faults{idle}, "
        f"{len(alarms)} false alarms from {len(campaign.variations)} legal variations",
        "bold green" if campaign.is_clean else "bold red",
    )


COMMANDS = {"faults": faults}
