"""AUN read state from its requirements alone. It shares no code with the reference."""

from collections.abc import Iterator
from itertools import zip_longest

from readproof.check.model import Breach
from readproof.check.periods import periods_of
from readproof.engine.history import History
from readproof.profiles.aun.model.counts import wrong_counts
from readproof.profiles.aun.model.sdk_catch_ups import catch_up_breaches
from readproof.profiles.aun.model.sdk_messages import sdk_message_breaches
from readproof.profiles.aun.model.sdk_positions import sdk_position_breaches
from readproof.profiles.aun.model.sdk_wire import sdk_wire_breaches
from readproof.profiles.aun.model.server_messages import server_message_breaches
from readproof.profiles.aun.model.server_positions import server_position_breaches
from readproof.profiles.aun.model.world import World


def breaches(history: History) -> Iterator[Breach]:
    world = World(history)
    if world.is_complete:
        yield from server_position_breaches(world)
        yield from server_message_breaches(world)
    for periods in (each for each in periods_of(history).values() if each[0].has_sdk):
        for period, following in zip_longest(periods, periods[1:]):
            yield from sdk_wire_breaches(world, period, following)
        yield from sdk_position_breaches(world, periods)
        yield from catch_up_breaches(world, periods)
        yield from sdk_message_breaches(world, periods)
        yield from wrong_counts(world, periods)
