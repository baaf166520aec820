"""`readproof agents`."""

from readproof.cli import options
from readproof.cli.output import announce, say, show_error
from readproof.runs.parties.agent_set import discover_agents
from readproof.runs.parties.environment import open_environment


def list_agents(agents: options.Agents = None, docker: options.Docker = False) -> None:
    """Show each agent's SDK and traits, or what it needs to run here. This builds what is missing."""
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


COMMAND = list_agents
