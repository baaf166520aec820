"""The reference Station as a `Server`."""

from readproof.engine.server import Server
from readproof.profiles.arkret.reference.station import Station


class StationServer(Server):
    def __init__(self) -> None:
        self.station = Station()

    async def settle(self) -> None:
        """The Station does all its work while it answers a request, so none is ever left."""

    async def close(self) -> None:
        """The Station holds nothing but data."""
