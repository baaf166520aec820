"""Paging through delivered messages, which works alike for P2P and groups."""

from collections.abc import Callable
from itertools import accumulate

from readproof.profiles.aun.reference.rpc import count_param, invalid
from readproof.profiles.aun.reference.store import Message
from readproof.values import JsonObject

MAX_PAGE = 200
MAX_PAGE_BYTES = 512 * 1024

Delivered = list[tuple[int, Message]]
"""Seq and message, in order of seq."""
Row = Callable[[int, Message], JsonObject]


def fitting(entries: Delivered) -> Delivered:
    """The first entries whose payloads fit in a page. One always does, or nobody could get past it."""
    sizes = accumulate(message.size for _, message in entries)
    return entries[: max(1, sum(size <= MAX_PAGE_BYTES for size in sizes))]


def _newest(entries: Delivered, limit: int) -> Delivered:
    return fitting(entries[-limit:][::-1])[::-1]


def pull_page(
    delivered: Delivered, row: Row, head_seq: int, after: int, limit: int, is_tail: bool
) -> JsonObject:
    waiting = [entry for entry in delivered if entry[0] > after]
    if is_tail:
        page = _newest(waiting, limit)
        return {
            "window_mode": "tail",
            "messages": [row(*entry) for entry in page],
            "window_start_seq": page[0][0] if page else None,
            "head_seq": head_seq,
            "covered_through_seq": head_seq,
        }
    page = fitting(waiting[:limit])
    has_more = len(waiting) > len(page)
    covered = page[-1][0] if has_more else max(head_seq, after)
    return {
        "messages": [row(*entry) for entry in page],
        "count": len(page),
        "latest_seq": page[-1][0] if page else after,
        "head_seq": max(head_seq, covered),
        "scan_after_seq": after,
        "covered_through_seq": covered,
        "next_after_seq": covered,
        "has_more": has_more,
        "persistent_has_more": has_more,
        "volatile_has_more": False,
    }


def history_page(delivered: Delivered, row: Row, params: JsonObject, limit: int) -> JsonObject:
    if not (before := count_param(params, "before_seq")):
        invalid("before_seq must be a positive integer")
    older = [entry for entry in delivered if entry[0] < before]
    page = _newest(older, limit)
    start = page[0][0] if page else None
    return {
        "messages": [row(*entry) for entry in page],
        "window_start_seq": start,
        "next_before_seq": start,  # The protocol chapter has null on the last page, which fastaun refuses.
        "has_older": len(older) > len(page),
        "retention_floor_seq": 0,
        "earliest_available_seq": delivered[0][0] if delivered else None,
    }
