"""The workload against a user's server, and its figures."""

from dataclasses import replace
from xml.etree import ElementTree

from outcomes import outcome, passed
from readproof.engine.results import Load, TimedCall
from readproof.faults.trials import runs_of, written_cases
from readproof.reports import workload
from serving import served
from support import readproof


def test_one_url_is_enough_to_find_a_lost_update_and_to_get_the_plot(tmp_path):
    with served(tmp_path, "--fault", "update-is-lost-between-devices") as running:
        done = readproof(tmp_path, "run", "-k", "workload[wire]", *running.urls[:2])
    result = done.results["aun/integration/workload[wire]"]
    assert (result["status"], result["blamed"]) == ("failed", "one.test"), done.output
    assert "behind one whose report was confirmed" in result["reason"]
    assert "336 of 336 calls by 7 devices succeeded" in done.output
    plot = (tmp_path / "reports/workload.svg").read_text("utf-8")
    assert plot.count("h0") == 336
    assert plot in (tmp_path / "reports/report.html").read_text("utf-8")


def test_the_figures_leave_out_idle_time_and_failed_calls():
    calls = [TimedCall("report", 0, 10, True), TimedCall("query", 5, 15, True)]
    calls += [TimedCall("send", 900, 20, True), TimedCall("report", 30, 5000, False)]
    (instance,) = runs_of(written_cases()["workload"][0])
    told = outcome(replace(passed(instance), case="<a>", load=Load(2, tuple(calls), (("restart", 35),))))
    figures = "3 of 4 calls by 2 devices succeeded, 75 a second; latency p50 15, p95 20, p99 20 ms"
    assert workload.figures(told) == {"<a>": figures}
    assert {"<a>: passed", figures, "restart"} <= {*ElementTree.fromstring(workload.render(told)).itertext()}
    assert workload.render(outcome(passed(instance))) == ""
