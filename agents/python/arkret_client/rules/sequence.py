"""A Signal's `payload_sequence`, which rises for each actor, device and scope."""

from collections.abc import Hashable, MutableMapping

ACCEPTED, STALE, REPLAY = "accepted", "signal_payload_sequence_stale", "signal_exact_envelope_replay"


class Allocator:
    """Numbers are reserved a block at a time, so that a restart skips the rest and never repeats one."""

    def __init__(self, unreserved: MutableMapping[str, int], first: int = 1, block_size: int = 256) -> None:
        """`unreserved` is what outlives a restart: the first free number of each scope."""
        self.unreserved = unreserved
        self.first = first
        self.block_size = block_size
        self._next: dict[str, int] = {}

    def take(self, scope: str) -> int:
        free = self.unreserved.get(scope, self.first)
        number = self._next.get(scope, free)
        if number >= free:
            self.unreserved[scope] = number + self.block_size
        self._next[scope] = number + 1
        return number


class HighWater:
    """The highest number that was accepted from each sender. Gaps are fine."""

    def __init__(self) -> None:
        self.marks: dict[Hashable, int] = {}
        self._digests: dict[Hashable, str] = {}

    def receive(self, sender: Hashable, sequence: int, envelope_digest: str) -> str:
        if self._digests.get(sender) == envelope_digest:
            return REPLAY
        if sequence <= self.marks.get(sender, -1):
            return STALE
        self.marks[sender], self._digests[sender] = sequence, envelope_digest
        return ACCEPTED


class Nonces:
    """The first ciphertext under a key and a counter binds them. Only that one may come again."""

    def __init__(self) -> None:
        self._digests: dict[Hashable, str] = {}

    def receive(self, key_and_counter: Hashable, ciphertext_digest: str) -> str:
        if key_and_counter in self._digests:
            return "fold" if self._digests[key_and_counter] == ciphertext_digest else "reject"
        self._digests[key_and_counter] = ciphertext_digest
        return "accept"
