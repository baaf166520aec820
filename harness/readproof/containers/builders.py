"""Building an image: with BuildKit, as `docker build` does, or else with the engine's classic builder."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from docker.errors import APIError, BuildError

from readproof.agents.protocol import AgentError
from readproof.containers.engine import client

# An attestation holds the time of the build, which would give the same image a new id each time.
_BUILDKIT = {"DOCKER_BUILDKIT": "1", "BUILDX_NO_DEFAULT_ATTESTATIONS": "1"}
_NO_BASE_IMAGE = re.compile(r"failed to (resolve source|load) metadata|pull access denied|https://\S+/v2/")


@dataclass(frozen=True)
class ImageBuild:
    tag: str
    context: Path
    dockerfile: Path
    arguments: Mapping[str, str]


def build_image(agent: str, build: ImageBuild) -> None:
    if has_buildkit():
        _with_buildkit(agent, build)
    else:
        _with_classic_builder(agent, build)


def has_buildkit() -> bool:
    """The Python client cannot drive BuildKit, and from version 23 the `docker` command needs buildx to."""
    return bool(shutil.which("docker")) and not _docker_build("--help").returncode


def _with_buildkit(agent: str, build: ImageBuild) -> None:
    arguments = (f"--build-arg={name}={value}" for name, value in build.arguments.items())
    done = _docker_build(
        "--progress=plain", f"--tag={build.tag}", f"--file={build.dockerfile}", *arguments, str(build.context)
    )
    if done.returncode:
        raise _failure(agent, done.stdout.strip().rpartition("\n")[2], done.stdout)


def _with_classic_builder(agent: str, build: ImageBuild) -> None:
    try:
        client().images.build(
            path=str(build.context),
            dockerfile=str(build.dockerfile),
            tag=build.tag,
            buildargs=dict(build.arguments),
            rm=True,
            forcerm=True,
        )
    except BuildError as error:
        output = "".join(str(line.get("stream", "")) for line in error.build_log)
        raise _failure(agent, error.msg, output, is_classic=True) from None
    except APIError as error:  # The engine refuses a Dockerfile that it cannot parse before it builds.
        raise _failure(agent, str(error.explanation), "", is_classic=True) from None


def _failure(agent: str, cause: str, output: str, is_classic: bool = False) -> AgentError:
    hint = ""
    if _NO_BASE_IMAGE.search(cause):
        hint = "where no registry can be reached, `make stand-ins` builds base images"
    elif is_classic:
        hint = "this was the classic builder; for BuildKit, install the docker command and its buildx plugin"
    return AgentError(agent, f"failed to build its image: {cause}", hint, output)


def _docker_build(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["docker", "build", *arguments],
        env=os.environ | _BUILDKIT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
