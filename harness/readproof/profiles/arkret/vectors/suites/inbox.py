"""The shared inbox's keys, entries and merge. Upstream's fixture mixes them with private views."""

import itertools
from collections.abc import Iterator

from readproof.profiles.arkret.vectors.model import (
    FOR_A_STATION,
    OTHER_SUBJECT,
    UNKNOWN_FORM,
    Call,
    DamagedError,
    Vector,
)
from readproof.values import JsonObject

_NAMESPACE = "ak.notifications.inbox"
_FILLING = {
    "updated_hlc": "019b76daa800-0000-00000001",
    "origin_device_id": "ak:device:019b76da-a800-7000-8000-000000000001",
}
"""The fixture's entries leave out the fields that they do not test."""


def inbox(item: JsonObject, _: JsonObject) -> Iterator[Vector]:
    key = item.get("account_data_key", _NAMESPACE)
    if "accepted_keys" in item:
        yield from _keys(item)
    elif "requests" in item:
        yield Vector(skipped=FOR_A_STATION)
    elif not key.startswith(_NAMESPACE):
        yield Vector(skipped=OTHER_SUBJECT)
    elif "decrypted_plaintext_cases" in item:
        for each in item["decrypted_plaintext_cases"]:
            call = Call("inbox.valid", {"key": key, "value": _entry(key, each)}, each["accepted"])
            yield Vector((call,), ("AK-NOTIF-12",), part=each["name"])
    elif "values" in item:
        yield Vector(tuple(_merges(key, item)), ("AK-NOTIF-13",))
    else:
        yield Vector(skipped=UNKNOWN_FORM)


def _keys(item: JsonObject) -> Iterator[Vector]:
    keys = [(key, key in item["accepted_keys"]) for key in (*item["accepted_keys"], *item["rejected_keys"])]
    calls = [Call("inbox.key", {"key": key}, valid, key) for key, valid in keys if key.startswith(_NAMESPACE)]
    if calls:
        yield Vector(tuple(calls), part="inbox")
    if len(calls) < len(keys):
        yield Vector(skipped=OTHER_SUBJECT, part="other_keys")


def _entry(key: str, given: JsonObject) -> JsonObject:
    fields = {name: value for name, value in given.items() if name not in ("name", "id", "accepted")}
    return {"notification_id": key.removeprefix(f"{_NAMESPACE}."), **_FILLING, **fields}


def _merges(key: str, item: JsonObject) -> Iterator[Call]:
    """The newer HLC must win among all values, and the other winner among those that share its HLC."""
    entries = {each["id"]: _entry(key, each) for each in item["values"]}
    newest, tied = (item["expected"][name] for name in ("newer_hlc_winner", "equal_hlc_winner"))
    if missing := {newest, tied} - entries.keys():
        raise DamagedError(f"the winner '{min(missing)}' is not among the values")
    equals = [name for name in entries if entries[name]["updated_hlc"] == entries[tied]["updated_hlc"]]
    for winner, names in ((newest, list(entries)), (tied, equals)):
        for order in itertools.permutations(names):
            params = {"key": key, "arrivals": [entries[name] for name in order]}
            yield Call("inbox.merge", params, entries[winner], " then ".join(order))
