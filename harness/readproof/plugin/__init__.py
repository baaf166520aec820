"""The pytest plugin. It does and imports nothing more until an agent or its fixture is named."""

from collections.abc import Callable, Generator, Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from readproof.testing import Gateway

_JUDGE = pytest.StashKey[Callable[[BaseException | None], None]]()
_OPTIONS = {
    "agent": "run readproof's cases with this agent: a built-in name, a folder, or NAME=COMMAND",
    "cases": "case files or folders to run instead of the built-in catalogue",
    "known-failures": "a known-failures file",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("readproof")
    for name, description in _OPTIONS.items():
        group.addoption(f"--readproof-{name}", action="append", default=[], help=f"{description}; repeatable")
        parser.addini(f"readproof_{name.replace('-', '_')}", f"{description}; one per line", type="linelist")
    group.addoption("--readproof-timeout-scale", help="multiply all timeouts; or set READPROOF_TIMEOUT_SCALE")


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    """Finds the agents and the cases. `--help` and its like start no session, and so no agent."""
    config = session.config
    has_agent = config.getoption("readproof_agent") or config.getini("readproof_agent")
    if config.getoption("readproof_cases") and not has_agent:
        raise pytest.UsageError("--readproof-cases needs an agent: add --readproof-agent")
    if has_agent and not _asks_for_other_tests(config):
        from readproof.plugin.configuring import configure

        configure(config)


@pytest.fixture
def readproof_gateway(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Iterator["Gateway"]:
    """A fresh AUN gateway, with identities, raw peers and rules. Its frames are judged when the test ends."""
    from readproof.plugin.gateways import open_gateway

    with open_gateway(request.node, tmp_path_factory.mktemp("readproof")) as (gateway, judge):
        request.node.stash[_JUDGE] = judge
        yield gateway
        del request.node.stash[_JUDGE]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """Judges a gateway as part of its test. At teardown, the test would already count as passed."""
    try:
        yield
    except (Exception, pytest.fail.Exception) as error:
        if judge := item.stash.get(_JUDGE, None):
            judge(error)
        raise
    if judge := item.stash.get(_JUDGE, None):
        judge(None)


def _asks_for_other_tests(config: pytest.Config) -> bool:
    """Whether the command names only files or single tests, and does not itself mention readproof."""
    if any(str(word).startswith("--readproof-") for word in config.invocation_params.args):
        return False
    targets = config.getoption("file_or_dir")
    return bool(targets) and not any((config.invocation_params.dir / each).is_dir() for each in targets)
