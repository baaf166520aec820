"""Telling that two faults are the same code, whatever they and their variables are called."""

from collections.abc import Hashable
from types import CodeType, FunctionType


def likeness(value: object, enclosing: tuple[FunctionType, ...] = ()) -> Hashable:
    """Equal for functions that have the same instructions, constants and captured values."""
    if isinstance(value, dict):
        return likeness(list(value.items()), enclosing)
    if isinstance(value, list | tuple):
        return tuple(likeness(item, enclosing) for item in value)
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, likeness(value.co_consts)
    if not isinstance(value, FunctionType):
        return repr(value)
    if value in enclosing:
        return enclosing.index(value)
    if value.__module__.partition(".")[0].endswith(("readproof", "_client")):
        return value.__module__, value.__qualname__
    captured = [cell.cell_contents for cell in value.__closure__ or ()]
    used = [value.__globals__.get(name) for name in value.__code__.co_names]
    parts = [value.__code__, value.__defaults__, value.__kwdefaults__, captured, used]
    return likeness(parts, (*enclosing, value))
