"""`readproof explore`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from readproof.cli import options
from readproof.errors import ExitCode, UsageError
from readproof.values import counted


def explore(
    agents: options.Agents = None,
    profile: Annotated[str, Option(metavar="NAME", help="The protocol.")] = "aun",
    servers: options.Servers = None,
    allow_remote: options.AllowRemote = False,
    server_ca: options.ServerCa = None,
    resolve: options.Resolve = None,
    quiet_ms: options.QuietMs = None,
    seed: Annotated[int | None, Option(min=0, help="Reproduces a search. Default: a random one.")] = None,
    budget: Annotated[int, Option(min=1, metavar="N", help="How many histories to try.")] = 200,
    without: Annotated[
        list[str] | None,
        Option(metavar="FEATURE", help="Leave out a feature, such as groups or restarts; repeatable."),
    ] = None,
    fault: Annotated[
        str, Option(metavar="NAME", help="Explore the python sample with this seeded fault.")
    ] = "",
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the case that is found.")] = Path(
        "reports"
    ),
    write: Annotated[
        Path | None, Option(metavar="FILE", help="Write the histories as a case file, and run none of them.")
    ] = None,
    timeout_scale: options.TimeoutScale = 1.0,
) -> None:
    """Generate histories, check them against the model, and shrink a failure to a case."""
    import secrets
    from contextlib import closing
    from dataclasses import replace

    from readproof.catalogue.requirements import profile_names
    from readproof.cli.output import announce, console, say, show_error
    from readproof.cli.servers import choose_server
    from readproof.faults.library import address_of, graft_named, profile_of
    from readproof.faults.worker import FAULTY_COMMAND, GraftingWorker
    from readproof.files.writing import write_own_file
    from readproof.profiles import random_histories, server_under_test
    from readproof.reports.failures import failure_text
    from readproof.runs.parties.agent_set import discover_agents
    from readproof.runs.parties.servers import open_server
    from readproof.search.case_files import is_generated
    from readproof.search.exploring import MAX_WRITTEN, Histories
    from readproof.search.findings import write_found
    from readproof.system import join_command

    graft = graft_named(fault) if fault else None
    profile = profile_of(graft) if graft else options.chosen("profile", [profile], profile_names())[0]
    drawing = random_histories(profile)
    features = options.chosen("feature", without, drawing.FEATURES)
    choice = choose_server(servers, allow_remote, server_ca, quiet_ms, resolve)
    deployment = choice.deployment if choice else None
    if choice and graft and graft.is_on_server:
        raise UsageError("--server cannot be given a fault", "start it with `readproof serve --fault`")
    if choice and choice.profiles([profile]) and not graft:
        agents = list(choice.agents(agents or ()))
    seed = secrets.randbelow(10**6) if seed is None else seed
    if write:
        if budget > MAX_WRITTEN:
            raise UsageError(
                f"--write takes at most {MAX_WRITTEN} histories",
                "write several files, each with its own --seed",
            )
        text = Histories(profile, seed, features + drawing.unfit_features([], deployment)).text(budget)
        write_own_file("--write", write, text, is_generated)
        say(f"wrote {budget} histories to {write}")
        return
    if graft and agents:
        raise UsageError("--fault brings its own agent", "leave out --agent")
    if graft and not graft.is_on_server:
        agents = [f"{Path(graft.name).name}={join_command([*FAULTY_COMMAND, address_of(graft)])}"]
    agent_set = discover_agents(agents or ["python"] * bool(graft), announce, timeout_scale)
    for error in agent_set.left_out:
        show_error(error, "left out")
    if not (names := agent_set.serving(profile)):
        raise UsageError(f"none of the agents supports the profile {profile}")
    serving = [agent for agent in agent_set.agents if agent.name in names]
    histories = Histories(
        profile, seed, features + drawing.unfit_features([each.hello.traits for each in serving], deployment)
    )
    say(f"exploring with seed {seed}: {', '.join(agent.description for agent in serving)}")

    server = server_under_test(deployment, timeout_scale) if deployment else None
    worker = GraftingWorker({name: spec.launcher for name, spec in agent_set.specs.items()}, server)
    with open_server(deployment, timeout_scale, announce) as info, closing(worker):
        if info:
            say(f"against {info.description}")
        tried, found = histories.explore(
            budget,
            names,
            lambda runs, scale: [worker.run(each, graft, scale * timeout_scale) for each in runs],
        )
    if found is None:
        say(f"no failure in {counted(tried, 'history', 'histories')}", "bold green")
        return
    result = write_found(found, out / f"explored-{seed}.yaml", histories.command(tried))
    console().print(
        failure_text(replace(result, server_flags=choice.flags if choice else ()), agent_set.agents)
    )
    say(f"wrote {result.file}, after {counted(tried, 'history', 'histories')}; {found.rate}")
    raise typer.Exit(ExitCode.FAILED)


COMMAND = explore
