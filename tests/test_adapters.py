"""An adapter's own crash is never taken for the SDK's refusal, and `check-agent` names a wrong shape."""

import shlex
import shutil
import sys

import pytest

from readproof.agents.scaffold import write_agent
from readproof.agents.specs import parse_spec
from support import ROOT, case, readproof, write_cases

# An SDK may refuse these params by itself, so only the error's kind tells a refusal from a crash.
MALFORMED = {"as": "phone", "call": "message.read_state", "params": {"topic_key": 7}, "refused": True}

PYTHON_CALL = '        facade, _, name = request["method"].partition(".")\n'
CRASHES = {
    "python": (PYTHON_CALL, '        request["parameters"]\n'),
    "typescript": ("    const { message, group } = this.#client;\n", '    JSON.parse("{");\n'),
    "javascript": ("    const [facade, name] = ", "    params.no.such.field;\n"),
    "go": ("\tmethod, found := map[", '\t_ = r.Params["topic_key"].(string)\n'),
}
LOCAL_REFUSALS = {
    "python": (
        "aun_client/facades.py",
        '        result = await self.client.call(f"{self.service}.read_state", params)\n',
        '        if "topic_key" in params:\n            raise TypeError("not text")\n',
    ),
    "typescript": (
        "aun/facades.ts",
        '    const result = await this.call<{ states: State[] }>("read_state", filters);\n',
        '    if (filters.topic_key) throw new TypeError("not text");\n',
    ),
    "javascript": (
        "aun/client.js",
        "      const { positions } = this.#account;\n",
        '      if (params.topic_key) throw new TypeError("not text");\n',
    ),
}


def insert(path, anchor, text):
    source = path.read_text()
    assert source.count(anchor) == 1
    path.write_text(source.replace(anchor, text + anchor))


def new_agent(tmp_path, language):
    """Returns the adapter's path, and what --agent takes. Python's is spared an environment of its own."""
    adapter = write_agent(language, tmp_path / "mine")
    command = shlex.join([sys.executable, str(adapter.with_name("agent.py"))])
    return adapter, f"mine={command}" if language == "python" else adapter.parent


def malformed_call(tmp_path, agent):
    cases = write_cases(tmp_path / "cases.yaml", case("malformed", MALFORMED))
    done = readproof(
        tmp_path, "run", cases, "--agent", agent, env={"READPROOF_CACHE": str(tmp_path / "cache")}
    )
    return done.statuses["malformed[mine]"]


@pytest.mark.parametrize("language", CRASHES)
def test_a_crash_in_a_new_agents_adapter_is_an_error(tmp_path, language):
    adapter, agent = new_agent(tmp_path, language)
    insert(adapter, *CRASHES[language])
    assert malformed_call(tmp_path, agent) == "error"


def test_a_crash_in_fastauns_adapter_is_an_error(tmp_path):
    fastaun = parse_spec("fastaun")
    fastaun.prepare(lambda _: None)
    adapter = shutil.copy(ROOT / "agents/fastaun/agent.py", tmp_path / "agent.py")
    agent = f"mine={shlex.join([fastaun.launcher.command[0], str(adapter)])}"
    assert malformed_call(tmp_path, agent) == "passed"
    insert(adapter, *CRASHES["python"])
    assert malformed_call(tmp_path, agent) == "error"


@pytest.mark.parametrize("language", LOCAL_REFUSALS)
def test_a_built_in_error_that_the_sdk_raises_is_its_refusal(tmp_path, language):
    adapter, agent = new_agent(tmp_path, language)
    file, anchor, text = LOCAL_REFUSALS[language]
    insert(adapter.parent / file, anchor, text)
    assert malformed_call(tmp_path, agent) == "passed"


def test_a_null_for_an_absent_field_is_named_once(tmp_path):
    adapter, agent = new_agent(tmp_path, "python")
    padding = '        handler = lambda data, report=handler: report({"group_id": None, **data})\n'
    insert(adapter, "        return self.client.on(event, handler)\n", padding)
    checked = readproof(tmp_path, "check-agent", agent)
    assert (checked.code, checked.output.count("group_id")) == (1, 1), checked.output
    assert "leave out an absent field" in checked.output
    done = readproof(tmp_path, "run", "--agent", agent, "--keep-going", "-k", "contract or event-parity")
    assert [name for name, status in done.statuses.items() if status == "failed"] == [
        "absent-field-stays-absent[mine]"
    ]
