"""Canonical JSON, its digests, and hybrid logical clocks."""

import hashlib
import json
import re
from collections.abc import Iterator

import rfc8785

from readproof.catalogue.templates import Operators
from readproof.profiles.arkret.vectors.model import (
    IN_WORDS,
    OTHER_SUBJECT,
    UNKNOWN_FORM,
    Call,
    DamagedError,
    Vector,
)
from readproof.values import Json, JsonObject

_UNSORTED = "overruled: its expected bytes break the key order of RFC 8785, which the chapter requires"
_FORBIDDEN_NUMBER = re.compile(r"NaN|-?Infinity|-0|-?\d+(?=[.eE])(\.\d+)?([eE][-+]?\d+)?")
_EXAMPLES = {
    "malformed UTF-8": b'{"s":"\xc3("}',
    "duplicate": b'{"k":1,"k":2}',
    "lone surrogate": b'{"s":"\\ud800"}',
    "NaN": b'{"n":NaN}',
    "numbers": b'{"n":9007199254740993}',
}
"""Our input for each class of malformed JSON, which the fixture only names."""


def encoding(item: JsonObject, _: JsonObject) -> Iterator[Vector]:
    match item:
        case {"kind": "canonical_json" | "canonical_json_digest"}:
            prefix = item.get("domain_separator_utf8", "")
            text, digest = item.get("expected_canonical_bytes_utf8"), item.get("expected_digest")
            yield _canonical(item["input"], text, prefix, digest)
        case {"kind": "canonical_json_reject", "rejected_inputs": inputs}:
            for number, given in enumerate(inputs, 1):
                yield _rejection(_with_number(given), str(number), UNKNOWN_FORM)
        case {"kind": "canonical_json_reject", "rejected_input_classes": classes}:
            for words in classes:
                example = next((data for sign, data in _EXAMPLES.items() if sign in words), b"")
                yield _rejection(example, "_".join(words.split()[:3]), IN_WORDS)
        case {"kind": "ordering", "expected_ascending": ascending} if "hlc" in item["vector_id"]:
            yield Vector((Call("hlc.sort", {"values": item["input"]}, ascending),))
        case {"kind": "producer_constraint", "input": {"last_emitted_hlc": last} as given}:
            yield _overflow(last, int(given["observed_unix_ms_hex"], 16))
        case {"kind": str(kind)}:
            is_ours = re.match(r"canonical_json(_reject\w*)?$|ordering", kind)
            yield Vector(skipped=UNKNOWN_FORM if is_ours else OTHER_SUBJECT)


def known_answer(item: JsonObject, _: JsonObject) -> Iterator[Vector]:
    prefix = bytes.fromhex(item["prefix_bytes_hex"]).decode()
    yield _canonical(item["transcript"], item["canonical_transcript_utf8"], prefix, item["expected_digest"])


def _canonical(value: Json, text: str | None, prefix: str, digest: str | None) -> Vector:
    calls = []
    if text is not None:
        if json.loads(text) != value:
            raise DamagedError("its expected bytes do not hold its input")
        if rfc8785.dumps(value).decode() != text:
            return Vector(skipped=_UNSORTED)
        calls.append(Call("json.canonical", {"value": value}, text))
    if digest is not None:
        if digest != f"sha256:{hashlib.sha256(prefix.encode() + rfc8785.dumps(value)).hexdigest()}":
            raise DamagedError("its expected digest is not the SHA-256 of its canonical bytes")
        calls.append(Call("json.digest", {"prefix": prefix, "value": value}, digest))
    return Vector(tuple(calls), skipped="" if calls else UNKNOWN_FORM)


def _with_number(given: JsonObject) -> bytes:
    """A document with the forbidden number, such as NaN, that the fixture gives as a string."""
    literal = next((str(value) for name, value in given.items() if name != "comment"), "")
    return f'{{"n":{literal}}}'.encode() if _FORBIDDEN_NUMBER.fullmatch(literal) else b""


def _rejection(data: bytes, part: str, why_not: str) -> Vector:
    """Asks the agent to refuse the data and to take a valid document, so that refusing all fails."""
    calls = tuple(
        Call("json.accepts", {"hex": each.hex()}, accepted, each.decode(errors="backslashreplace"))
        for each, accepted in ((data, False), (b'{"n":1}', True))
    )
    return Vector(calls, part=part) if data else Vector(skipped=why_not, part=part)


def _overflow(last: str, now: int) -> Vector:
    """With the counter used up, a producer refuses, or waits for the next millisecond."""
    ms, counter, node = last.split("-")
    if counter != "ffff" or now > int(ms, 16):
        return Vector(skipped=UNKNOWN_FORM)
    later = int(ms, 16) + 1
    following = f"{later:012x}-0000-{node}"
    return Vector(
        (
            Call("hlc.next", {"last": last, "now": now}, Operators({"$one_of": [None, following]})),
            Call("hlc.next", {"last": last, "now": later}, following, "a millisecond later"),
        )
    )
