"""The python sample, misbehaving when a call's topic is `do:NAME`. It logs every topic to $TOPIC_LOG."""

import asyncio
import os
import signal
import subprocess
import sys
import threading
from importlib import import_module
from pathlib import Path

sys.path.append(os.environ["SAMPLE"])
agent = import_module("agent")
answer_as_ever = agent.answer


def raw(data):
    agent.CONTROL.buffer.write(data)
    agent.CONTROL.flush()


def for_ever(act):
    while True:
        act()


def hang(_):
    threading.Event().wait()


def leave_a_child(_):
    child = subprocess.Popen([sys.executable, "-c", "import signal; signal.pause()"])
    beside_the_log("child.pid").write_text(str(child.pid))
    os._exit(7)


def signal_the_harness(number):
    def act(request):
        if (armed := beside_the_log("armed")).exists():
            harness = int(armed.read_text())
            armed.unlink()
            os.kill(harness, number)
            if number == signal.SIGKILL:
                os._exit(0)
            return True
        return False

    return act


def hang_up(number):
    """Signals the harness and then hangs, so that only a kill ends this process."""

    def act(request):
        beside_the_log("agent.pid").write_text(str(os.getpid()))
        signal_the_harness(number)(request)
        hang(request)

    return act


def stop_reading(_):
    agent.answer = lambda *_: asyncio.sleep(0)
    return True


def refuse(request):
    agent.write({"id": request["id"], "error": {"kind": "sdk", "message": "no"}})
    return True


def beside_the_log(name):
    return Path(os.environ["TOPIC_LOG"]).with_name(name)


def refuse_once(request):
    if not (seen := beside_the_log("refused")).exists():
        seen.touch()
        return refuse(request)
    return False


def need_the_lock(request):
    """The first process to get here keeps the lock for as long as it lives."""
    from filelock import FileLock

    try:
        LOCK.append(LOCK[0] if LOCK else FileLock(beside_the_log("lock")).acquire(blocking=False))
    except TimeoutError:
        return refuse(request)
    return False


def log_pid(_):
    with beside_the_log("pids.log").open("a") as log:
        print(os.getpid(), os.getppid(), file=log)


LOCK = []
ACTS = {
    "nothing": lambda _: None,
    "refuse-once": refuse_once,
    "need-the-lock": need_the_lock,
    "log-pid": log_pid,
    "kill-the-worker": lambda _: os.kill(os.getppid(), signal.SIGKILL),
    "refuse": refuse,
    "exit": lambda _: os._exit(7),
    "hang": hang,
    "stop-reading": stop_reading,
    "flood-stdout": lambda request: for_ever(
        lambda: agent.write({"device": request["device"], "handler": "h", "data": 1})
    ),
    "flood-stderr": lambda _: for_ever(lambda: os.write(2, b"noise\n" * 1000)),
    "garbage": lambda _: raw(b"INFO connected\n"),
    "invalid-utf-8": lambda _: raw(b"\xff\xfe\n"),
    "endless-line": lambda _: for_ever(lambda: raw(b"x" * 65536)),
    "answer-twice": lambda request: agent.write({"id": request["id"], "result": {"states": []}}),
    "unknown-id": lambda _: agent.write({"id": 99999, "result": None}),
    "leave-a-child": leave_a_child,
    "sigkill": signal_the_harness(signal.SIGKILL),
    "sigint": signal_the_harness(signal.SIGINT),
    "sigterm": signal_the_harness(signal.SIGTERM),
    "sighup-and-hang": hang_up(signal.SIGHUP),
    "sigterm-and-hang": hang_up(signal.SIGTERM),
}


async def answer(devices, request):
    """An act that returns true swallows the request."""
    if topic := request.get("params", {}).get("topic_key", ""):
        with Path(os.environ["TOPIC_LOG"]).open("a") as log:
            print(topic, file=log)
    if topic.startswith("do:"):
        print(f"last words before {topic}", file=sys.stderr, flush=True)
        if ACTS[topic[3:]](request):
            return
    await answer_as_ever(devices, request)


agent.HELLO["sdk"] = {"name": "scripted", "version": "1"}
agent.answer = answer
asyncio.run(agent.main())
