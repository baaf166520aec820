"""Where a run's agents live, and so how they reach the reference."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Venue:
    """By default the agents share the harness's loopback. Plain data, so that workers can be told."""

    docker_run: str = ""
    """With `--docker`: the id that labels this run's containers and networks."""
    ca_file: str = ""
    """With `--by-name`: where to write the certificate that the agents trust."""


LOOPBACK = Venue()
