"""The pytest plugin. It does nothing, and imports nothing more, until a project names an agent."""

import pytest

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


def _asks_for_other_tests(config: pytest.Config) -> bool:
    """Whether the command names only files or single tests, and does not itself mention readproof."""
    if any(str(word).startswith("--readproof-") for word in config.invocation_params.args):
        return False
    targets = config.getoption("file_or_dir")
    return bool(targets) and not any((config.invocation_params.dir / each).is_dir() for each in targets)
