"""Finding or building an agent's image."""

import os
from collections.abc import Callable
from pathlib import Path

from docker.errors import ImageNotFound
from filelock import FileLock

from readproof.agents.manifest import Manifest
from readproof.agents.protocol import AgentError
from readproof.containers.builders import ImageBuild, build_image
from readproof.containers.engine import client, engine_errors
from readproof.files.digests import digest, file_digests
from readproof.resources import cache_folder

_BASES = ("python", "node", "go", "debian")
_VERSION_ARGUMENT = "SDK_VERSION"
_RELAY = Path(__file__).parent / "relay"


def agent_image(manifest: Manifest, announce: Callable[[str], None]) -> str:
    """The image's id."""
    if manifest.image:
        with engine_errors(f"get the image {manifest.image}"):
            return _find(manifest.image) or str(client().images.pull(manifest.image).id)
    dockerfile = manifest.folder / "Dockerfile"
    if not dockerfile.is_file():
        raise AgentError(
            manifest.name, "has no Dockerfile", "add one beside agent.yaml, or name an `image` there"
        )
    if "@" in manifest.name and _VERSION_ARGUMENT.encode() not in dockerfile.read_bytes():
        hint = f"add `ARG {_VERSION_ARGUMENT}`, and install that version"
        raise AgentError(manifest.name, "has a Dockerfile that takes no version", hint)
    arguments = {_VERSION_ARGUMENT: manifest.version} if manifest.version else {}
    # Only the engine's own cache knows all that a user's image is made from, so that is always built.
    content = [manifest.source_digest(), file_digests(manifest.folder, "Dockerfile")]
    known = content if manifest.is_built_in else None
    return _build(manifest.name, manifest.context, dockerfile, known, arguments, announce)


def relay_image(announce: Callable[[str], None]) -> str:
    return _build("relay", _RELAY, _RELAY / "Dockerfile", file_digests(_RELAY), {}, announce)


def base_arguments() -> dict[str, str]:
    """A Dockerfile keeps its default base, unless a variable names a base or a stand-in has been built."""
    chosen = {
        f"{base.upper()}_BASE": os.environ.get(f"READPROOF_{base.upper()}_BASE")
        or (_find(stand_in := f"readproof-base:{base}") and stand_in)
        for base in _BASES
    }
    return {argument: image for argument, image in chosen.items() if image}


def _build(
    name: str,
    context: Path,
    dockerfile: Path,
    content: object,
    arguments: dict[str, str],
    announce: Callable[[str], None],
) -> str:
    with engine_errors(f"build the image of {name}"):
        bases = base_arguments()
        key = digest([name, content or str(dockerfile), [_find(image) or image for image in bases.values()]])
        tag = f"readproof-agent:{key}"
        with FileLock(cache_folder() / "images" / f"{key}.lock"):
            if content and (found := _find(tag)):
                return found
            announce(f"building the image of {name}")
            build_image(name, ImageBuild(tag, context, dockerfile, bases | arguments))
            return str(client().images.get(tag).id)


def _find(name: str) -> str:
    try:
        return str(client().images.get(name).id)
    except ImageNotFound:
        return ""
