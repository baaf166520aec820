"""One lapse of an AUN SDK gives one finding, and a feature that is only claimed passes nothing."""

import shlex
import sys

import pytest

from readproof.catalogue.loading import built_in_cases
from support import ROOT, faulty, readproof

LAPSES = {
    "server-signature-is-unchecked": "forged-server-signature-is-refused",
    "server-chain-is-unchecked": "untrusted-server-is-refused",
    "protocol-is-left-out": "protocol-is-declared",
    "group-capability-is-left-out": "group-capability-is-declared",
    "peer-pull-capability-is-left-out": "peer-pull-capability-is-declared",
    "bytes-after-the-upgrade-are-lost": "challenge-comes-with-the-upgrade",
    "hint-without-a-sender-is-ignored": "hint-names-no-sender",
    "absent-has-more-means-no-more": "group-page-has-no-has-more",
    "unknown-result-field-is-an-error": "unknown-result-fields-are-ignored",
    "unready-list-of-senders-is-empty": "list-of-senders-is-not-ready",
}
# An SDK that never checks the server's signature does not check it the second time either.
AT_A_LATER_LOGIN = ("later-login-checks-the-server-too", "trusted-name-vouches-for-no-other-root")
AUN_CASES = [case for case in built_in_cases() if case.profile == "aun"]
FEATURES = sorted({name for case in AUN_CASES for name in case.requires} - {"ordered_events"})


def cases_with(done, *statuses):
    named = (name for name, status in done.statuses.items() if status in statuses)
    return {name.partition("[")[0].partition(".")[0] for name in named}


def test_an_sdk_with_many_lapses_fails_one_case_for_each(tmp_path):
    selection = ["--profile", "aun", "-m", "contract or connection or messaging or e2e", "--keep-going"]
    done = readproof(tmp_path, "run", "--agent", faulty("lax", *LAPSES), *selection, "--timeout-scale", "0.3")
    assert cases_with(done, "failed", "warned", "error") == {*LAPSES.values(), *AT_A_LATER_LOGIN}


@pytest.mark.parametrize("feature", FEATURES)
def test_a_feature_that_is_only_claimed_fails_each_of_its_cases(tmp_path, feature):
    first_rows = {case.base_id: case.id for case in reversed(AUN_CASES) if feature in case.requires}
    agent = "claiming=" + shlex.join([sys.executable, str(ROOT / "tests/agents/claiming.py"), feature])
    selection = ["-k", f"claiming and ({' or '.join(first_rows.values())})", "--keep-going"]
    done = readproof(tmp_path, "run", "--agent", agent, *selection, "--timeout-scale", "0.1")
    # A ring needs the lone agent's partner, which does not encrypt.
    assert cases_with(done, "failed", "warned") >= set(first_rows) - {"four-in-a-group"} != set(), done.output
