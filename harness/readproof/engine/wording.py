"""Turning what a case saw into text that is short, the same from run to run, and free of secrets."""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial

from readproof.engine.results import Mismatch
from readproof.redaction import REDACTED, redact, secrets_in
from readproof.values import shorten
from readproof.wire.tap import Tap

MAX_CHARACTERS = 2000
MARKER_NOTE = (
    "a marker is a made-up event that readproof sends behind all others, to learn that they were delivered"
)
_MARKER_TOPIC = "readproof:marker"
_ALIKE = re.compile(r"expected (.+), got \1", re.DOTALL)


class Wording:
    def __init__(self, nonce: str, tap: Tap) -> None:
        self._tap = tap
        self._frames_read = 0
        self._labels = {f"-{nonce}": ""}
        self._distinct_labels = {f"-{nonce}": "-<nonce>"}
        self._uses: Counter[str] = Counter()

    def label(self, value: str, label: str) -> None:
        """Show a value that differs from run to run by the name that the case has for it."""
        if value and self._labels.get(value) != label:
            self._uses[label] += 1
            self._labels[value] = label
            self._distinct_labels[value] = f"{label} #{self._uses[label]}"

    def labels(self) -> dict[str, str]:
        return {value: label for value, label in self._labels.items() if label != REDACTED}

    def replacer(self, only_secrets: bool) -> Callable[[str], str]:
        """A quick function for many texts. It hides the secrets that crossed the wire, and may relabel."""
        self._learn_secrets()
        values = self._labels.keys() - (self.labels() if only_secrets else ())
        pattern = re.compile("|".join(map(re.escape, sorted(values, key=len, reverse=True))) or "(?!)")
        return partial(pattern.sub, lambda found: self._labels[found[0]])

    def relabel(self, text: str) -> str:
        return self._replace(text, self._labels)

    def excerpt(self, text: str, limit: int) -> str:
        return self._short(text, self._labels, limit)

    def shown(self, mismatch: Mismatch) -> Mismatch:
        problem, notes = (
            self._short(mismatch.problem, self._labels),
            [self._short(mismatch.detail, self._labels)],
        )
        if _ALIKE.fullmatch(problem):
            problem = self._short(mismatch.problem, self._distinct_labels)
            if "<nonce>" in problem:
                notes.append(
                    "names get a fresh <nonce> in each run, so write $alice.aid and never the name itself"
                )
        if _ALIKE.fullmatch(problem):
            problem = f"{problem.partition(', got ')[0]}, got another value"
        if _MARKER_TOPIC in problem + notes[0]:
            notes.append(f"{_MARKER_TOPIC} is the topic of markers: {MARKER_NOTE}")
        return Mismatch(self._short(mismatch.path, self._labels), problem, "; ".join(filter(None, notes)))

    def _short(self, text: str, labels: dict[str, str], limit: int = MAX_CHARACTERS) -> str:
        """Relabels the start of a text and cuts it. The cut comes last, so that it halves no secret."""
        start = self._replace(text[: limit + MAX_CHARACTERS], labels)
        if len(text) <= limit + MAX_CHARACTERS:
            return shorten(start, limit)
        return f"{start[:limit]}... ({len(text)} characters)"

    def _learn_secrets(self) -> None:
        for frame in self._tap.frames[self._frames_read :]:
            for secret in secrets_in(frame.text[:20_000]):
                self.label(secret, REDACTED)
        self._frames_read = len(self._tap.frames)

    def _replace(self, text: str, labels: dict[str, str]) -> str:
        self._learn_secrets()
        values = sorted((value for value in labels if value in text), key=len, reverse=True)
        if values:
            text = re.sub("|".join(map(re.escape, values)), lambda found: labels[found[0]], text)
        return redact(text)
