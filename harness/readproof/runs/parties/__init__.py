"""The agents and the server of a run: found, started and described."""
