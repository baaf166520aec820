"""The seeded choices from which each profile draws its random histories."""

from collections.abc import Collection, Sequence
from random import Random
from typing import TypeVar

T = TypeVar("T")


class Drawing:
    def __init__(self, random: Random, without: Collection[str]) -> None:
        self._random, self._without = random, without

    def _has(self, feature: str) -> bool:
        return feature not in self._without

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def _one_of(self, choices: Sequence[T]) -> T:
        """Uses only `random()`, which alone is promised to stay the same between versions of Python."""
        return choices[int(self._random.random() * len(choices))]
