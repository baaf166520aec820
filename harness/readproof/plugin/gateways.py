"""The life of a test's `readproof_gateway`."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from readproof.engine.results import Status
from readproof.plugin.configuring import timeout_scale
from readproof.plugin.items import ConformanceWarning
from readproof.reports.failures import told_lines
from readproof.reports.traces import viewer_url, write_viewer
from readproof.runs.live_case import LiveCase
from readproof.testing import Gateway
from readproof.values import printable, redact, shorten


@contextmanager
def open_gateway(
    test: pytest.Item, folder: Path
) -> Iterator[tuple[Gateway, Callable[[BaseException | None], None]]]:
    """Yields the gateway, and what judges it when given the test's own failure, if any."""

    def judge(error: BaseException | None) -> None:
        failure = f"{type(error).__name__}: {error}".partition("\n")[0].removesuffix(": ") if error else ""
        result = case.judge(folder, redact(shorten(failure, 500)))
        if result.status is Status.PASSED:
            return
        write_viewer(folder)
        lines = [printable(line) for line, _ in told_lines(result, ()) if not line.startswith("rerun")]
        story = "\n".join([*lines, f"view   {viewer_url(folder, result)}"])
        if error:
            test.add_report_section("call", "readproof", story)
        elif result.status is Status.WARNED:
            test.warn(ConformanceWarning(story))
        else:
            pytest.fail(story, pytrace=False)

    line = (test.location[1] or 0) + 1
    with closing(LiveCase("aun", test.name, test.path, line, timeout_scale(test.config))) as case:
        yield Gateway(case), judge
