"""`readproof new-agent`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from readproof.agents.scaffold import (
    ADAPTERS,
    ARKRET_ADAPTERS,
    VECTOR_AGENTS,
    write_agent,
    write_vector_agent,
)
from readproof.cli import options
from readproof.cli.output import say
from readproof.errors import UsageError
from readproof.system import join_command


def new_agent(
    folder: Annotated[Path, Argument(metavar="DIR")],
    language: Annotated[
        str,
        Option(
            metavar="NAME",
            help="python, typescript, javascript or go; with --vectors, python, typescript or rust.",
        ),
    ],
    upstream: Annotated[
        bool, Option("--upstream", help="Write the adapter for AUN's own SDK, which you then add.")
    ] = False,
    vectors: Annotated[
        bool, Option("--vectors", help="Write an agent for `readproof vectors` alone, with no client.")
    ] = False,
    profile: Annotated[str, Option(metavar="NAME", help="aun, or arkret in python or typescript.")] = "aun",
) -> None:
    """Write a working agent, for you to point at your own SDK."""
    profile = options.chosen("profile", [profile], ["aun", "arkret"])[0]
    if upstream and (vectors or profile == "arkret"):
        other = "--vectors" if vectors else "--profile arkret"
        raise UsageError(f"--upstream is for AUN, and {other} for Arkret", "give one of them")
    language = options.chosen("language", [language], list(ADAPTERS | VECTOR_AGENTS))[0]
    if not vectors and language not in ADAPTERS:
        raise UsageError(f"the agent in {language} is only for Arkret's vectors", "add --vectors")
    kind, offered = ("vector agent", VECTOR_AGENTS) if vectors else ("Arkret client", ARKRET_ADAPTERS)
    if (vectors or profile == "arkret") and language not in offered:
        raise UsageError(f"there is no {kind} in {language}", f"choose from: {', '.join(offered)}")
    adapter = (
        write_vector_agent(language, folder) if vectors else write_agent(language, folder, upstream, profile)
    )
    advice = f"add the SDK that {adapter} imports" if upstream else f"your SDK goes in {adapter}"
    say(f"wrote {folder}; {advice}")
    command = ["vectors", "--agent"] if vectors else ["check-agent"]
    say(f"next: {join_command(['readproof', *command, str(folder)])}")


COMMAND = new_agent
