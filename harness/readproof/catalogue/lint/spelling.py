"""Telling a typo from a name that the schemas do not know. Their objects are open, so both are valid."""

from functools import cache
from os.path import commonprefix

_SHORTEST_TYPO = 5


@cache
def misspelt(word: str, known: frozenset[str]) -> str:
    """The known word from which this one differs only by case, punctuation or one keystroke."""
    if word in known:
        return ""
    alike = [each for each in known if _letters(each) == _letters(word)]
    if not alike and len(word) >= _SHORTEST_TYPO:
        alike = [each for each in known if is_one_keystroke_apart(word, each)]
    return min(alike, default="")


def _letters(word: str) -> str:
    """The word without case or punctuation. A leading underscore stays, since it marks another name."""
    return word[:1].lower() + "".join(filter(str.isalnum, word[1:].lower()))


def is_one_keystroke_apart(one: str, other: str) -> bool:
    same = len(commonprefix([one, other]))  # noqa: RUF071  (These are words, and no paths.)
    first, second = one[same:], other[same:]
    is_swap = first[:2] == second[1::-1] and first[2:] == second[2:]
    return not one.startswith("_") and (is_swap or first[1:] in (second, second[1:]) or first == second[1:])
