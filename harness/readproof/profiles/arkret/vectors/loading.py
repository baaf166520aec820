"""Finding fixture files, telling which suite each is, and reading its vectors."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from readproof.catalogue.tables import MAX_ROWS
from readproof.errors import FileError, UsageError
from readproof.files.schema import load_schema, show_path
from readproof.files.yaml_reader import check_limits, read_text
from readproof.profiles.arkret.vectors.model import (
    FOR_A_STATION,
    IN_WORDS,
    OTHER_SUBJECT,
    UNKNOWN_FORM,
    DamagedError,
    FoundVector,
    Reader,
    Vector,
    found,
    skipping,
)
from readproof.profiles.arkret.vectors.suites import (
    cursors,
    encoding,
    ids,
    inbox,
    policy,
    receipts,
    sequence,
    sync,
)
from readproof.resources import FIXTURES, shown_path
from readproof.values import Json, JsonObject, show


@dataclass(frozen=True)
class Suite:
    family: str
    """This starts its vectors' ids, and names its part of the schema."""
    file: str
    signs: tuple[str, ...]
    """A fixture's `suite`, `profile` or `runner.entrypoint` is one of these."""
    sections: Mapping[str, Reader]


_OURS = FIXTURES / "arkret" / "sealed-receipts.json"
SUITES = (
    Suite(
        "merge",
        "read-cursor-multi-device-merge-fixture.json",
        ("ak.suite.read_cursor.multi_device_merge.v1",),
        {"cases": cursors.merge},
    ),
    Suite(
        "policy",
        "read-receipt-scope-policy-fixture.json",
        ("ak.suite.read_receipt.scope_policy.v1",),
        {"schema_cases": policy.validation, "decision_cases": policy.decision, "update_cases": policy.update},
    ),
    Suite(
        "sequence",
        "signal-sequence-high-water-fixture.json",
        ("ak.suite.signal.sequence_high_water.v1",),
        {"allocator.reservation_cases": sequence.allocation, "receiver_cases": sequence.reception},
    ),
    Suite(
        "inbox",
        "private-view-inbox-account-data-fixture.json",
        ("ak.suite.account_data.private_view_inbox_binding.v1",),
        {"cases": inbox.inbox},
    ),
    Suite(
        "event",
        "content-bound-event-id-fixture.json",
        ("ak.suite.encoding.content_bound_event_id.v1",),
        {"cases": ids.event},
    ),
    Suite(
        "encoding",
        "encoding-fixture.json",
        ("ak.suite.encoding.core.v1", "cx.profile.encoding_vectors.v1"),
        {"vectors": encoding.encoding},
    ),
    Suite(
        "digest",
        "canonical-json-digest-kat-fixture.json",
        ("canonical_json_digest_known_answers",),
        {"cases": encoding.known_answer},
    ),
    Suite(
        "account-data",
        "account-data-cas-convergence-fixture.json",
        ("ak.suite.account_data.cas_convergence.v1",),
        {"cases": skipping(FOR_A_STATION)},
    ),
    Suite(
        "sync",
        "client-sync-fixture.json",
        ("ak.suite.sync.client_account_stream.v1",),
        {
            "stream_tails": sync.tail,
            "checkpoint_ordering": sync.checkpoint,
            "reconnect": sync.reconnect,
            "delivery_cancellation": skipping(FOR_A_STATION),
        },
    ),
    Suite(
        "nonce",
        "aead-nonce-replay-fixture.json",
        ("ak.suite.crypto.aead_nonce_replay.v1",),
        {"cases": receipts.nonce_replay},
    ),
    Suite(
        "private",
        "actor-private-events-submit-fixture.json",
        ("ak.suite.actor_private_events.submit.v1",),
        {"cases": sync.private_submit, "schema_validation_cases": sync.private_payload},
    ),
    Suite("readproof", _OURS.name, ("readproof.sealed_receipts",), {"cases": receipts.sealed_receipt}),
)
_CHAPTER = Suite("notification", "zh/discovery/read-receipts.md", (), {"examples": ids.notification})
"""Upstream has no fixture for notification ids, only the example in this chapter."""
_EXAMPLE = re.compile(r'\{\s*"id":\s*"ak:notification_projection:')
_LOOSE_CHECKS = {
    "forbidden_identity_surfaces": IN_WORDS,
    "rank_order": OTHER_SUBJECT,
    "agent_membership_discovery": OTHER_SUBJECT,
    "derived_relations": "it checks the fixture's own consistency",
}
_FIXTURE_FOLDER = ("spec", "v1", "artifacts", "fixtures")
_KNOWN_FILES = f"it reads {', '.join(suite.file for suite in SUITES)} and the chapter {_CHAPTER.file}"


def load_vectors(paths: Sequence[Path]) -> list[FoundVector]:
    """readproof's own vectors come first, unless the paths are all files."""
    files = {} if paths and not any(map(Path.is_dir, paths)) else {_OURS: True}
    for path in paths:
        for file in _files_in(path) if path.is_dir() else [path]:
            files[file.resolve()] = file == path or files.get(file.resolve(), False)
    vectors: dict[str, FoundVector] = {}
    for each in (each for file, is_named in files.items() for each in _read(file, is_named)):
        if (first := vectors.setdefault(each.case.id, each)) is not each:
            cause = f"{each.case.id} is also at {first.case.location}:{first.case.line}"
            raise FileError(each.case.path, each.case.line, cause, "give one version of each fixture")
    return list(vectors.values())


def _files_in(folder: Path) -> list[Path]:
    """The fixture files of a checkout, of any folder on the way down to them, or of a plain folder."""
    nested = (folder.joinpath(*_FIXTURE_FOLDER[depth:]) for depth in range(len(_FIXTURE_FOLDER)))
    home = next(filter(Path.is_dir, nested), folder)
    files = [file for file in sorted(home.glob("*.json")) if not file.name.endswith(".schema.json")]
    if not files:
        raise UsageError(f"{shown_path(folder)} holds no fixtures", _KNOWN_FILES)
    chapter = home.resolve().parent.parent / _CHAPTER.file
    return [*files, *filter(Path.is_file, [chapter])]


def _read(path: Path, is_named: bool) -> Iterator[FoundVector]:
    """A file's vectors. A checkout has fixtures on other subjects, so only a named file has to be known."""
    text = read_text(path)
    doubled: list[str] = []

    def as_object(pairs: list[tuple[str, Json]]) -> JsonObject:
        if len(members := dict(pairs)) < len(pairs):
            doubled.append(Counter(key for key, _ in pairs).most_common(1)[0][0])
        return members

    is_chapter = path.suffix.lower() in (".md", ".txt")
    try:
        fixture = _examples(text) if is_chapter else json.loads(text, object_pairs_hook=as_object)
    except json.JSONDecodeError as error:
        raise FileError(path, error.lineno, f"not valid JSON: {error.msg}") from None
    except (ValueError, RecursionError):
        raise FileError(path, 1, "the JSON is nested too deeply, or has a number that is too long") from None
    suite = _CHAPTER if is_chapter and fixture["examples"] else _suite_of(fixture)
    if suite and doubled:
        cause = f"the fixture is damaged: an object has the key {show(doubled[0])} twice"
        raise FileError(path, _line(text, doubled[0]), cause)
    if suite:
        check_limits(path, fixture)
        for number, vector in enumerate(_vectors(suite, fixture, path, text), 1):
            if number > MAX_ROWS:
                raise FileError(path, vector.case.line, f"more than {MAX_ROWS:,} vectors", "split the file")
            yield vector
    elif is_named or path.name in (each.file for each in SUITES):
        hint = f"{_KNOWN_FILES}; given a folder, it passes over other fixtures"
        raise FileError(path, 1, "this is not a fixture that readproof knows", hint)
    else:
        yield found(Vector(skipped="this release has no reader for its fixture"), "other", path.stem, path, 1)


def _examples(chapter: str) -> JsonObject:
    starts = islice(_EXAMPLE.finditer(chapter), MAX_ROWS + 1)
    objects = (json.JSONDecoder().raw_decode(chapter, each.start())[0] for each in starts)
    return {"examples": [{**each, "name": f"example_{number}"} for number, each in enumerate(objects, 1)]}


def _suite_of(fixture: Json) -> Suite | None:
    if not isinstance(fixture, dict):
        return None
    signs = [_at(fixture, place) for place in ("runner.entrypoint", "suite", "profile")]
    return next((suite for suite in SUITES if any(sign in suite.signs for sign in signs)), None)


def _at(value: Json, place: str) -> Json:
    for key in place.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _vectors(suite: Suite, fixture: JsonObject, path: Path, text: str) -> Iterator[FoundVector]:
    for violation in load_schema("arkret/vectors", suite.family).violations(fixture):
        cause = ": ".join(
            filter(None, ["the fixture is damaged", show_path(violation.path), violation.cause])
        )
        raise FileError(path, _line(text, *_landmarks(fixture, violation.path)), cause, violation.hint)
    for section, reader in suite.sections.items():
        kind = section.removesuffix("_cases").rpartition(".")[2] if len(suite.sections) > 1 else ""
        for item in _at(fixture, section) or ():
            name = _name(item)
            line = _line(text, section.rpartition(".")[2], item["id"] if suite is _CHAPTER else name)
            try:
                vectors = list(reader(item, fixture))
            except (DamagedError, ValueError, RecursionError) as error:
                raise FileError(path, line, f"the vector {show(name)} is damaged: {error}") from None
            name = ".".join(filter(None, [kind, name.rpartition("vector.encoding.")[2]]))
            yield from (found(vector, suite.family, name, path, line) for vector in vectors)
    for section in fixture:
        if section not in suite.sections and (section.endswith("_cases") or section in _LOOSE_CHECKS):
            vector = Vector(skipped=_LOOSE_CHECKS.get(section, UNKNOWN_FORM))
            yield found(vector, suite.family, section, path, _line(text, section))


def _name(item: JsonObject) -> str:
    return str(item.get("name") or item.get("vector_id") or item.get("case") or "")


def _landmarks(value: Json, keys: Sequence[str | int]) -> Iterator[str]:
    for key in keys:
        value = value[key]
        if isinstance(key, str):
            yield key
        elif isinstance(value, dict) and (name := _name(value)):
            yield name


def _line(text: str, *strings: str) -> int:
    """The line that is reached by finding each of the JSON strings after the one before."""
    position = 0
    for string in strings:
        position = max(position, text.find(f'"{string}"', position))
    return text.count("\n", 0, position) + 1
