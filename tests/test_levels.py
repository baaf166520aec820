"""A result's level is that of the requirement which it cites, and a pass is earned."""

from dataclasses import replace

import pytest

from readproof.catalogue.loading import built_in_cases
from readproof.catalogue.requirements import all_requirements
from readproof.engine.results import Status
from readproof.faults import trials
from readproof.faults.campaign import Campaign
from readproof.faults.library import library
from readproof.faults.trials import runs_of, try_graft, written_cases
from readproof.reports.failures import failure_text
from readproof.runs.outcome.coverage import checked_requirements


def test_a_case_that_can_warn_cites_a_should():
    levels = {name: each.level for name, each in all_requirements().items()}
    unfounded = {
        case.base_id
        for case in built_in_cases()
        if {levels[name] for name in case.covers} == {"must"}
        and any(step.level == "should" or "warns_if" in step.fields for step in case.all_steps())
    }
    assert not unfounded


def test_a_case_that_fails_for_a_should_fails_the_campaign(monkeypatch):
    fault, name = library()["reporter-is-not-told"], "two-members-read-one-message"
    (fair,) = try_graft(fault.name, [name], True, 0.2)
    assert (bool(fair.hit), Campaign([fault], ["aun"], False, [fair]).is_clean) == (True, True)
    (case,) = written_cases()[name]
    steps = tuple(replace(step, fields={**step.fields, "level": "must"}) for step in case.steps)
    monkeypatch.setitem(written_cases(), name, [replace(case, steps=steps)])
    (strict,) = try_graft(fault.name, [name], True, 0.2)
    assert (strict.is_too_strict, Campaign([fault], ["aun"], False, [strict]).is_clean) == (True, False)


@pytest.mark.parametrize(("is_sent", "status"), [(True, Status.PASSED), (False, Status.UNSUPPORTED)])
def test_a_built_in_case_whose_rule_never_fired_earns_nothing(is_sent, status):
    (case,) = written_cases()["connect-gives-up-a-refused-token"]
    rule = next(step for step in written_cases()["failed-connect-can-be-repeated"][0].steps)
    method = "auth.connect" if is_sent else "meta.status"
    rule = replace(rule, fields={"as": "phone", "rewrite": {"request": method}, "with": {"params.note": "x"}})
    (instance,) = runs_of(replace(case, steps=(rule, *case.steps)))
    result = trials.worker().run(instance, None, 1)
    assert (result.status, "never fired" in result.reason) == (status, not is_sent)
    assert checked_requirements([result])["sdk"].checked == is_sent


def test_a_warning_cites_no_must():
    (instance,) = runs_of(written_cases()["every-slot-hears-an-advance"][0])
    result = trials.worker().run(instance, library()["one-slot-of-a-device-is-told"], 0.02)
    text = failure_text(result, []).plain
    assert (result.status, "AUN-EVENT-15 (should)" in text, "(must)" in text) == (Status.WARNED, True, False)


def test_a_case_that_a_warning_ends_early_credits_no_must():
    (case,) = written_cases()["later-connect-wins"][:1]
    query = replace(case.steps[0], fields={**case.steps[0].fields, "level": "should"})
    loss = replace(query, verb="drop", fields={"as": "phone", "drop": {"response": "message.read_state"}})
    (instance,) = runs_of(replace(case, steps=(loss, query, *case.steps)))
    result = trials.worker().run(instance, None, 0.05)
    assert (case.covers, result.status) == (("AUN-CONN-20", "AUN-SYNC-02"), Status.WARNED)
    assert result.covers == ("AUN-CONN-20",)


def test_a_call_that_the_next_identity_sends_breaks_only_advice():
    fault = library()["sixth/calls-buffered-for-a-reconnect-go-to-the-next-identity"]
    (trial,) = try_graft(fault.name, ["unfinished-send-is-not-the-next-identitys"], True, 1)
    assert (bool(trial.hit), trial.is_too_strict) == (True, False)
