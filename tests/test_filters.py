import pytest
from _pytest.mark.expression import Expression
from hypothesis import given
from hypothesis import strategies as st

from readproof.catalogue.filters import narrow
from readproof.catalogue.lineups import with_lineup
from readproof.catalogue.loading import built_in_cases
from readproof.errors import UsageError

RUNS = [with_lineup(case, ("go",)) for case in built_in_cases()[::20] if not case.matrix]
TOKENS = ["and", "or", "not", "(", ")", "group", "GROUP", "p2p", "sdk", "aun/sdk/", "[go]", "e", "AND", "&"]


def by_pytest(text, matches):
    expression = Expression.compile(text)
    return [run for run in RUNS if expression.evaluate(lambda word, run=run: matches(run, word.lower()))]


WORDS = st.sampled_from(TOKENS[5:-1])
WELL_FORMED = st.recursive(
    WORDS,
    lambda inner: st.builds(
        str.format, st.sampled_from(["{} and {}", "{} or {}", "not {}", "({})"]), inner, inner
    ),
)


@given(WELL_FORMED | st.lists(st.sampled_from(TOKENS), min_size=1, max_size=5).map(" ".join))
def test_expressions_mean_what_they_do_in_pytest(text):
    try:
        by_tag = by_pytest(text, lambda run, word: word in run.case.labels)
    except SyntaxError:
        with pytest.raises(UsageError, match="expected"):
            narrow(RUNS, text, "")
        return
    by_id = by_pytest(text, lambda run, word: any(word in each for each in (run.id, *run.case.labels)))
    assert (narrow(RUNS, "", text), narrow(RUNS, text, "")) == (by_tag, by_id)


def test_a_blank_expression_selects_all():
    assert narrow(RUNS, " ", "") == RUNS


def test_deep_nesting_is_refused():
    with pytest.raises(UsageError, match="nested"):
        narrow(RUNS, "(" * 5000, "")


def test_the_tag_server_selects_the_cases_with_no_sdk():
    runs = [with_lineup(case, ("python",)) for case in built_in_cases() if not case.matrix]
    with_no_sdk = [run for run in runs if set(run.agents.values()) == {"wire"}]
    assert narrow(runs, "", "server") == with_no_sdk != []
