"""YAML 1.2 as JSON values, with the line of each one.

PyYAML's own constructor follows YAML 1.1 (`on` is true, `12:30` is 750), keeps the last of two equal keys
and expands aliases without bound. So only its parser is used.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from readproof.errors import FileError, UsageError
from readproof.resources import shown_path
from readproof.values import Json

MAX_FILE_BYTES = 8 * 2**20
MAX_DEPTH = 64
MAX_VALUES = 1_000_000
MAX_DIGITS = 100

_WORDS = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
_NUMBER = re.compile(
    r"(?P<decimal>[-+]?[0-9]+)|(?P<based>0o[0-7]+|0x[0-9a-fA-F]+)"
    r"|[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?"
)
_TEXT_TAG = "tag:yaml.org,2002:str"
_MERGE_KEY = "<<"


@dataclass(slots=True)
class Node:
    """A value and where it stands. `size` and `depth` count what its aliases expand to."""

    value: Json
    line: int
    children: dict[str | int, "Node"] = field(default_factory=dict)
    key_lines: dict[str | int, int] = field(default_factory=dict)
    size: int = 1
    depth: int = 0


def read_yaml(path: Path) -> Node:
    text = read_text(path)
    try:
        return _Builder(path, text).document()
    except yaml.MarkedYAMLError as error:
        line = (error.problem_mark.line if error.problem_mark else 0) + 1
        if re.match(r"[ -]*\t", "".join(text.split("\n")[line - 1 : line])):
            raise FileError(path, line, "a tab is used for indentation", "YAML needs spaces") from None
        opened = error.context_mark
        context = f" ({error.context} that starts on line {opened.line + 1})" if opened else ""
        raise FileError(path, line, f"not valid YAML: {error.problem}{context}") from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        hint = "save the file as UTF-8, and write control characters as escapes in double quotes"
        raise FileError(path, line, f"the character {error.character:#04x} is not allowed", hint) from None


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{shown_path(path)}: {error.strerror}") from None
    if len(content) > MAX_FILE_BYTES:
        raise FileError(path, 1, f"the file is larger than {MAX_FILE_BYTES // 2**20} MiB", "split it")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content[: error.start].count(b"\n") + 1
        raise FileError(path, line, "the file's encoding is not UTF-8", "save it as UTF-8") from None


class _Builder:
    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        self._next: Any = yaml.CSafeLoader(text).get_event
        self._anchors: dict[str, Node] = {}

    def document(self) -> Node:
        self._next()
        documents = []
        while isinstance(self._next(), yaml.DocumentStartEvent):
            node = self._node(self._next(), 0)
            self._next()
            if node.value is not None:
                documents.append(node)
        if not documents:
            raise FileError(self._path, 1, "the file is empty")
        if len(documents) > 1:
            raise FileError(self._path, documents[1].line, "a second YAML document", "keep one per file")
        return documents[0]

    def _node(self, event: Any, depth: int) -> Node:
        line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise FileError(self._path, line, f"the alias *{event.anchor} has no finished anchor above")
            return self._anchors[str(event.anchor)]
        if event.tag not in (None, _TEXT_TAG):
            raise FileError(self._path, line, f"the tag {event.tag} is not supported", "quote the value")
        if isinstance(event, yaml.ScalarEvent):
            node = Node(self._scalar(event, line), line)
        else:
            _limit(self._path, line, depth)
            is_list = isinstance(event, yaml.SequenceStartEvent)
            node = self._list(line, depth + 1) if is_list else self._mapping(line, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _scalar(self, event: yaml.ScalarEvent, line: int) -> Json:
        text = event.value
        if event.style or event.tag:
            return text
        if text in _WORDS:
            return _WORDS[text]
        if not (number := _NUMBER.fullmatch(text)):
            return text
        if len(text) > MAX_DIGITS or abs(value := _number(number)) == float("inf"):
            raise FileError(self._path, line, "this number is too large", "quote it if it is text")
        return value

    def _list(self, line: int, depth: int) -> Node:
        node = Node([], line)
        while not isinstance(event := self._next(), yaml.SequenceEndEvent):
            child = self._node(event, depth)
            self._adopt(node, len(node.value), child, event.start_mark.line + 1)
            node.value.append(child.value)
        return node

    def _mapping(self, line: int, depth: int) -> Node:
        node = Node({}, line)
        merged: list[Node] = []
        while not isinstance(event := self._next(), yaml.MappingEndEvent):
            key_line = event.start_mark.line + 1
            if not isinstance(event, yaml.ScalarEvent):
                raise FileError(self._path, key_line, "a key must be text", "quote a value that has braces")
            key, child = event.value, self._node(self._next(), depth)
            if key == _MERGE_KEY and not event.style:
                merged += child.children.values() if isinstance(child.value, list) else [child]
            elif key in node.children:
                first = node.key_lines[key]
                raise FileError(self._path, key_line, f"duplicate key '{key}', first used on line {first}")
            else:
                self._adopt(node, key, child, key_line)
        for source in merged:
            if not isinstance(source.value, dict):
                raise FileError(self._path, line, "only a mapping can be merged with <<")
            for name, child in source.children.items():
                if name not in node.children:
                    self._adopt(node, name, child, source.key_lines[name])
        node.value = {name: child.value for name, child in node.children.items()}
        return node

    def _adopt(self, parent: Node, key: str | int, child: Node, line: int) -> None:
        parent.children[key] = child
        parent.key_lines[key] = line
        parent.size += child.size
        parent.depth = max(parent.depth, child.depth + 1)
        _limit(self._path, line, parent.depth, parent.size)


def check_limits(path: Path, value: Json) -> None:
    """Holds a value that was read as JSON to the limits of a YAML file."""
    level, depth, size = [value], 0, 0
    while level:
        _limit(path, 1, depth, size := size + len(level))
        holders = (
            each.values() if isinstance(each, dict) else each
            for each in level
            if isinstance(each, dict | list)
        )
        level, depth = [item for items in holders for item in items], depth + 1


def _limit(path: Path, line: int, depth: int, size: int = 0) -> None:
    if depth > MAX_DEPTH:
        raise FileError(path, line, f"values are nested more than {MAX_DEPTH} deep")
    if size > MAX_VALUES:
        raise FileError(path, line, f"more than {MAX_VALUES:,} values, with aliases expanded")


def _number(found: re.Match[str]) -> int | float:
    if found["decimal"]:
        return int(found[0])
    return int(found[0], 0) if found["based"] else float(found[0])
