import json
import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from readproof.catalogue.loading import load_cases
from readproof.catalogue.templates import Operators
from readproof.engine.matching import Matcher
from readproof.engine.results import Result, Status
from readproof.errors import UsageError
from readproof.files.yaml_reader import read_yaml
from readproof.runs.outcome.journal import JOURNAL, Entry, Header, JournalWriter, read_journal
from support import ROOT

text = st.text(st.characters(codec="utf-8"), max_size=8)
scalars = st.none() | st.booleans() | st.integers(-(2**64), 2**64) | st.sampled_from([0.0, 1.0, 1.5]) | text
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(text, inner, max_size=3),
    max_leaves=8,
)
CASE_FILE = (ROOT / "cases/aun/e2e/reconnect.yaml").read_text()


def read_with(reader, content):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "file.yaml").write_bytes(content)
        return reader(path)


def typed(value):
    return json.dumps(value, sort_keys=True)


@given(values)
def test_the_loader_reads_json_with_its_types(value):
    # YAML has no surrogate pairs, so characters beyond U+FFFF are written as they are.
    written = "".join(
        c if " " <= c <= "~" or c > "\uffff" else f"\\u{ord(c):04x}"
        for c in json.dumps([value], ensure_ascii=False)
    )
    assert typed(read_with(read_yaml, written.encode()).value) == typed([value])


@given(st.integers(0, len(CASE_FILE)), st.integers(0, 30), st.text("{}[]:,-&*$\n\t '\"#!|>0a", max_size=4))
def test_a_damaged_case_file_loads_or_is_refused_with_a_line(start, length, insertion):
    damaged = CASE_FILE[:start] + insertion + CASE_FILE[start + length :]
    try:
        assert read_with(lambda path: load_cases([path]), damaged.encode())
    except UsageError as refusal:
        assert refusal.cause.partition("file.yaml:")[2][0].isdigit()


@given(values, values)
def test_an_exact_pattern_matches_only_the_same_value_with_the_same_types(pattern, value):
    exactly = Operators({"$exact": pattern})
    assert Matcher().matches(exactly, pattern)
    assert Matcher().matches(exactly, value) == (typed(pattern) == typed(value))
    assert Matcher().matches(Operators({"$not": exactly}), value) == (typed(pattern) != typed(value))


@given(st.lists(values, max_size=5).flatmap(lambda items: st.tuples(st.just(items), st.permutations(items))))
def test_any_order_matches_each_permutation_and_nothing_longer(pair):
    pattern = Operators({"$any_order": pair[0]})
    assert Matcher().matches(pattern, pair[1])
    assert not Matcher().matches(pattern, [*pair[1], None])


@given(st.lists(st.text(max_size=6), min_size=1, max_size=5), st.floats(0, 1))
def test_a_journal_cut_anywhere_keeps_every_whole_line(reasons, share):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        writer = JournalWriter(
            folder, Header(command="", started="", environment={}, agents=(), planned=()), []
        )
        start = (folder / JOURNAL).stat().st_size
        for number, reason in enumerate(reasons):
            fields = {"case": "", "profile": "aun", "phase": "sdk", "agents": {}, "covers": ()}
            writer.add(Entry(Result(id=str(number), status=Status.PASSED, reason=reason, **fields), {}))
        whole = (folder / JOURNAL).read_bytes()
        (folder / JOURNAL).write_bytes(cut := whole[: start + round(share * (len(whole) - start))])
        kept = [entry.result.reason for entry in read_journal(folder).entries.values()]
    assert kept == reasons[: cut.count(b"\n") - 1]
