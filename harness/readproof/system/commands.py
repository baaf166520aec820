"""Command lines: reading them, showing them, and finding their programs."""

import errno
import os
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

WINDOWS = sys.platform == "win32"
VENV_BIN = "Scripts" if WINDOWS else "bin"

_BATCH_ENDINGS = (".bat", ".cmd")
_PROGRAM_ENDINGS = (".com", ".exe", *_BATCH_ENDINGS)
_WINDOWS_WORD = re.compile(r"""'(?P<single>(?:[^']|'')*)'(?!\S)|(?!')(?:[^\s"]|"[^"]*")+|(?P<unclosed>\S)""")


def split_command(command: str) -> list[str]:
    return split_for_windows(command) if WINDOWS else shlex.split(command)


def join_command(words: Sequence[str]) -> str:
    """A line for the user to paste. `split_command` reads it back."""
    return join_for_powershell(words) if WINDOWS else shlex.join(words)


def split_for_windows(command: str) -> list[str]:
    """Paths are full of backslashes and may hold an apostrophe, so only a whole word is in single quotes."""
    words = []
    for word in _WINDOWS_WORD.finditer(command):
        if word["unclosed"]:
            raise ValueError("No closing quotation")
        single = word["single"]
        words.append(word[0].replace('"', "") if single is None else single.replace("''", "'"))
    return words


def join_for_powershell(words: Sequence[str]) -> str:
    def quoted(word: str) -> str:
        if re.fullmatch(r"--?[\w-]+|(?!-)[\w./\\:=+-]+", word):
            return word
        if not re.search(r'["\u201c-\u201e`$]|\\$', word):
            return f'"{word}"'  # cmd takes these too.
        return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"

    return " ".join(map(quoted, words))


def runnable(command: Sequence[str], folder: Path | None, env: Mapping[str, str]) -> Sequence[str] | str:
    """What to give Popen. A string is for the shell, which alone can run a batch file such as npm.cmd."""
    if not WINDOWS:
        return command
    words = [_find_program(command[0], (folder or Path()).absolute(), env), *command[1:]]
    return " ".join(map(_for_cmd, words)) if words[0].lower().endswith(_BATCH_ENDINGS) else words


def _find_program(name: str, folder: Path, env: Mapping[str, str]) -> str:
    """Windows would try only .exe, and would use our folder and PATH in place of the child's."""
    path = {key.upper(): value for key, value in env.items()}.get("PATH", "")
    places = [] if re.search(r"[\\/]", name) else path.replace('"', "").split(os.pathsep)
    endings = [""] if name.lower().endswith(_PROGRAM_ENDINGS) else _PROGRAM_ENDINGS
    files = (folder / place / f"{name}{ending}" for place in (*places, "") for ending in endings)
    return str(next(filter(os.path.isfile, files), name))


def _for_cmd(word: str) -> str:
    if re.search(r'["\r\n]|%.+%', word):
        raise OSError(errno.EINVAL, "a batch file's argument cannot hold a quote, a line break or %NAME%")
    if re.fullmatch(r"[\w./\\:@+-]+", word):
        return word
    return '"' + re.sub(r"\\+$", r"\g<0>\g<0>", word) + '"'
