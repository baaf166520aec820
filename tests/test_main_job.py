from support import readproof


def test_the_documented_example_passes(tmp_path):
    done = readproof(tmp_path, "run", "--agent", "python", "-k", "offline-device-catches-up")
    assert done.code == 0, done.output
    assert done.statuses["offline-device-catches-up[python]"] == "passed"
