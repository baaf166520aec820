"""`readproof explore`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from readproof.cli import options
from readproof.errors import ExitCode, UsageError
from readproof.values import counted

_FEATURES = (
    "large-integers",
    "orders",
    "federation",
    "groups",
    "switches",
    "reconnects",
    "expiry",
    "restarts",
    "unread",
)


def explore(
    agents: options.Agents = None,
    servers: options.Servers = None,
    allow_remote: options.AllowRemote = False,
    server_ca: options.ServerCa = None,
    quiet_ms: options.QuietMs = None,
    seed: Annotated[int | None, Option(min=0, help="Reproduces a search. Default: a random one.")] = None,
    budget: Annotated[int, Option(min=1, metavar="N", help="How many histories to try.")] = 200,
    without: Annotated[
        list[str] | None, Option(metavar="FEATURE", help=f"Leave out {', '.join(_FEATURES)}; repeatable.")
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
    """Generate AUN histories, check them against a model, and shrink a failure to a case."""
    import secrets
    import tempfile
    from contextlib import closing
    from dataclasses import replace

    from readproof.cli.output import announce, console, say, show_error
    from readproof.cli.servers import choose_server
    from readproof.explore.case_file import budget_text
    from readproof.explore.search import Search
    from readproof.faults.library import address_of, graft_named
    from readproof.faults.worker import FAULTY_COMMAND, GraftingWorker
    from readproof.files.writing import replace_file, writing
    from readproof.profiles import server_under_test
    from readproof.reports.failures import failure_text
    from readproof.resources import shown_path
    from readproof.runs.agent_set import discover_agents
    from readproof.runs.servers import open_server
    from readproof.system import join_command

    features, graft = options.chosen("feature", without, _FEATURES), graft_named(fault) if fault else None
    choice = choose_server(servers, allow_remote, server_ca, quiet_ms)
    deployment = choice.deployment if choice else None
    if choice and graft and graft.kind == "references":
        raise UsageError("--server cannot be given a fault", "start it with `readproof serve --fault`")
    if choice and not graft:
        agents = list(choice.agents(agents or ()))
    if deployment:
        features += ["federation"] * (len(deployment.gateways) < 2)
        features += ["orders"] * (not {"next_order", "reset"} <= set(deployment.hooks))
    seed = secrets.randbelow(10**6) if seed is None else seed
    if write:
        with writing(write.parent):
            write.parent.mkdir(parents=True, exist_ok=True)
        replace_file(write, budget_text(seed, budget, features))
        say(f"wrote {budget} histories to {shown_path(write)}")
        return
    if graft and agents:
        raise UsageError("--fault brings its own agent", "leave out --agent")
    if graft and graft.kind != "references":
        agents = [f"{Path(graft.name).name}={join_command([*FAULTY_COMMAND, address_of(graft)])}"]
    agent_set = discover_agents(agents or ["python"] * bool(graft), announce, timeout_scale)
    for error in agent_set.left_out:
        show_error(error, "left out")
    if not agent_set.serving("aun"):
        raise UsageError("none of the agents supports the profile aun")
    if any("auto_reconnect" not in agent.hello.traits for agent in agent_set.agents):
        features += ["reconnects"]
    say(f"exploring with seed {seed}: {', '.join(agent.description for agent in agent_set.agents)}")

    server = server_under_test(deployment, timeout_scale) if deployment else None
    worker = GraftingWorker({name: spec.launcher for name, spec in agent_set.specs.items()}, server)
    with (
        open_server(deployment, timeout_scale, announce) as info,
        closing(worker),
        tempfile.TemporaryDirectory() as folder,
    ):
        if info:
            say(f"against {info.description}")
        search = Search(
            lambda instance, scale: worker.run(instance, graft, scale * timeout_scale),
            agent_set.serving("aun"),
            features,
            seed,
            Path(folder) / "attempt.yaml",
        )
        found = search.run(budget)
    if found is None:
        say(f"no failure in {counted(len(search.results), 'history', 'histories')}", "bold green")
        return
    path = out / f"explored-{seed}.yaml"
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
    replace_file(path, found[0])
    console().print(
        failure_text(
            replace(found[1], file=shown_path(path), server_flags=choice.flags if choice else ()),
            agent_set.agents,
        )
    )
    say(f"wrote {shown_path(path)}, after {counted(len(search.results), 'history', 'histories')}")
    raise typer.Exit(ExitCode.FAILED)


COMMANDS = {"explore": explore}
