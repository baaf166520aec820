"""Which of an SDK's log lines stand in a failure's evidence."""

from readproof.check.evidence import evidence_in
from readproof.engine.history import History, Identified, Logged
from readproof.engine.results import Finding
from readproof.wire.frames import Frame

AID = "alice-1a2b3c4d.one.test"


def shown(before, after):
    """Each line is its step and its text. They lie around the frame that a finding cites."""
    notice = Frame("phone", "down", "event", "message.received", "", {"params": {"id": "message-7"}}, step=2)
    before, after = ([Logged("sdk", text, step=step) for step, text in lines] for lines in (before, after))
    entries = [Identified("phone", {"aid": AID}, 0), *before, notice, *after]
    for index, entry in enumerate(entries):
        entry.index = index
    finding = Finding("must", 2, 1, "phone", "sdk", "model", (), evidence=(notice.index,))
    cited = (entries[index] for index in evidence_in(History("aun", {}, entries), [finding]))
    return [each.text for each in cited if isinstance(each, Logged)]


def test_a_complaint_of_an_earlier_step_is_shown_and_one_of_the_set_up_is_not():
    before = [(0, "cache read failed"), (1, "pull failed: bad envelope")]
    assert shown(before, [(2, "cache read failed"), (2, "idle")]) == ["pull failed: bad envelope"]


def test_a_complaint_about_the_device_alone_gives_way_to_a_line_about_the_evidence():
    after = [(2, f"profile read failed for {AID}"), (2, "put message-7 aside")]
    assert shown([], after) == ["put message-7 aside"]


def test_with_nothing_better_the_lines_just_after_the_evidence_are_shown():
    assert shown([(1, "connecting")], [(2, "reconnect success")]) == ["reconnect success"]
