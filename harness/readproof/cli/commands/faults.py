"""`readproof faults`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from readproof.cli import options
from readproof.errors import ExitCode, UsageError


def faults(
    batches: Annotated[
        list[Path] | None,
        Argument(
            metavar="[BATCH]...", help="Folders of blind faults to score, in place of the built-in faults."
        ),
    ] = None,
    profiles: options.Profiles = None,
    keyword: Annotated[
        str, Option("-k", metavar="TEXT", help="Only those with this in their name or requirement.")
    ] = "",
    workers: options.Workers = "2",
    shard: Annotated[str, Option(metavar="I/N", help="Try only the I-th of N even parts.")] = "",
    exhaustive: Annotated[
        bool, Option("--exhaustive", help="Go on trying a fault after its first kill.")
    ] = False,
    served: Annotated[
        bool, Option("--served", help="Try the AUN server's faults in another process, with late events.")
    ] = False,
    check: Annotated[
        bool, Option("--check", help="Only check that the faults load and can be grafted on; run no case.")
    ] = False,
    verbose: Annotated[bool, Option("--verbose", "-v", help="Say how each fault was caught.")] = False,
    timeout_scale: options.TimeoutScale = 1.0,
) -> None:
    """Show that the cases catch seeded faults, and that they blame no legal variation."""
    from readproof.catalogue.requirements import profile_names
    from readproof.cli.output import announce, say
    from readproof.cli.scoring import score_served, show_campaign
    from readproof.deployments.model import PROFILE
    from readproof.faults.campaign import Campaign
    from readproof.faults.library import library, profile_of, read_batch, refuse_copies
    from readproof.faults.trials import ENCRYPTING_AGENT, cases_for, needs_encryption, written_cases
    from readproof.runs.agent_set import discover_agents

    count, (part, parts) = options.worker_count(workers), options.shard_of(shard or "1/1")
    chosen = options.chosen("profile", profiles, profile_names()) or profile_names()
    chosen = [name for name in chosen if name == PROFILE or not served]
    if served and batches:
        raise UsageError("--served takes no batch", "it tries the built-in faults")
    built_in = list(library().values())
    given = {fault.name: fault for folder in batches or () for fault in read_batch(folder)}
    grafts = [
        graft
        for graft in given.values() or built_in
        if profile_of(graft) in chosen
        and keyword.lower() in f"{graft.name} {graft.breaks} {graft.kind}".lower()
    ]
    grafts = [graft for graft in grafts if graft.kind == "references" or not served]
    if not grafts:
        raise UsageError(f"no fault or variation matches '{keyword}'")
    refuse_copies(grafts)
    if not (grafts := grafts[part - 1 :: parts]):
        raise UsageError(f"--shard {shard} is empty", "there are fewer faults than parts")
    if check:
        say(f"all {len(grafts)} load and can be grafted on", "bold green")
        return
    encrypted = {name for name, rows in written_cases().items() if needs_encryption(rows[0])}
    if any(encrypted.intersection(cases_for(graft)) for graft in grafts):
        discover_agents([ENCRYPTING_AGENT], announce)
    if served:
        raise typer.Exit(ExitCode.OK if score_served(grafts, count, timeout_scale) else ExitCode.FAILED)
    campaign = Campaign(grafts, chosen, is_whole=not (keyword or batches or parts > 1))
    campaign.run(count, timeout_scale, exhaustive, announce)
    show_campaign(campaign, verbose)
    raise typer.Exit(ExitCode.OK if campaign.is_clean else ExitCode.FAILED)


COMMANDS = {"faults": faults}
