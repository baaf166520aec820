"""Importing what a run will need while it waits for its agents to start."""

import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from importlib import import_module

from readproof.profiles import profile_module
from readproof.reports import html


def preload_servers() -> None:
    _in_background([partial(import_module, name) for name in ("aiohttp.web", "readproof.pki")])


def preload_run(profiles: Iterable[str]) -> None:
    _in_background([html.template, *(partial(profile_module, name) for name in profiles)])


def _in_background(loaders: list[Callable[[], object]]) -> None:
    def load() -> None:
        with suppress(Exception):  # The code that needs it meets the same error, and reports it.
            for loader in loaders:
                loader()

    threading.Thread(target=load).start()
