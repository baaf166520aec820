"""Pages of delivered messages, which have one shape for P2P and groups."""

from readproof.profiles.aun.reference.rpc import count_param
from readproof.profiles.aun.reference.store import Message
from readproof.values import JsonObject, to_json

MAX_PAGE = 200

Delivered = list[tuple[int, Message]]
"""Seq and message, in order of seq."""


def pull_page(delivered: Delivered, head_seq: int, params: JsonObject) -> JsonObject:
    after, limit = count_param(params, "after_seq"), _limit(params)
    waiting = [entry for entry in delivered if entry[0] > after]
    if params.get("window_mode") == "tail":
        page = waiting[-limit:]
        return {
            "window_mode": "tail",
            "messages": _rows(page),
            "window_start_seq": page[0][0] if page else None,
            "head_seq": head_seq,
            "covered_through_seq": head_seq,
        }
    page, has_more = waiting[:limit], len(waiting) > limit
    covered = page[-1][0] if has_more else max(head_seq, after)
    return {
        "messages": _rows(page),
        "head_seq": max(head_seq, covered),
        "scan_after_seq": after,
        "covered_through_seq": covered,
        "next_after_seq": covered,
        "has_more": has_more,
        "persistent_has_more": has_more,
        "volatile_has_more": False,
    }


def history_page(delivered: Delivered, params: JsonObject) -> JsonObject:
    before = count_param(params, "before_seq")
    older = [entry for entry in delivered if entry[0] < before]
    page = older[-_limit(params) :]
    start = page[0][0] if page else None
    return {
        "messages": _rows(page),
        "window_start_seq": start,
        "next_before_seq": start,
        "has_older": len(older) > len(page),
        "retention_floor_seq": 0,
        "earliest_available_seq": delivered[0][0] if delivered else None,
    }


def _limit(params: JsonObject) -> int:
    return min(count_param(params, "limit") or MAX_PAGE, MAX_PAGE)


def _rows(page: Delivered) -> list[JsonObject]:
    return [
        {
            "message_id": message.message_id,
            "seq": seq,
            "from_aid": message.sender.aid,
            "sender_device_id": message.sender.device_id,
            "t_server": message.created_at,
            **(
                {"version": "v2", "envelope_json": to_json(message.payload)}
                if message.is_encrypted
                else {"version": "v1", "legacy_v1": {"payload": message.payload}}
            ),
        }
        for seq, message in page
    ]
