"""Expanding one written case over tables of values."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import product

from readproof.catalogue.templates import REFERENCE, UnresolvedError, fill_row, referred_names, referred_path
from readproof.errors import suggest
from readproof.files.document import Document
from readproof.files.schema import KeyPath, load_schema
from readproof.resources import FIXTURES
from readproof.values import Json, JsonObject

MAX_ROWS = 1000
MAX_EXPANDED_VALUES = 1_000_000
_CASE_VALUES = 50
"""What reading a case costs, however small it is."""
_CHARACTERS_PER_VALUE = 100
_SHARED_TABLES = FIXTURES / "tables"


def expand_tables(document: Document, written: JsonObject, at: KeyPath) -> Iterator[tuple[str, JsonObject]]:
    """Each combination of rows, as a suffix for the id and the case with those rows filled in."""
    if "table" not in written:
        yield "", written
        return
    here, tables = (*at, "table"), _tables_of(document, written, at)
    template = {key: value for key, value in written.items() if key != "table"}
    _check_rows_are_read(document, written["table"], template, here)
    for rows in product(*(table.items() for table in tables)):
        values: JsonObject = {}
        try:
            for _, row in rows:
                values |= fill_row(row, values)
            yield "".join(f".{name}" for name, _ in rows), fill_row(template, values)
        except UnresolvedError as error:
            raise document.error(here, str(error), error.hint) from None


def _check_rows_are_read(document: Document, given: Json, template: JsonObject, at: KeyPath) -> None:
    """Refuse a table of which nothing is read, since it runs one case under many names."""
    tables = given if isinstance(given, list) else [given]
    for table in (table for table in tables if isinstance(table, dict) and len(table) > 1):
        columns = {column for row in table.values() for column in row}
        if columns and not columns & referred_names([template, tables]):
            hint = f"write ${min(columns)} where a row's value belongs"
            raise document.error(at, "the case reads no value of this table, so its rows are all alike", hint)


def check_expansion(document: Document) -> None:
    """Refuse a file whose tables multiply to too much, before any of it is made."""
    total = 0.0
    for index, written in enumerate(document.value["cases"]):
        at = ("cases", index)
        tables = _tables_of(document, written, at) if "table" in written else []
        sizes: dict[str, float] = {}
        for table in tables:
            cells = [(name, _size(value, sizes)) for row in table.values() for name, value in row.items()]
            sizes |= dict(sorted(cells, key=lambda cell: cell[1]))
        template = {key: value for key, value in written.items() if key != "table"}
        total += math.prod(map(len, tables)) * (_CASE_VALUES + _size(template, sizes) + sum(sizes.values()))
        if tables and total > MAX_EXPANDED_VALUES:
            cause = f"the tables of this file expand to more than {MAX_EXPANDED_VALUES:,} values"
            raise document.error((*at, "table"), cause, "use fewer rows, or split the file")


def _size(value: Json, sizes: dict[str, float]) -> float:
    """At most how many values a template holds with a row filled in. Long text counts as several."""
    if isinstance(value, dict | list):
        return 1 + sum(_size(item, sizes) for item in (value.values() if isinstance(value, dict) else value))
    if not isinstance(value, str):
        return 1
    paths = map(referred_path, REFERENCE.finditer(value))
    return 1 + len(value) / _CHARACTERS_PER_VALUE + sum(sizes.get(path[0], 0) for path in paths if path)


def _tables_of(document: Document, written: JsonObject, at: KeyPath) -> list[JsonObject]:
    given, here = written["table"], (*at, "table")
    if isinstance(given, list):
        tables = [_table(document, table, (*here, index)) for index, table in enumerate(given)]
    else:
        tables = [_table(document, given, here)]
    if math.prod(map(len, tables)) > MAX_ROWS:
        raise document.error(here, f"the tables expand to more than {MAX_ROWS:,} cases")
    return tables


def _table(document: Document, table: str | JsonObject, at: KeyPath) -> JsonObject:
    if not isinstance(table, str):
        document.validate(load_schema("schemas/case", "table"), table, at)
        return table
    name, _, row = table.lower().partition(".")
    if name not in _shared_table_names():
        raise document.error(at, f"there is no shared table '{name}'", suggest(name, _shared_table_names()))
    rows = _shared_table(name)
    if row and row not in rows:
        raise document.error(at, f"the table '{name}' has no row '{row}'", suggest(row, rows))
    return {row: rows[row]} if row else rows


@cache
def _shared_table_names() -> list[str]:
    return sorted(path.stem for path in _SHARED_TABLES.glob("*.yaml"))


@cache
def _shared_table(name: str) -> JsonObject:
    document = Document(_SHARED_TABLES / f"{name}.yaml")
    return _table(document, document.value, ())
