"""Both ends of the channel to a worker that xdist started. It is a pytest plugin in that worker."""

import asyncio
import itertools
import pickle
import signal
import threading
from collections.abc import Collection
from concurrent.futures import Future
from contextlib import closing, suppress
from functools import partial
from typing import Any

import msgspec
import pytest

from readproof.agents.specs import parse_specs
from readproof.catalogue.model import CaseInstance
from readproof.engine.judging import broken
from readproof.errors import BrokenError, ReadproofError
from readproof.runs.scheduling.job import Job, start_worker
from readproof.runs.scheduling.worker import Attempt, Worker
from readproof.system import block_interrupts, collect_garbage_rarely, interrupt_on_termination

INPUT = "readproof"
_CANCEL = "cancel"


class RemoteWorker:
    """Stands for a `Worker` in another process. xdist's threads call `connect` and deliver the replies."""

    def __init__(self) -> None:
        self._channel = Future[Any]()
        self._numbers = itertools.count()
        self._replies: dict[int, Future[Any]] = {}
        self._lock = threading.RLock()
        self._is_closed = False

    @property
    def _is_connected(self) -> bool:
        return self._channel.done()

    def connect(self, channel: Any) -> None:
        channel.setcallback(self._receive)
        with self._lock:
            channel.send(None) if self._is_connected else self._channel.set_result(channel)

    def disconnect(self, for_good: bool) -> None:
        """Tells the process, if it lives, to cancel its cases and exit. Later requests wait for another."""
        with self._lock:
            self._send(None)
            self._is_closed |= for_good
            if self._is_connected:
                self._channel = Future()
            if self._is_closed:
                self._channel.set_result(None)
            while self._replies:
                self._replies.popitem()[1].set_result("its process ended")

    async def attempt(self, number: int, instance: CaseInstance) -> Attempt:
        try:
            attempt: Attempt = await self._ask("attempt", number, instance)
        except BrokenError as error:
            return Attempt(instance, broken(instance, error))
        attempt.instance = instance
        return attempt

    async def hear_out(self, attempt: Attempt) -> Attempt:
        try:
            final: Attempt = await self._ask("hear_out", attempt)
        except BrokenError as error:
            return Attempt(attempt.instance, broken(attempt.instance, error))
        final.instance = attempt.instance
        return final

    async def end_agents(self, names: Collection[str]) -> None:
        with suppress(BrokenError):
            await self._ask("end_agents", names)

    async def _ask(self, method: str, *arguments: object) -> Any:
        while not self._is_connected:
            await asyncio.shield(asyncio.wrap_future(self._channel))
        number, reply = next(self._numbers), Future[Any]()
        reply.set_running_or_notify_cancel()  # Or a second Ctrl-C would cancel it before it is set.
        with self._lock:
            self._replies[number] = reply
            if not self._send(pickle.dumps((number, method, arguments))):
                self._replies.pop(number).set_result("it is gone")
        answered = asyncio.wrap_future(reply)
        try:
            await asyncio.shield(answered)
        except asyncio.CancelledError:
            self._send(pickle.dumps((number, _CANCEL, ())))
            await answered
            raise
        if isinstance(answer := answered.result(), str):
            raise BrokenError(f"the worker broke: {answer}")
        return answer

    def _send(self, message: bytes | None) -> bool:
        with self._lock, suppress(OSError):
            if self._is_connected and (channel := self._channel.result()):
                channel.send(message)
                return True
        return False

    def _receive(self, message: bytes) -> None:
        """A text in place of an answer says what went wrong."""
        number, answer = pickle.loads(message)
        with self._lock:
            if reply := self._replies.pop(number, None):
                reply.set_result(answer)


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: pytest.Session) -> bool | None:
    if not (given := getattr(session.config, "workerinput", {}).get(INPUT)):
        return None
    # Ctrl-C reaches every process. The run then cancels this one's cases, and waits for their clean-up.
    signal.signal(signal.SIGINT, lambda *_: None)
    interrupt_on_termination()
    block_interrupts(False)
    collect_garbage_rarely()
    job, channel = msgspec.json.decode(given[0], type=Job), given[1]
    try:
        worker = start_worker(job, {spec.name: spec for spec in parse_specs(job.specs)})
    except ReadproofError as error:
        for message in iter(channel.receive, None):
            if (request := pickle.loads(message))[1] != _CANCEL:
                channel.send(pickle.dumps((request[0], error.cause)))
        return True
    with closing(worker):
        worker.loop.run(_serve(worker, channel))
    return True


async def _serve(worker: Worker, channel: Any) -> None:
    """Calls the worker's methods as asked, until the run ends or dies."""

    def reply(number: int, task: asyncio.Task[Any]) -> None:
        del running[number]
        answer = None if task.cancelled() else repr(task.exception()) if task.exception() else task.result()
        with suppress(OSError):
            channel.send(pickle.dumps((number, answer)))

    def deliver(message: bytes | None) -> None:
        with suppress(RuntimeError):  # The channel ends after the loop has.
            loop.call_soon_threadsafe(messages.put_nowait, message)

    # No signal concerns this loop, and on Windows one that fails to wake it prints a traceback.
    signal.set_wakeup_fd(-1)
    loop, messages = asyncio.get_running_loop(), asyncio.Queue[bytes | None]()
    running: dict[int, asyncio.Task[Any]] = {}
    channel.setcallback(deliver, endmarker=None)
    while message := await messages.get():
        number, method, arguments = pickle.loads(message)
        if method != _CANCEL:
            running[number] = asyncio.create_task(getattr(worker, method)(*arguments))
            running[number].add_done_callback(partial(reply, number))
        elif number in running:
            running[number].cancel()
    for task in running.values():
        if not task.cancelling():
            task.cancel()
    await asyncio.gather(*running.values(), return_exceptions=True)
