"""A hash of a server's commands and of the scripts that they run, for `--resume`."""

import os
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from readproof.deployments.model import Deployment
from readproof.files.digests import digest, is_file
from readproof.redaction import redact

_NAME = re.compile(r"[\w./\\+-]+")
_FOLDER_VARIABLE = re.compile(r"""(?:\$\w+|[)}])["']?/""")
_SCRIPT = re.compile(r"(?i).*\.(?:\w{0,2}sh|py|[cm]?[jt]s|rb|pl|php|lua|go|sql|mk|ps1|bat|cmd|ya?ml|toml)")
_READ_UNASKED = {"make": "Makefile", "just": "justfile", "npm": "package.json", "compose": "compose.yaml"}
_MAX_SCRIPT_BYTES = 2**20


def commands_digest(deployment: Deployment) -> str:
    """Follows scripts into those that they name. Other files, such as logs, change with every run."""
    folder, scripts = Path(deployment.folder), {}
    commands = deployment.commands
    words = [word for command in commands for word in command if word != sys.executable]
    first = [folder / word for command in commands for word in command[:2] if word != sys.executable]
    installed = [Path(found) for each in commands if each[0] in words and (found := shutil.which(each[0]))]
    to_read = [*first, *installed, *(path for word in words for path in _scripts_in(word, folder, folder))]
    while to_read:
        if is_file(path := to_read.pop()) and (path := path.resolve()) not in scripts:
            with suppress(OSError), path.open("rb") as file:
                text = file.read(_MAX_SCRIPT_BYTES).decode("latin-1")
                if "\0" not in text or path.is_relative_to(folder):
                    scripts[path] = digest(text)
                if "\0" not in text:
                    to_read += _scripts_in(text, folder, path.parent)
    # Another checkout of the same files is no change.
    lines = [redact(" ".join(each)).replace(sys.executable, "").replace(str(folder), "") for each in commands]
    return digest([sorted(deployment.hooks), lines, sorted(scripts.values())])


def _scripts_in(text: str, *folders: Path) -> list[Path]:
    names = {text[:1000], *_NAME.findall(_FOLDER_VARIABLE.sub(" ", text))}
    modules = {name.replace(".", "/") + ".py" for name in names}
    paths = {folder / name for name in names | modules for folder in folders}
    named = [path for path in paths if is_file(path) and _is_script(path, folders[0])]
    return named + [folders[0] / file for name, file in _READ_UNASKED.items() if name in names]


def _is_script(path: Path, folder: Path) -> bool:
    is_own_program = path.is_relative_to(folder) and os.name != "nt" and os.access(path, os.X_OK)
    return is_own_program or bool(_SCRIPT.fullmatch(path.name))
