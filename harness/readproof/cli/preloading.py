"""Importing what a run will need while it waits for its agents to start."""

import ssl
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from importlib import import_module

from readproof.profiles import profile_module
from readproof.reports import html


def preload_servers(needs_trust_store: bool) -> None:
    def import_aiohttp() -> None:
        """On import it reads the system's certificates twice. That is a tenth of the rerun of one case."""
        if not needs_trust_store:
            ssl.SSLContext.set_default_verify_paths = lambda _: None  # type: ignore[assignment]
        try:
            import_module("aiohttp.web")
        finally:
            if not needs_trust_store:
                del ssl.SSLContext.set_default_verify_paths

    _in_background([import_aiohttp, partial(import_module, "readproof.pki")])


def preload_run(profiles: Iterable[str]) -> None:
    _in_background([html.template, *(partial(profile_module, name) for name in profiles)])


def _in_background(loaders: list[Callable[[], object]]) -> None:
    def load() -> None:
        with suppress(Exception):  # The code that needs it meets the same error, and reports it.
            for loader in loaders:
                loader()

    threading.Thread(target=load).start()
