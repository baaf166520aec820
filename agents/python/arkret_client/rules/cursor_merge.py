"""Which of two read cursors for one read scope stands (section 6.5)."""

from typing import NamedTuple


class Position(NamedTuple):
    """A cursor, with the coordinates at which its event is committed."""

    stream: str
    stream_position: int
    hlc: str
    device_id: str

    def beats(self, other: "Position") -> bool:
        """Streams have no order between them, so there, and on one event, the tie-break decides."""
        if self.stream == other.stream and self.stream_position != other.stream_position:
            return self.stream_position > other.stream_position
        return self.tie_break() > other.tie_break()

    def tie_break(self) -> tuple[str, str]:
        return self.hlc, self.device_id
