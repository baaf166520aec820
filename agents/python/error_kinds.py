"""Telling the adapter's own errors from the SDK's."""

import sys
import traceback
from pathlib import Path

ADAPTER_MODULES = [path.stem for path in Path(__file__).parent.glob("*_adapter.py")]


def kind_of(error: BaseException, agent_module: str) -> str:
    """A built-in exception that the adapter's own code raised is its bug, and never the SDK's refusal.

    To pass on a refusal that the SDK returns as a value, raise an exception class of your own.
    """
    if isinstance(error, NotImplementedError):
        return "unimplemented"
    modules = [frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__)]
    raiser = [name for name in modules if not is_standard(name)][-1]
    is_own = raiser in (agent_module, "arkret_functions", *ADAPTER_MODULES)
    return "adapter" if is_own and is_standard(type(error).__module__) else "sdk"


def is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names
