"""A file that lists the controls still to be undone on a server. It outlives a killed run."""

import asyncio

import msgspec
from filelock import FileLock, Timeout
from yarl import URL

from readproof.deployments.model import Deployment
from readproof.engine.server import ServerError
from readproof.errors import BrokenError
from readproof.files.digests import digest
from readproof.files.writing import remove_file, replace_file, writing
from readproof.resources import cache_folder

_LOCK_SECONDS = 300
_RETRY_SECONDS = 0.1


class Lasting(msgspec.Struct, frozen=True):
    control: str
    domain: str
    checks: tuple[str, ...] = ()
    """The kinds of conversation that it stopped. One must work again before it counts as undone."""


class InForce:
    """The file is named after the first gateway, so that a run with any report folder finds it."""

    def __init__(self, deployment: Deployment) -> None:
        self._name, first = deployment.name, deployment.gateways[0]
        url = URL(first.url)
        place = [deployment.addresses.get(first.domain, url.host), url.port, url.path]
        self.path = cache_folder() / "undo" / f"{digest(place)}.json"
        self.entries: list[Lasting] = []

    async def take(self) -> None:
        """Lock the file and read it. The lock dies with its process, and keeps a live case undisturbed."""
        with writing(self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._lock = FileLock(self.path.with_suffix(".lock"), thread_local=False, is_singleton=True)
            for _ in range(round(_LOCK_SECONDS / _RETRY_SECONDS)):
                try:
                    self._lock.acquire(blocking=False)
                    break
                except Timeout:
                    await asyncio.sleep(_RETRY_SECONDS)
            else:
                raise ServerError(self._name, "is disturbed by the hooks of another run", "let that one end")
        try:
            self.entries = msgspec.json.decode(self.path.read_bytes(), type=list[Lasting])
        except FileNotFoundError:
            self.entries = []
        except (OSError, msgspec.DecodeError) as error:
            self.release()
            raise BrokenError(f"cannot read {self.path}: {error}", self.hint) from None

    def save(self, entries: list[Lasting]) -> None:
        if entries:
            replace_file(self.path, msgspec.json.encode(entries).decode())
        else:
            remove_file(self.path)
        self.entries = entries

    def release(self) -> None:
        self._lock.release(force=True)

    @property
    def hint(self) -> str:
        return f"if the server is in order again, delete {self.path}"
