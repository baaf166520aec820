"""A case whose devices and steps a running test supplies one by one. The engine has a thread of its own."""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from readproof.activity import ActivitySignal
from readproof.agents.in_process import InProcessAgent
from readproof.catalogue.model import WIRE, Case, CaseInstance, DeviceSpec, Step
from readproof.catalogue.vocabulary import vocabulary_of
from readproof.check.periods import UNOBSERVED
from readproof.engine.case_runner import run_steps, unwatched
from readproof.engine.context import CaseFailed, CaseSetup
from readproof.engine.devices import Device
from readproof.engine.hosting import Hosting
from readproof.engine.results import Result, Status
from readproof.errors import CaseError
from readproof.files.schema import show_path
from readproof.profiles import start_profile
from readproof.runs.case_run import CaseRun
from readproof.system import new_event_loop
from readproof.values import Json, JsonObject

SDK = "sdk"

Value = TypeVar("Value")


class _OwnSdk(InProcessAgent):
    """Stands for an SDK that the test drives itself, so that only its frames are seen."""

    def __init__(self, profile: str, activity: ActivitySignal) -> None:
        super().__init__(profile, activity)
        self.name, self.hello = SDK, replace(self.hello, features=(UNOBSERVED,))
        self.opening: JsonObject = {}

    async def perform(self, op: str, fields: JsonObject) -> Json:
        if op == "open":
            self.opening = fields
        return {"device_id": fields.get("device_id")}


class LiveCase:
    def __init__(self, profile: str, name: str, path: Path, line: int, timeout_scale: float) -> None:
        self._agents: dict[str, str] = {}
        case = Case(name, name, profile, "sdk", (), (), (), {}, {}, None, (), path, line, {})
        self._setup = CaseSetup(CaseInstance(case, (SDK,), self._agents), ActivitySignal(), timeout_scale)
        self._sdk = _OwnSdk(profile, self._setup.activity)
        self._steps = 0
        self._loop = new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="readproof", daemon=True)
        self._thread.start()
        self._profile = self._start(start_profile(profile, Hosting())).result()
        self._case = self._start(self._profile.open_case(self._setup)).result()

    def add_device(self, user: str, name: str, is_raw: bool) -> JsonObject:
        """Returns its `name` and `aid`. The test's own SDK also gets what an agent's `open` would."""
        return self._start(self._add_device(user, name, is_raw)).result()

    def step(self, verb: str, fields: JsonObject, line: int, is_saved: bool = False) -> Future[Json]:
        """Starts a step. With `is_saved`, the future holds what the step saves."""
        return self._start(self._step(verb, fields, line, is_saved))

    def judge(self, folder: Path, failure: str) -> Result:
        """Ends the case, and saves its history unless it passed. `failure` is the test's own, if any."""

        def with_failure(_: CaseInstance, result: Result) -> Result:
            is_only_failure = failure and not result.findings
            return (
                replace(result, status=Status.FAILED, reason=failure, hint="") if is_only_failure else result
            )

        run = CaseRun("", False, folder, False, with_failure, None)
        return self._start(run.run_open(self._case, self._setup, {}, unwatched)).result()

    def close(self) -> None:
        self._start(self._close()).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _start(self, work: Coroutine[None, None, Value]) -> Future[Value]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    async def _add_device(self, user: str, name: str, is_raw: bool) -> JsonObject:
        context, lifecycle = self._case.context, self._case.lifecycle
        name = name or f"{user}{1 + sum(each.user == user for each in context.devices.values())}"
        if name in (*context.devices, *vocabulary_of(context.instance.case.profile).parties):
            raise CaseError(f"the device name '{name}' is taken")
        await lifecycle.add_user(user)
        agent = lifecycle.raw_agent if is_raw else self._sdk
        device = Device(name, DeviceSpec(user), agent, f"{context.nonce}-{len(context.devices)}", user)
        self._agents[name] = WIRE if is_raw else SDK
        context.add_device(device)
        if is_raw:
            await lifecycle.open(device)
            await lifecycle.connect(device)
        else:
            await lifecycle.take_identity(lifecycle.begin_identity(device, "open", True))
        # A socket that names no known device is taken for that of the latest identity.
        context.proxy.expected_party = next(
            (each for each in reversed(self._agents) if self._agents[each] == SDK), ""
        )
        return {**({} if is_raw else self._sdk.opening), **context.saved[name], "name": name}

    async def _step(self, verb: str, fields: JsonObject, line: int, is_saved: bool) -> Json:
        context = self._case.context
        kind = vocabulary_of(context.instance.case.profile).steps[verb]
        self._steps += 1
        name, earlier = f"step{self._steps}", len(context.findings)
        fields = {**fields, "save": name} if is_saved else fields
        for violation in kind.schema.violations(fields):
            raise CaseError(
                "; ".join(filter(None, [f"{show_path(violation.path)}: {violation.cause}", violation.hint]))
            )
        try:
            await run_steps(
                self._case, [Step(verb, self._steps, line, fields, only_looks=kind.only_looks)], unwatched
            )
        except CaseFailed:
            found = context.findings[earlier:]
            raise AssertionError(
                "; ".join(f"{each.where}: {each.mismatches[0].text}" for each in found)
            ) from None
        return context.saved.get(name if is_saved else fields.get("group", ""))

    async def _close(self) -> None:
        await self._case.context.server.close()
        await self._profile.close()
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
