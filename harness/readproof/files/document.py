"""A YAML file whose errors name the file, the line and the cause."""

from pathlib import Path

from readproof.errors import FileError
from readproof.files.schema import KeyPath, Schema, show_path
from readproof.files.yaml_reader import Node, read_yaml
from readproof.values import Json

FORMAT = 1


class Document:
    def __init__(self, path: Path, value: Json = None) -> None:
        """With a `value`, the file is not read, and need not exist."""
        self.path = path
        self._root = read_yaml(path) if value is None else Node(value, 1)
        self.value: Json = self._root.value
        version = self.value.get("format") if isinstance(self.value, dict) else None
        if isinstance(version, int) and version > FORMAT:
            cause = f"format {version} is newer than this release reads (format {FORMAT})"
            raise self.error(("format",), cause, "upgrade readproof")

    def line(self, path: KeyPath) -> int:
        """The line of the value at `path`, or of the nearest one around it."""
        node, line = self._root, self._root.line
        for key in path:
            if key not in node.children:
                break
            node, line = node.children[key], node.key_lines[key]
        return line

    def error(self, path: KeyPath, cause: str, hint: str = "") -> FileError:
        return FileError(self.path, self.line(path), cause, hint)

    def validate(self, schema: Schema, value: Json, at: KeyPath = ()) -> None:
        """Check `value`, which stands at `at` in this file or was derived from what stands there."""
        for violation in schema.violations(value):
            named = violation.path and not violation.cause.startswith("unknown")
            cause = f"{show_path(violation.path)}: {violation.cause}" if named else violation.cause
            raise self.error(at + violation.path, cause, violation.hint)
