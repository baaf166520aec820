"""`readproof agents`, `check-agent` and `new-agent`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from readproof.cli import options
from readproof.errors import UsageError


def list_agents(agents: options.Agents = None, docker: options.Docker = False) -> None:
    """Show each agent's SDK and traits, or what it needs to run here. This builds what is missing."""
    from readproof.cli.output import announce, say, show_error
    from readproof.runs.agent_set import discover_agents
    from readproof.runs.environment import open_environment

    with open_environment(docker, None, announce) as environment:
        agent_set = discover_agents(agents or (), announce, environment=environment)
    for agent in agent_set.agents:
        manifest, hello = agent_set.specs[agent.name].manifest, agent.hello
        say(agent.description, "bold")
        if manifest and manifest.description:
            say(f"  {manifest.description}")
        say(f"  profiles: {', '.join(hello.profiles)}; traits: {', '.join(sorted(hello.traits))}")
    for error in agent_set.left_out:
        show_error(error, "left out")


def check_agent(
    spec: Annotated[str, Argument(metavar="SPEC")], timeout_scale: options.TimeoutScale = 1.0
) -> None:
    """Try an agent's control protocol, operation by operation, and say what is wrong."""
    from readproof.cli.checking import check

    raise typer.Exit(check(spec, timeout_scale))


def new_agent(
    folder: Annotated[Path, Argument(metavar="DIR")],
    language: Annotated[str, Option(metavar="NAME", help="python, typescript, javascript or go.")],
    upstream: Annotated[
        bool, Option("--upstream", help="Write the adapter for AUN's own SDK, which you then add.")
    ] = False,
    vectors: Annotated[
        bool, Option("--vectors", help="Write an agent for `readproof vectors` alone, with no client.")
    ] = False,
) -> None:
    """Write a working agent, for you to point at your own SDK."""
    from readproof.agents.scaffold import ADAPTERS, write_agent, write_vector_agent
    from readproof.cli.output import say
    from readproof.system import join_command

    if upstream and vectors:
        raise UsageError("--upstream is for AUN, and --vectors for Arkret", "give one of them")
    language = options.chosen("language", [language], list(ADAPTERS))[0]
    adapter = write_vector_agent(language, folder) if vectors else write_agent(language, folder, upstream)
    advice = f"add the SDK that {adapter} imports" if upstream else f"your SDK goes in {adapter}"
    say(f"wrote {folder}; {advice}")
    command = ["vectors", "FIXTURES", "--agent"] if vectors else ["check-agent"]
    say(f"next: {join_command(['readproof', *command, str(folder)])}")


COMMANDS = {"agents": list_agents, "check-agent": check_agent, "new-agent": new_agent}
