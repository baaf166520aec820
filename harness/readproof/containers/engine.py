"""The Docker engine, and the labels by which a run's containers and networks are found and removed."""

import platform
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

import docker
from docker.errors import APIError, DockerException
from filelock import FileLock, Timeout

from readproof.errors import BrokenError
from readproof.files.digests import digest
from readproof.resources import cache_folder

RUN_LABEL = "readproof.run"
_HOME_LABEL = "readproof.home"


@contextmanager
def engine_errors(doing: str) -> Iterator[None]:
    try:
        yield
    except (DockerException, OSError) as error:
        cause = error.explanation if isinstance(error, APIError) else error
        raise BrokenError(
            f"cannot {doing}: {cause}", "check that `docker info` works, and DOCKER_HOST"
        ) from None


@cache
def client() -> docker.DockerClient:
    with engine_errors("reach the Docker engine"):
        return docker.from_env()


def labels(run: str) -> dict[str, str]:
    """One label names the machine with the run's lock, since only that machine can tell if the run died."""
    return {RUN_LABEL: run, _HOME_LABEL: digest([platform.node(), str(cache_folder())])}


@contextmanager
def docker_run() -> Iterator[str]:
    """Gives the run's id. All that is labelled with it is removed afterwards, or by the next run."""
    run = secrets.token_hex(6)
    _remove_dead_runs()
    with _lock(run):
        try:
            yield run
        finally:
            _remove(run)


def _lock(run: str) -> FileLock:
    return FileLock(cache_folder() / "runs" / f"{run}.lock", blocking=False)


def _remove_dead_runs() -> None:
    ours = {"label": f"{_HOME_LABEL}={labels('')[_HOME_LABEL]}"}
    with engine_errors("look for the containers of earlier runs"):
        found = [*client().api.containers(all=True, filters=ours), *client().api.networks(filters=ours)]
    for run in {each["Labels"][RUN_LABEL] for each in found}:
        with suppress(Timeout), _lock(run):
            _remove(run)


def _remove(run: str) -> None:
    api, of_run = client().api, {"label": f"{RUN_LABEL}={run}"}
    with engine_errors("remove the run's containers"):
        for container in api.containers(all=True, filters=of_run):
            with suppress(APIError):  # Another run may be removing it too.
                api.remove_container(container["Id"], force=True)
        for network in api.networks(filters=of_run):
            with suppress(APIError):
                api.remove_network(network["Id"])
