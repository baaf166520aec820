"""Files as people write them: read alike, or refused with file, line and cause."""

import textwrap

import pytest

from readproof.agents.manifest import read_manifest
from readproof.catalogue.lineups import instances_of
from readproof.catalogue.loading import load_cases
from readproof.errors import UsageError
from readproof.runs.known.file import read_known_file
from support import readproof, scripted_agent, write

CASE = """\
profile: aun
cases:
  - id: inbox  # 收件箱
    title: 已读
    phase: sdk
    covers: [AUN-API-01]
    devices: {phone: alice}
    steps:
      - &ask {as: phone, call: message.read_state, params: {topic_key: 收件箱}, expect: {states: []}}
      - *ask
"""
MANIFEST = "name: mine  # 我的\ncommand: [python, agent.py]\n"
KNOWN = "agents:\n  mine:\n    - {case: inbox, step: 1, mismatch: x, reason: 已知}\n"
READERS = {
    "case": (CASE, lambda path: [case.source for case in load_cases([path])]),
    "manifest": (MANIFEST, lambda path: (read_manifest(path).name, read_manifest(path).command)),
    "known": (KNOWN, lambda path: read_known_file(path).entries),
}
SAME = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "blank-lines": lambda text: f"\n\n{text}\n\n".replace("\n", "\n\n").encode(),
    "document-marks": lambda text: f"---\n{text}...\n".encode(),
    "no-last-newline": lambda text: text.rstrip().encode(),
}
REFUSED = {
    "empty": (lambda _: b"", ":1: the file is empty"),
    "comments-only": (lambda _: b"# nothing\n", ":1: the file is empty"),
    "utf-16": (lambda text: text.encode("utf-16"), ":1: the file's encoding is not UTF-8"),
    "gbk": (lambda text: text.encode("gbk"), "the file's encoding is not UTF-8"),
    "tab": (lambda text: f"{text}x:\n\ty: 1\n".encode(), "a tab is used for indentation"),
    "newer": (lambda text: f"format: 2\n{text}".encode(), ":1: format 2 is newer"),
    "too-large": (lambda text: text.encode() + b"#" * 9 * 2**20, "larger than 8 MiB"),
    "too-deep": (lambda _: b"a: " + b"[" * 200, "nested more than 64"),
    "far-too-deep": (lambda _: b"a: " + b"[" * 100_000, "nest"),
    "alias-bomb": (
        lambda _: "".join(
            f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" if n else "a1: &a1 [x]\n" for n in range(12)
        ).encode(),
        "more than 1,000,000 values",
    ),
}


def saved(tmp_path, content):
    (path := tmp_path / "résumé files" / "my file.yml").parent.mkdir(exist_ok=True)
    path.write_bytes(content)
    return path


@pytest.mark.parametrize("kind", READERS)
@pytest.mark.parametrize("variant", SAME)
def test_a_variant_reads_as_the_clean_file(tmp_path, kind, variant):
    text, read = READERS[kind]
    clean = read(saved(tmp_path, text.encode()))
    assert clean
    assert read(saved(tmp_path, SAME[variant](text))) == clean


@pytest.mark.parametrize("kind", READERS)
@pytest.mark.parametrize("flaw", REFUSED)
def test_a_flawed_file_is_refused(tmp_path, kind, flaw):
    (text, read), (spoil, cause) = READERS[kind], REFUSED[flaw]
    with pytest.raises(UsageError) as refusal:
        read(saved(tmp_path, spoil(text)))
    assert "my file.yml:" in refusal.value.cause
    assert cause in refusal.value.cause


@pytest.mark.parametrize(
    ("old", "new", "cause", "hint"),
    [
        ("title:", "titel:", ":4: unknown key 'titel'", "did you mean 'title'?"),
        ("phase: sdk", "phase: sdk\n    phase: e2e", ":6: duplicate key 'phase', first used on line 5", ""),
        ("as: phone", "as: fone", ":9: undefined device 'fone'", "phone"),
        ("topic_key: 收件箱", "topic_key: $hello.id", ":9: undefined saved value 'hello'", "$$"),
        ("AUN-API-01", "AUN-API-99", ":6: unknown requirement 'AUN-API-99'", "AUN-API"),
        ("expect:", "expct:", ":9: unknown key 'expct'", "did you mean 'expect'?"),
        ("- *ask", "- {as: phone, no_event: read_state_sync}", ":10: no barrier can show", "later one"),
        ("- *ask", "- {repeat: 200000, steps: [*ask]}", ":10: this repeats to more than", ""),
        ("phase: sdk", "phase: sdk\n    table: scopes.p3p", ":6: the table 'scopes' has no row 'p3p'", "p2p"),
    ],
)
def test_a_mistake_in_a_case_is_named(tmp_path, old, new, cause, hint):
    with pytest.raises(UsageError) as refusal:
        load_cases([saved(tmp_path, CASE.replace(old, new).encode())])
    assert cause in refusal.value.cause
    assert hint in refusal.value.hint


def test_scalars_follow_yaml_1_2_and_only_our_own_words_lose_their_case(tmp_path):
    text = CASE.replace("{topic_key: 收件箱}", "{a: on, b: no, c: 12:30, d: 010, E: Inbox}").replace(
        "sdk", "SDK"
    )
    (case,) = load_cases([saved(tmp_path, text.replace("AUN-API", "aun-api").encode())])
    assert case.steps[0].fields["params"] == {"a": "on", "b": "no", "c": "12:30", "d": 10, "E": "Inbox"}
    assert (case.phase, case.covers) == ("sdk", ("AUN-API-01",))


def test_a_matrix_has_a_limit(tmp_path):
    cast = "matrix: {devices: [phone, b, c, d, e], combine: all}\n"
    cast += "    devices: {phone: u, b: u, c: u, d: u, e: u}"
    (case,) = load_cases([saved(tmp_path, CASE.replace("devices: {phone: alice}", cast).encode())])
    with pytest.raises(UsageError, match="more than 1,000 combinations"):
        instances_of(case, list("vwxyz"))


def test_a_run_works_in_an_ascii_locale_and_a_folder_with_accents(tmp_path):
    path = saved(tmp_path, CASE.encode("utf-8-sig"))
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = readproof(path.parent, "run", ".", "--agent", "python", "-v", env=locale)
    assert done.statuses == {"inbox[python]": "passed"}, done.output


def test_a_bad_file_is_exit_2_before_any_agent_starts(tmp_path):
    path = write(tmp_path / "bad.yaml", textwrap.dedent(CASE).replace("title", "titel"))
    done = readproof(tmp_path, "run", path, "--agent", scripted_agent(tmp_path))
    assert (done.code, done.output.splitlines()[0]) == (2, "error: bad.yaml:4: unknown key 'titel'")
    assert not (tmp_path / "reports/journal.jsonl").exists()
