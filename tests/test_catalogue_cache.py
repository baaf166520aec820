import os

import pytest

from readproof.catalogue import cache, loading
from readproof.errors import FileError
from readproof.resources import CASES
from support import PASSING_STEP, case, readproof, write, write_cases


@pytest.fixture
def checks(tmp_path, monkeypatch):
    """The files that were checked afresh, with an empty cache to begin with."""
    monkeypatch.setenv("READPROOF_CACHE", str(tmp_path / "cache"))
    seen, read = [], loading.read_case_file
    monkeypatch.setattr(loading, "read_case_file", lambda path: seen.append(path) or read(path))
    return seen


@pytest.fixture
def file(tmp_path):
    return write_cases(tmp_path / "cases.yaml", case("one", PASSING_STEP))


def entries(folder):
    return sorted((folder / "cache" / "checked").iterdir())


def test_the_catalogue_comes_back_from_the_cache_unchanged(checks):
    fresh = loading.load_cases([CASES])
    checks.clear()
    assert repr(loading.load_cases([CASES])) == repr(fresh)
    assert not checks


def test_odd_values_keep_their_types(checks, tmp_path):
    odd = [1.0, -0.0, 1e300, 10**99, -(2**63) - 1, True, None, "1", "\u2028é\U0001f600"]
    path = write_cases(tmp_path / "odd.yaml", case("odd", {**PASSING_STEP, "params": {"topic_key": odd}}))
    assert repr(loading.load_cases([path])) == repr(loading.load_cases([path]))
    assert checks == [path]


def test_an_edit_counts_even_with_the_same_size_and_time(checks, file):
    loading.load_cases([file])
    before = file.stat()
    file.write_text(file.read_text().replace('"call"', '"cal1"'))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(FileError):
        loading.load_cases([file])


def test_a_copy_is_known_by_its_own_path(checks, file):
    loading.load_cases([file])
    copy = write(file.with_name("copy.yaml"), file.read_text())
    assert [each.path for each in loading.load_cases([copy])] == [copy]


def test_a_changed_harness_checks_again(checks, file, monkeypatch):
    loading.load_cases([file])
    monkeypatch.setattr(cache, "shared_digests", lambda: {"the harness": "another"})
    loading.load_cases([file])
    assert checks == [file, file]


def test_a_file_saved_during_its_check_is_not_kept(checks, file):
    first = file.read_text()
    cache.cached(file, str, lambda: file.write_text("second") and "second")
    file.write_text(first)
    assert cache.cached(file, str, lambda: "first") == "first"


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda old: old[:-9], lambda old: old.replace(b"one", b"two"), lambda _: b"\xff"],
)
def test_a_damaged_entry_is_replaced(checks, file, tmp_path, damage):
    fresh = loading.load_cases([file])
    for entry in entries(tmp_path):
        entry.write_bytes(damage(entry.read_bytes()))
    assert loading.load_cases([file]) == loading.load_cases([file]) == fresh
    assert checks == [file, file]


def test_a_cache_that_cannot_be_written_costs_only_time(checks, file, tmp_path):
    write(tmp_path / "cache", "a file in the folder's place")
    assert loading.load_cases([file]) == loading.load_cases([file])


def test_the_cache_does_not_grow_without_bound(checks, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MAX_ENTRIES", 3)
    for number in range(5):
        cache._prune.cache_clear()
        loading.load_cases([write_cases(tmp_path / "cases.yaml", case(f"case-{number}", PASSING_STEP))])
    assert len(entries(tmp_path)) == 3


def test_a_run_of_ones_own_file_does_not_read_the_catalogue(tmp_path):
    path = write_cases(tmp_path / "cases.yaml", case("own", PASSING_STEP))
    done = readproof(
        tmp_path, "run", path, "--agent", "python", env={"READPROOF_CACHE": str(tmp_path / "cache")}
    )
    assert (done.code, len(list((tmp_path / "cache/checked").iterdir()))) == (
        0,
        2,
    )  # The other is the requirements.
