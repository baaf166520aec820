"""Where a run's agents run, and so how they reach the reference."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from readproof.agents.channel import Launcher
from readproof.agents.specs import AgentSpec
from readproof.engine.hosting import Hosting
from readproof.errors import UsageError
from readproof.files.writing import write_ca_file


@dataclass(frozen=True)
class AgentEnvironment:
    """By default the agents share the harness's loopback. It is plain data, so that workers can read it."""

    docker_run: str = ""
    """With `--docker`: the id that labels this run's containers and networks."""
    by_name: bool = False
    """The agents are on the harness's network, where the servers' names lead to its port 443."""
    is_built: bool = False
    """Another process of this run has built the agents already."""

    def prepare(self, spec: AgentSpec, announce: Callable[[str], None]) -> tuple[Launcher, str]:
        """Build the agent. Returns a launcher that is good for `hello`, and the id of its image if any."""
        if not self.docker_run:
            if not self.is_built:
                spec.prepare(announce)
            return spec.launcher, ""
        from readproof.containers.images import agent_image
        from readproof.containers.launcher import ContainerLauncher

        if spec.manifest is None:
            raise UsageError(
                f"--docker cannot run {spec.text}", "give a built-in name or a folder with agent.yaml"
            )
        image = agent_image(spec.manifest, announce)
        return ContainerLauncher(image, self.docker_run), image

    def for_worker(
        self, specs: Mapping[str, AgentSpec], images: Mapping[str, str]
    ) -> tuple[Mapping[str, Launcher], Hosting]:
        if self.docker_run:
            from readproof.containers.network import ContainerNetwork

            network = ContainerNetwork(self.docker_run)
            return {name: network.launcher(image) for name, image in images.items()}, Hosting(ingress=network)
        launchers = {name: spec.launcher for name, spec in specs.items()}
        if self.by_name:
            from readproof.containers.ingress import TlsIngress

            return launchers, Hosting(ingress=TlsIngress("0.0.0.0", 443))
        return launchers, Hosting()


LOOPBACK = AgentEnvironment()


@contextmanager
def open_environment(
    docker: bool, ca_file: Path | None, announce: Callable[[str], None]
) -> Iterator[AgentEnvironment]:
    if docker:
        from readproof.containers.engine import docker_run
        from readproof.containers.images import relay_image

        with docker_run() as run:
            relay_image(announce)
            yield AgentEnvironment(docker_run=run)
        return
    if ca_file:
        from readproof.containers.ingress import authority

        write_ca_file("--by-name", ca_file, authority().root_pem)
    yield AgentEnvironment(by_name=ca_file is not None)
