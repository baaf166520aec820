"""What a run knows of a user's server. It is plain data, so that workers can be told."""

from dataclasses import dataclass, field

PROFILE = "aun"
"""The one profile whose cases can run against a user's server."""
QUIET_MS = 250

Command = tuple[str, ...]


@dataclass(frozen=True)
class Gateway:
    domain: str
    url: str


@dataclass(frozen=True, kw_only=True)
class Deployment:
    name: str
    """The manifest's, or else that of the first domain."""
    gateways: tuple[Gateway, ...]
    """The domains that cases call `one` and `two`, in that order."""
    addresses: dict[str, str] = field(default_factory=dict)
    """By domain, the IP address that stands for its gateway's host name."""
    ca_file: str = ""
    quiet_ms: int = QUIET_MS
    folder: str = "."
    """Where its commands run."""
    version: Command = ()
    start: Command = ()
    stop: Command = ()
    hooks: dict[str, Command] = field(default_factory=dict)
    known_failures: str = ""

    @property
    def commands(self) -> list[Command]:
        hooks = [command for _, command in sorted(self.hooks.items())]
        return [command for command in (self.version, self.start, self.stop, *hooks) if command]
