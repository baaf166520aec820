"""`readproof agents`."""

from readproof.cli import options


def list_agents(agents: options.Agents = None) -> None:
    """Show each agent's SDK and traits, or what it needs to run here."""
    from readproof.cli.output import announce, say
    from readproof.runs.roster import muster

    roster = muster(agents or (), announce)
    for agent in roster.agents:
        manifest, hello = roster.specs[agent.name].manifest, agent.hello
        say(agent.description, "bold")
        if manifest and manifest.description:
            say(f"  {manifest.description}")
        say(f"  profiles: {', '.join(hello.profiles)}; traits: {', '.join(sorted(hello.traits))}")
    for error in roster.left_out:
        say(f"{error.agent} (cannot run here)", "bold red")
        for line in filter(None, [error.cause, error.hint]):
            say(f"  {line}")


COMMANDS = {"agents": list_agents}
