"""`readproof faults`: trying the faults, and showing which case killed each."""

import multiprocessing
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from readproof.cli.output import say
from readproof.faults.campaign import Campaign
from readproof.faults.library import Graft, profile_of
from readproof.values import counted

_NEAR_MISSES = 3


def show_campaign(campaign: Campaign, verbose: bool) -> None:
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
        for near_miss in () if killers else campaign.near_misses(fault)[:_NEAR_MISSES]:
            say(f"  {near_miss}", "dim")
    for case in campaign.idle_cases:
        say(f"IDLE {case} killed no fault", "red")
    for requirement in campaign.unseeded:
        say(f"UNSEEDED {requirement} has no fault", "red")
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


def score_served(faults: Sequence[Graft], workers: int, scale: float) -> bool:
    """Returns whether each fault that can be killed on a user's server was."""
    from readproof.faults.served import try_served

    width, trials = max(len(fault.name) for fault in faults), []
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        for trial in pool.map(partial(try_served, scale=scale), [fault.name for fault in faults]):
            trials.append(trial)
            if trial.killer:
                say(f"{trial.fault:<{width}} {trial.killer}{' (with hooks)' * trial.needs_hooks}")
            elif trial.can_be_killed:
                say(f"{trial.fault:<{width}} SURVIVED", "red")
            else:
                say(f"{trial.fault:<{width}} only a case for the reference kills it", "dim")
    killed, possible = (
        [each for each in trials if each.killer],
        [each for each in trials if each.can_be_killed],
    )
    say(
        f"killed {len(killed)} of {counted(len(possible), 'fault')} and blamed the server, "
        f"{sum(not each.needs_hooks for each in killed)} of them with no hook; "
        f"{len(trials) - len(possible)} more show only in the reference",
        "bold green" if killed == possible else "bold red",
    )
    return killed == possible
