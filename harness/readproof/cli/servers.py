"""The options that name a user's server, which `run` and `explore` share."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from readproof.agents.specs import PARTNER, parse_specs
from readproof.catalogue.model import WIRE
from readproof.deployments.model import PROFILE, Deployment
from readproof.errors import UsageError
from readproof.redaction import redact


@dataclass(frozen=True)
class ServerChoice:
    deployment: Deployment
    flags: tuple[str, ...]
    """What names it again, in a `rerun` line."""

    def agents(self, given: Sequence[str]) -> Sequence[str]:
        """The python sample plays the devices by default."""
        chosen, name = given or [PARTNER], self.deployment.name
        taken = (WIRE, PARTNER, *(spec.name for spec in parse_specs(chosen)))
        if name.casefold() in map(str.casefold, taken):
            raise UsageError(f"the server and an agent are both named {name}", "rename one of them")
        return chosen

    def profiles(self, given: Sequence[str]) -> list[str]:
        for other in sorted(set(given) - {PROFILE}):
            raise UsageError(f"--server tests {PROFILE} servers only", f"leave out --profile {other}")
        return [PROFILE]


def choose_server(
    texts: Sequence[str] | None,
    allow_remote: bool,
    ca_file: Path | None,
    quiet_ms: int | None,
    resolve: Sequence[str] | None,
) -> ServerChoice | None:
    flags = [
        *(word for text in texts or () for word in ("--server", redact(text))),
        *(["--allow-remote"] if allow_remote else ()),
        *(["--server-ca", str(ca_file)] if ca_file else ()),
        *(word for text in resolve or () for word in ("--resolve", text)),
        *(["--quiet-ms", str(quiet_ms)] if quiet_ms else ()),
    ]
    if not texts:
        if flags:
            raise UsageError(f"{flags[0]} needs --server")
        return None
    from readproof.deployments.reading import read_deployment

    return ServerChoice(read_deployment(texts, allow_remote, ca_file, quiet_ms, resolve or ()), tuple(flags))
