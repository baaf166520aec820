"""Reading a command of agent.yaml or server.yaml. No shell runs it, so shell syntax is refused."""

import glob
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath

from readproof.files.document import Document
from readproof.files.schema import KeyPath
from readproof.system import split_command

Command = tuple[str, ...]

_SINGLE_QUOTED = r"'[^']*'|\\."
_DOUBLE_QUOTED = r'"(?:\\.|[^"\\])*"'
_QUOTED = re.compile(f"{_SINGLE_QUOTED}|{_DOUBLE_QUOTED}", re.DOTALL)
_WORD = re.compile(rf"(?:{_QUOTED.pattern}|\S)+", re.DOTALL)
_NO_PROGRAM = re.compile(r"^(?:\w+=|\(|(?:cd|export|source|\.|exec|set|if|for|while|until|!)$)")
_IN_LINE = re.compile(r"&&|\|\||[|;&]|[<>]+(?!=)|^#|^~|\*|(?<!\{)\{[^{}]*,[^{}]*\}")
_IN_URL = re.compile(r"&&|\|\||[|;<>]|&$")
_EXPANSION = re.compile(r"\$\{?[A-Za-z_]\w*\}?|\$\(|`|%[A-Z_]{3,}%")
# A list's items are often programs or patterns, so only what can hardly be anything else counts there.
_IN_LIST = re.compile(
    r"^(?:&&?|\|\|?|;|<|[\d&]?>>?(?:&\d|[\w./]*)|\$\{?[A-Za-z_]\w*\}?)$"
    r"|^~/|\$\{?[A-Z_][A-Z\d_]+\b\}?|\$\([a-z]|%[A-Z_]{3,}%"
)
_BEFORE_SCRIPT = re.compile(r"-[a-z]{0,4}c|-e|--eval")
_INTERPRETER = re.compile(r"[a-z]{0,2}sh|\{python\}|python.*|node|perl|ruby|php|psql|mongosh")
_PASSES_TO_A_SHELL = ("ssh", "cmd", "powershell", "pwsh")
_EXPANDS_NO_PATTERN = ("cat", "chmod", "cp", "ls", "md5sum", "mv", "rm", "sha256sum", "shasum", "touch")


def read_command(document: Document, written: str | Sequence[str | int], at: KeyPath) -> Command:
    """The words of a command that is written as one line or as a list."""
    try:
        words = tuple(split_command(written) if isinstance(written, str) else map(str, written))
    except ValueError as error:
        raise document.error(at, f"this command cannot be read: {error}") from None
    if isinstance(written, str):
        found = _syntax_in_line(written.strip(), document.path.parent)
    else:
        found = _syntax_in_list(words)
    for syntax in found:
        if syntax != ";" or _program(words[0]) != "find":
            hint = (
                "write [sh, -c, '...'] to use a shell; to pass it on, single-quote it in a one-line command"
            )
            raise document.error(at, f"commands run with no shell, so {syntax} has no effect", hint)
    return words


def _syntax_in_line(line: str, folder: Path) -> Iterator[str]:
    words = _WORD.findall(line)
    yield from _NO_PROGRAM.findall(words[0])
    if re.search(r"\n(?![ \t-])", _QUOTED.sub("x", line)) or "\\\n" in re.sub(r"'[^']*'", "", line):
        yield "a line break"
    for word, is_script in zip(words, _scripts(words), strict=True):
        bare = _QUOTED.sub("x", word)
        yield from (_IN_URL if "://" in bare else _IN_LINE).findall(bare)
        if re.search(r"[?\[]", bare) and set(glob.glob(word, root_dir=folder)) - {word}:  # noqa: PTH207
            yield "a file pattern"
        if not is_script:
            expanded = _QUOTED.sub(lambda part: part[0] if part[0][0] == '"' else "", word)
            yield from _EXPANSION.findall(re.sub(r"\\[$`]", "", expanded))


def _syntax_in_list(words: Command) -> Iterator[str]:
    yield from _NO_PROGRAM.findall(words[0]) if words else ()
    for word, is_script in zip(words, _scripts(words), strict=True):
        if not is_script:
            yield from _IN_LIST.findall(word)
        if "*" in word and _program(words[0]) in _EXPANDS_NO_PATTERN:
            yield "*"


def _scripts(words: Sequence[str]) -> Iterator[bool]:
    """For each word, whether a shell or an interpreter that the command names will read it."""
    programs = [*map(_program, words)]
    for index in range(len(words)):
        earlier = programs[:index]
        yield any(name in _PASSES_TO_A_SHELL for name in earlier) or (
            any(map(_INTERPRETER.fullmatch, earlier)) and bool(_BEFORE_SCRIPT.fullmatch(words[index - 1]))
        )


def _program(word: str) -> str:
    return PureWindowsPath(word.strip("'\"")).name.lower().removesuffix(".exe")
