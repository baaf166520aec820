"""A case may hold any frame of a login, make a move and go on, and no correct SDK is blamed for it."""

import itertools

import pytest

from in_process import QUERY, Sdk, run, told
from readproof.errors import CaseError
from support import PASSING_STEP, case, faulty, readproof, write_cases


def phone(**step):
    return {"as": "phone", **step}


FRAMES = [
    {kind: f"auth.{name}"}
    for name in ("aid_login1", "aid_login2", "connect")
    for kind in ("request", "response")
]
MOVES = {
    "nothing": [],
    **{name: [phone(do=name)] for name in ("drop", "disconnect", "restart")},
    "switch": [phone(do="switch", user="carol")],
}
RELEASE, END = {"release": "login"}, {"await": "first", "either": True}
WORKS = [phone(event="read_state_sync", where={"errors": []}), PASSING_STEP]


def crossings():
    away = {"devices": {"phone": {"user": "alice", "connected": False}}, "users": {"carol": {}}}
    for (number, frame), (move, steps) in itertools.product(enumerate(FRAMES), MOVES.items()):
        begin = [phone(do="connect", pending="first"), phone(frame=frame), *steps]
        keys = away if move == "switch" else {"devices": away["devices"]}
        back = [] if move in ("nothing", "restart", "switch") else [phone(do="connect")]
        held = [phone(hold=frame, name="login"), *begin, RELEASE]
        yield case(f"held-{number}-{move}", *held, END, *back, *WORKS, **keys)
        if move in ("nothing", "drop"):
            yield case(f"online-{number}-{move}", *held, END, phone(do="online"), *WORKS, **keys)
            yield case(
                f"lost-{number}-{move}", phone(drop=frame), *begin, END, phone(do="online"), *WORKS, **keys
            )


def reconnects():
    for number, frame in enumerate(FRAMES):
        leave = [phone(expire="access_token"), phone(expire="refresh_token")] * (number < 4)
        held = [*leave, phone(hold=frame, name="login"), phone(do="drop")]
        steps = [*held, phone(do="reconnect", pending="first"), {"fired": "login"}, RELEASE]
        if frame != {"request": "auth.connect"}:  # The drop itself holds that one.
            yield case(f"again-{number}", *steps, {"await": "first"}, *WORKS)


def test_every_login_frame_meets_every_move(tmp_path):
    path = write_cases(tmp_path / "c.yaml", *crossings(), *reconnects())
    done = readproof(tmp_path, "run", path, "--agent", "python", "--keep-going")
    assert set(done.statuses.values()) == {"passed"}, done.output


def test_online_leaves_a_drop_to_the_sdk_and_finds_one_that_stays_away(tmp_path):
    steps = [phone(do="online"), phone(do="drop"), phone(do="online"), *WORKS]
    path = write_cases(tmp_path / "c.yaml", case("back", {"repeat": 12, "steps": steps}))
    agents = ["--agent", "python", "--agent", faulty("away", "ten-reconnects-in-a-lifetime")]
    done = readproof(tmp_path, "run", path, *agents, "--keep-going", "--timeout-scale", "0.2")
    assert done.statuses == {"back[python]": "passed", "back[away]": "failed"}, done.output
    assert "the SDK did not reconnect" in done.output


def test_online_connects_an_sdk_that_cannot_reconnect():
    context = run("{as: phone, do: drop}", "{as: phone, do: online}", QUERY)
    assert (told(context), context.devices["phone"].connects) == ("", 2)


def test_a_connect_that_the_case_keeps_from_returning_is_the_cases_mistake():
    with pytest.raises(CaseError, match="add `pending: NAME`"):
        run(
            "{as: phone, hold: {request: auth.aid_login2}, name: login}",
            "{as: phone, do: connect}",
            devices={"phone": {"user": "alice", "connected": False}},
            timeout_scale=0.02,
        )


@pytest.mark.parametrize("move", ["connect", "restart", "switch, new_device: true"])
@pytest.mark.parametrize("is_before_login", [True, False])
def test_a_late_catch_up_of_the_old_connection_is_not_taken_for_the_new_one(move, is_before_login):
    class Late(Sdk):
        """It is ready for calls only after its catch-up, which begins once the harness has had to wait."""

        is_ready, connects = False, 0

        async def connect(self, usual, fields):
            def report(*errors):
                self.is_ready = not errors
                catch_up = {
                    "owner_aid": self.context.saved["alice"]["aid"],
                    "states": [],
                    "errors": [*errors],
                }
                self.emit(fields["device"], "read_state_sync", catch_up)

            self.connects += 1
            if self.connects > 1 and is_before_login:
                report({"error": "lost"})
            await usual()
            if self.connects == 1:
                report()
                return
            if not is_before_login:
                report({"error": "lost"})
            waiting = self.context.briefly_until

            async def briefly_until(device, look):
                if not (look() or self.is_ready):
                    report()
                return await waiting(device, look)

            self.context.briefly_until = briefly_until

        async def call(self, usual, fields):
            self.was_ready_for_call = self.is_ready
            return await usual()

    sdk = Late()
    run("{as: phone, do: drop}", f"{{as: phone, do: {move}}}", QUERY, sdk=sdk)
    assert sdk.was_ready_for_call
