"""Selecting runs with `-k` and `-m`. The expressions mean what they do in pytest, which is slow to import."""

import re
from collections import deque
from collections.abc import Callable, Sequence

from readproof.catalogue.model import CaseInstance
from readproof.errors import UsageError
from readproof.values import show

_WORD = re.compile(r"[\w:+@\-.\[\]\\/]+")
_TOKEN = re.compile(rf"{_WORD.pattern}|\S")
_MAX_DEPTH = 100


def narrow(instances: Sequence[CaseInstance], keyword: str, tags: str) -> list[CaseInstance]:
    """The runs that both select. A word of `keyword` is part of an id or a tag; one of `tags` is a tag."""
    labels = [[label.lower() for label in instance.case.labels] for instance in instances]
    texts = [" ".join([instance.id.lower(), *own]) for instance, own in zip(instances, labels, strict=True)]
    by_keyword = _Expression("-k", keyword, texts).evaluate()
    return [instances[index] for index in sorted(by_keyword & _Expression("-m", tags, labels).evaluate())]


class _Expression:
    """Each part of the expression stands for the indexes of the subjects that it selects."""

    def __init__(self, flag: str, text: str, subjects: Sequence[str | list[str]]) -> None:
        self._flag = flag
        self._text = text
        self._subjects = subjects
        self._all = set(range(len(subjects)))
        self._tokens = deque(_TOKEN.findall(text))

    def evaluate(self) -> set[int]:
        selected = self._any(0) if self._tokens else self._all
        if self._tokens:
            raise self._error("'and' or 'or'")
        return selected

    def _any(self, depth: int) -> set[int]:
        return set.union(*self._separated("or", self._every, depth))

    def _every(self, depth: int) -> set[int]:
        return set.intersection(*self._separated("and", self._term, depth))

    def _separated(self, operator: str, part: Callable[[int], set[int]], depth: int) -> list[set[int]]:
        parts = [part(depth)]
        while self._take(operator):
            parts.append(part(depth))
        return parts

    def _term(self, depth: int) -> set[int]:
        if depth > _MAX_DEPTH:
            raise UsageError(f"{self._flag} is nested more than {_MAX_DEPTH} deep")
        if self._take("not"):
            return self._all - self._term(depth + 1)
        if self._take("("):
            selected = self._any(depth + 1)
            if not self._take(")"):
                raise self._error("')'")
            return selected
        if not self._tokens or self._tokens[0] in ("and", "or") or not _WORD.fullmatch(self._tokens[0]):
            raise self._error("a word")
        word = self._tokens.popleft().lower()
        return {index for index, subject in enumerate(self._subjects) if word in subject}

    def _take(self, token: str) -> bool:
        return bool(self._tokens and self._tokens[0] == token and self._tokens.popleft())

    def _error(self, wanted: str) -> UsageError:
        found = f"'{self._tokens[0]}'" if self._tokens else "the end"
        hint = f'join words with and, or, not and parentheses, as in {self._flag} "group and not reconnect"'
        return UsageError(f"{self._flag} {show(self._text, 200)}: expected {wanted}, found {found}", hint)
