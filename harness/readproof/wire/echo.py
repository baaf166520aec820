"""A tap for `readproof serve`, which prints frames instead of keeping them."""

from collections.abc import Callable

from readproof.activity import ActivitySignal
from readproof.files.schema import show_path
from readproof.wire.frames import ARROWS, Frame
from readproof.wire.tap import Tap


class EchoTap(Tap):
    def __init__(
        self, activity: ActivitySignal, summary: Callable[[Frame], str], show_line: Callable[[str], None]
    ) -> None:
        super().__init__(activity)
        self._summary = summary
        self._show_line = show_line

    def record(self, frame: Frame, is_matchable: bool = True) -> None:
        self._show_line(f"{frame.party or 'client'} {ARROWS[frame.direction]} {self._summary(frame)}")
        for _, violation in self.violations:
            self._show_line(f"  against the wire schema: {show_path(violation.path)}: {violation.cause}")
        self.violations.clear()
