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
    group.addoption("--readproof-timeout-scale", type=float, default=1.0, help="multiply all timeouts")
    group.addoption("--readproof-job", help="used by `readproof run` to brief its workers")


def pytest_configure(config: pytest.Config) -> None:
    if (
        config.getoption("readproof_job")
        or config.getoption("readproof_agent")
        or config.getini("readproof_agent")
    ):
        from readproof.plugin.configuring import configure

        configure(config)
