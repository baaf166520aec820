"""Arkret read state from its requirements alone. It shares no code with the reference."""

from collections.abc import Iterator

from readproof.check.model import Breach
from readproof.check.periods import periods_of
from readproof.engine.history import History
from readproof.profiles.arkret.model.client import Client
from readproof.profiles.arkret.model.conduct import conduct_breaches
from readproof.profiles.arkret.model.debts import Debts
from readproof.profiles.arkret.model.indicators import Indicators
from readproof.profiles.arkret.model.queries import query_breaches
from readproof.profiles.arkret.model.requests import Requests
from readproof.profiles.arkret.model.station import Station
from readproof.profiles.arkret.model.world import World


def breaches(history: History) -> Iterator[Breach]:
    world = World(history)
    yield from Station(world).breaches()
    for party, periods in periods_of(history).items():
        if periods[0].has_sdk:
            client = Client(world, party)
            yield from _client_breaches(client, Debts(client))
            yield from conduct_breaches(world, periods)


def has_debts(history: History, party: str) -> bool:
    """Whether a client has yet to send a cursor or a receipt for what its user read."""
    debts = Debts(client := Client(World(history), party))
    list(_client_breaches(client, debts))
    return debts.is_owing()


def _client_breaches(client: Client, debts: Debts) -> Iterator[Breach]:
    """Each entry is judged by what the client knew before it."""
    requests, indicators = Requests(client), Indicators(client)
    for entry in client.world.as_seen_by(client.party):
        yield from requests.take(entry)
        yield from query_breaches(client, indicators, entry)
        debts.take(entry)
        indicators.take(entry)
        if client.take(entry):
            debts.review()
            indicators.review()
    yield from debts.breaches()
