"""Arkret read state from its requirements alone. It shares no code with the reference."""

from collections.abc import Iterator

from readproof.check.model import Breach
from readproof.check.periods import periods_of
from readproof.engine.history import History
from readproof.profiles.arkret.model.client import Client
from readproof.profiles.arkret.model.conduct import conduct_breaches
from readproof.profiles.arkret.model.indicators import Indicators
from readproof.profiles.arkret.model.outbox import Outbox
from readproof.profiles.arkret.model.queries import query_breaches
from readproof.profiles.arkret.model.station import Station
from readproof.profiles.arkret.model.world import World


def breaches(history: History) -> Iterator[Breach]:
    world = World(history)
    yield from Station(world).breaches()
    for party, periods in periods_of(history).items():
        if not periods[0].has_sdk:
            continue
        client = Client(world, party)
        outbox, indicators = Outbox(client), Indicators(client)
        for entry in world.as_seen_by(party):
            yield from outbox.take(entry)
            yield from indicators.take(entry)
            yield from query_breaches(client, entry)
            client.take(entry)
        yield from outbox.unsent()
        yield from conduct_breaches(world, periods)
