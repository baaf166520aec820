"""A workload's throughput and latencies: in words, and as the plot in workload.svg."""

import math
from collections.abc import Iterator
from html import escape

from readproof.engine.results import Load, Result
from readproof.runs.outcome.verdict import Outcome
from readproof.values import printable

FILE = "workload.svg"
_COLOURS = {"report": "#0072b2", "query": "#009e73", "send": "#e69f00", "failed": "#cc3311"}
_WIDTH, _PANEL, _LEGEND = 760, 210, 30
_LEFT, _RIGHT, _TOP, _BOTTOM = 70, 740, 46, 180
"""The plotted area of a panel."""


def figures(outcome: Outcome) -> dict[str, str]:
    return {result.case: _figures(load) for result, load in _loads(outcome)}


def _loads(outcome: Outcome) -> list[tuple[Result, Load]]:
    return [(each, each.load) for each in outcome.results if each.load and each.load.calls]


def _figures(load: Load) -> str:
    """The rate counts only the time in which a call was under way, so not a server's time to restart."""
    done = [each for each in load.calls if each.is_ok]
    if not done:
        return f"none of {len(load.calls)} calls succeeded"
    busy_ms = end = 0.0
    for call in sorted(done, key=lambda each: each.at_ms):
        busy_ms += max(call.at_ms + call.ms - max(call.at_ms, end), 0)
        end = max(end, call.at_ms + call.ms)
    times = sorted(each.ms for each in done)
    p50, p95, p99 = (times[math.ceil(share * len(times)) - 1] for share in (0.5, 0.95, 0.99))
    return (
        f"{len(done)} of {len(load.calls)} calls by {load.devices} devices succeeded, "
        f"{len(done) * 1000 / max(busy_ms, 1):.0f} a second; latency p50 {p50:g}, p95 {p95:g}, p99 {p99:g} ms"
    )


def render(outcome: Outcome) -> str:
    """One panel for each workload, with a dot for each call. Empty if the run had none."""
    if not (loads := _loads(outcome)):
        return ""
    legend = (
        f'<text x="{_LEFT + 80 * n}" y="20" fill="{colour}">&#9679; {kind}</text>'
        for n, (kind, colour) in enumerate(_COLOURS.items())
    )
    panels = (
        f'<g transform="translate(0 {_LEGEND + _PANEL * n})">{"".join(_panel(*each))}</g>'
        for n, each in enumerate(loads)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_LEGEND + _PANEL * len(loads)}" '
        f'style="max-width:{_WIDTH}px" '
        'font-family="sans-serif" font-size="12"><title>readproof: the latency of each call</title>'
        f'<rect width="100%" height="100%" fill="white"/>{"".join([*legend, *panels])}</svg>\n'
    )


def _panel(result: Result, load: Load) -> Iterator[str]:
    """A call is drawn at the time of its answer, and one that failed at the time of its request."""
    ends = {each: each.at_ms + each.ms * each.is_ok for each in load.calls}
    first, last = min(each.at_ms for each in load.calls), max(ends.values())
    decades = math.ceil(math.log10(max(10, *(each.ms for each in load.calls))))

    def x(at_ms: float) -> int:
        return round(_LEFT + (_RIGHT - _LEFT) * min((at_ms - first) / max(last - first, 1), 1))

    def y(ms: float) -> int:
        return round(_BOTTOM - (_BOTTOM - _TOP) * math.log10(max(ms, 1)) / decades)

    yield _text(_LEFT, 16, f"{result.case}: {result.status}", 'font-weight="bold"')
    yield _text(_LEFT, 32, _figures(load))
    for ms in (10**power for power in range(decades + 1)):
        yield f'<path d="M{_LEFT} {y(ms)}H{_RIGHT}" stroke="#ddd"/>'
        yield _text(_LEFT - 6, y(ms) + 4, f"{ms} ms", 'text-anchor="end"')
    yield _text(_LEFT, _BOTTOM + 16, "first call")
    yield _text(_RIGHT, _BOTTOM + 16, f"+{last - first:.0f} ms", 'text-anchor="end"')
    for name, at_ms in load.controls:
        yield f'<path d="M{x(at_ms)} {_TOP}V{_BOTTOM}" stroke="#555" stroke-dasharray="3"/>'
        yield _text(x(at_ms) - 4, _BOTTOM - 4, name, 'text-anchor="end"')
    for kind, colour in _COLOURS.items():
        calls = (each for each in load.calls if (each.kind if each.is_ok else "failed") == kind)
        dots = "".join(f"M{x(ends[each])} {y(each.ms)}h0" for each in calls)
        yield f'<path d="{dots}" stroke="{colour}" stroke-width="3" stroke-linecap="round" opacity=".7"/>'


def _text(x: int, y: int, text: str, attributes: str = "") -> str:
    return f'<text x="{x}" y="{y}" {attributes}>{escape(printable(text))}</text>'
