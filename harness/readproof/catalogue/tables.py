"""Expanding one written case over tables of values."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import product

from readproof.catalogue.templates import UnresolvedError, fill_row
from readproof.errors import suggest
from readproof.files.document import Document
from readproof.files.schema import KeyPath, load_schema
from readproof.resources import FIXTURES
from readproof.values import JsonObject

MAX_ROWS = 1000
_SHARED_TABLES = FIXTURES / "tables"


def expand_tables(document: Document, written: JsonObject, at: KeyPath) -> Iterator[tuple[str, JsonObject]]:
    """Each combination of rows, as a suffix for the id and the case with those rows filled in."""
    if "table" not in written:
        yield "", written
        return
    given = written["table"]
    here = (*at, "table")
    if isinstance(given, list):
        tables = [_table(document, table, (*here, index)) for index, table in enumerate(given)]
    else:
        tables = [_table(document, given, here)]
    if math.prod(map(len, tables)) > MAX_ROWS:
        raise document.error(here, f"the tables expand to more than {MAX_ROWS:,} cases")
    template = {key: value for key, value in written.items() if key != "table"}
    for rows in product(*(table.items() for table in tables)):
        values: JsonObject = {}
        try:
            for _, row in rows:
                values |= fill_row(row, values)
            yield "".join(f".{name}" for name, _ in rows), fill_row(template, values)
        except UnresolvedError as error:
            raise document.error(here, str(error), error.hint) from None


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
