"""Everything that differs between POSIX and Windows."""

from readproof.system.commands import VENV_BIN, join_command, runnable, split_command
from readproof.system.cores import CpuMeter, usable_cores
from readproof.system.processes import ProcessTree, start_tree, starting_child
from readproof.system.runtime import (
    allow_many_sockets,
    block_interrupts,
    collect_garbage_rarely,
    enter_pressed,
    import_aiohttp_quickly,
    interrupt_on_termination,
    new_event_loop,
    outlive_closed_output,
)

__all__ = [
    "VENV_BIN",
    "CpuMeter",
    "ProcessTree",
    "allow_many_sockets",
    "block_interrupts",
    "collect_garbage_rarely",
    "enter_pressed",
    "import_aiohttp_quickly",
    "interrupt_on_termination",
    "join_command",
    "new_event_loop",
    "outlive_closed_output",
    "runnable",
    "split_command",
    "start_tree",
    "starting_child",
    "usable_cores",
]
