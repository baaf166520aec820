"""`readproof faults`."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, cast

import typer
from typer import Argument, Option

from readproof.catalogue.requirements import profile_names
from readproof.cli import options
from readproof.cli.output import announce, say
from readproof.deployments.model import PROFILE
from readproof.errors import ExitCode, UsageError
from readproof.faults.alone import SUBJECTS, Judge, is_subject, try_alone
from readproof.faults.campaign import Campaign
from readproof.faults.library import ALL, Graft, library, profile_of, read_batch, refuse_copies
from readproof.faults.served import try_served
from readproof.faults.trials import (
    ENCRYPTING_AGENT,
    Trial,
    cases_for,
    needs_encryption,
    worker_pool,
    written_cases,
)
from readproof.runs.parties.agent_set import discover_agents
from readproof.values import counted

_NEAR_MISSES = 3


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
        bool, Option("--exhaustive", help="Go on after a fault's first kill; give each variation every run.")
    ] = False,
    served: Annotated[
        bool, Option("--served", help="Try the AUN server's faults in another process, with late events.")
    ] = False,
    alone: Annotated[
        str,
        Option(
            metavar="model|sweep", help="Measure the model with no expectation, or the sweep with no case."
        ),
    ] = "",
    budget: Annotated[
        int, Option(min=1, metavar="N", help="With --alone, the most runs for each fault.")
    ] = 10_000,
    check: Annotated[
        bool, Option("--check", help="Only check that the faults load and can be grafted on; run no case.")
    ] = False,
    verbose: Annotated[bool, Option("--verbose", "-v", help="Say how each fault was caught.")] = False,
    timeout_scale: options.TimeoutScale = 1.0,
) -> None:
    """Show that the cases catch seeded faults, and that they blame no legal variation."""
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
    judge = cast(Judge, "".join(options.chosen("judge", alone.split(), list(SUBJECTS))))
    grafts = [
        graft
        for graft in grafts
        if not alone or (is_subject(judge, graft) and bool(graft.batch) == bool(batches))
    ]
    if not grafts:
        raise UsageError(f"no fault or variation matches '{keyword}'")
    refuse_copies(grafts)
    together = [graft for graft in grafts if graft.name == ALL and not check]
    if not (grafts := together + [graft for graft in grafts if graft not in together][part - 1 :: parts]):
        raise UsageError(f"--shard {shard} is empty", "there are fewer faults than parts")
    if check:
        say(f"all {len(grafts)} load and can be grafted on", "bold green")
        return
    if alone:
        raise typer.Exit(
            _score_alone(grafts, partial(try_alone, judge=judge, most=budget, scale=timeout_scale), count)
        )
    encrypted = {name for name, rows in written_cases().items() if needs_encryption(rows[0])}
    if any(encrypted.intersection(cases_for(graft)) for graft in grafts):
        discover_agents([ENCRYPTING_AGENT], announce)
    if served:
        raise typer.Exit(ExitCode.OK if _score_served(grafts, count, timeout_scale) else ExitCode.FAILED)
    campaign = Campaign(grafts, chosen, is_whole=not (keyword or batches or parts > 1), shard=(part, parts))
    campaign.run(count, timeout_scale, exhaustive, announce)
    _show_campaign(campaign, verbose)
    raise typer.Exit(ExitCode.OK if campaign.is_clean else ExitCode.FAILED)


def _show_campaign(campaign: Campaign, verbose: bool) -> None:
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
        for near_miss in () if killers else campaign.near_misses(fault=fault.name)[:_NEAR_MISSES]:
            say(f"  {near_miss}", "dim")
    for case in campaign.idle_cases:
        say(f"IDLE {case} killed no fault", "red")
        for near_miss in campaign.near_misses(case=case)[:_NEAR_MISSES]:
            say(f"  {near_miss}", "dim")
    for requirement in campaign.unseeded:
        say(f"UNSEEDED {requirement} has no fault", "red")
    for trial in campaign.too_strict:
        say(f"TOO STRICT {trial.graft} breaks only a `should`, but failed {trial.hit}", "red")
    alarms = campaign.hits(campaign.variations)
    for alarm in alarms:
        say(f"FALSE ALARM {alarm.graft}: {alarm.hit}", "red")
    for batch in dict.fromkeys(fault.batch for fault in campaign.faults if fault.batch):
        say(f"{batch.name}: {_by_side([f for f in campaign.faults if f.batch == batch], campaign.survivors)}")
    killed = len(campaign.faults) - len(campaign.survivors)
    idle = f", {len(campaign.idle_cases)} of {len(campaign.cases)} cases idle" if campaign.is_whole else ""
    say(
        f"killed {killed} of {counted(len(campaign.faults), 'fault')}{idle}, "
        f"{counted(len(alarms), 'false alarm')} from {counted(len(campaign.variations), 'legal variation')}",
        "bold green" if campaign.is_clean else "bold red",
    )


def _by_side(faults: Sequence[Graft], survivors: Sequence[Graft]) -> str:
    """Such as `7 of 8 in aun clients, 5 of 5 in aun references`."""
    written = Counter(f"{profile_of(fault)} {fault.kind}" for fault in faults)
    killed = Counter(f"{profile_of(fault)} {fault.kind}" for fault in faults if fault not in survivors)
    return ", ".join(f"{killed[side]} of {written[side]} in {side}" for side in sorted(written))


def _score_alone(grafts: Sequence[Graft], attempt: Callable[[str], Trial], workers: int) -> ExitCode:
    """A survivor is only counted. A false alarm fails the command."""
    campaign = Campaign(grafts, (), is_whole=False)
    with worker_pool(workers, grafts) as pool:
        for graft, trial in zip(grafts, pool.map(attempt, [each.name for each in grafts]), strict=True):
            campaign.trials.append(trial)
            outcome = {"variations": ("", "FALSE ALARM ")}.get(graft.kind, ("SURVIVED", ""))[bool(trial.hit)]
            say(f"{graft.breaks:<15} {graft.name}  {outcome}{trial.case}  {trial.hit}".rstrip())
    alarms = campaign.hits(campaign.variations)
    legal = counted(len(campaign.variations), "legal variation")
    killed = _by_side(campaign.faults, campaign.survivors) or "none"
    say(f"killed {killed}; {counted(len(alarms), 'false alarm')} from {legal}")
    return ExitCode.FAILED if alarms else ExitCode.OK


def _score_served(faults: Sequence[Graft], workers: int, scale: float) -> bool:
    """Returns whether each fault that can be killed on a user's server was."""
    width, trials = max(len(fault.name) for fault in faults), []
    for trial in try_served([fault.name for fault in faults], workers, scale):
        trials.append(trial)
        if trial.killer:
            say(f"{trial.fault:<{width}} {trial.killer}{' (with hooks)' * trial.needs_hooks}")
        elif trial.in_process:
            say(f"{trial.fault:<{width}} SURVIVED", "red")
        else:
            say(f"{trial.fault:<{width}} only a case for the reference kills it", "dim")
    killed, possible = (
        [each for each in trials if each.killer],
        [each for each in trials if each.in_process],
    )
    say(
        f"killed {len(killed)} of {counted(len(possible), 'fault')} and blamed the server, "
        f"{sum(not each.needs_hooks for each in killed)} of them with no hook; "
        f"{len(trials) - len(possible)} more show only in the reference",
        "bold green" if killed == possible else "bold red",
    )
    return killed == possible


COMMAND = faults
