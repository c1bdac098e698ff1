"""CSV and TSV."""

import csv
import re
from collections.abc import Collection, Iterator
from itertools import islice

from annotate.formats import limits
from annotate.formats.formulas import unescape
from annotate.formats.problems import Problems
from annotate.formats.table import HEAD, Table, from_grid, likeness
from annotate.formats.text import decode

_SEPARATORS = ",;\t|"
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_FIRST_LINE_END = re.compile(r"\r\n?|\n")

csv.field_size_limit(limits.CELL_CHARACTERS)


def table(text: str, expected: Collection[str], problems: Problems) -> Table:
    limits.check_shape(rows=0 if '"' in text else text.count("\n"))
    # An editor that changes a file's line ends changes those inside its cells as well.
    if line_end := _FIRST_LINE_END.search(text):
        text = text.replace(line_end[0], "\n")
    separator = max(_SEPARATORS, key=lambda candidate: _fit(text, candidate, expected))
    grid = _grid(text, separator, problems)
    return from_grid("TSV" if separator == "\t" else "CSV", grid, expected, problems)


def _lines(text: str) -> Iterator[str]:
    """One at a time, where StringIO would first copy the text at four bytes a character."""
    return (match[0] for match in _LINE.finditer(text))


def _fit(text: str, separator: str, expected: Collection[str]) -> tuple[int, int]:
    """The right separator is the one that reveals a header."""
    lines = islice(_lines(text), HEAD)
    return max(likeness(line[:100_000].split(separator), expected) for line in lines)


def _grid(text: str, separator: str, problems: Problems) -> Iterator[list[str]]:
    number = 0
    try:
        for cells in csv.reader(_lines(text), delimiter=separator, strict=True):
            number += 1
            yield [unescape(cell) if "'" in cell else cell for cell in cells]
    except csv.Error as error:
        problems.add(f"row {number + 1}", _explain(error))
        problems.refuse_if_any()


def _explain(error: csv.Error) -> str:
    if "field limit" in str(error):
        return f"a cell is over the limit of {limits.CELL_CHARACTERS:,} characters."
    if "new-line" in str(error):
        return "this is not text with one row to a line. Save it as CSV, XLSX or JSONL."
    return (
        "a cell opens with a double quote and does not end with one. "
        "Check that the file is complete, and write a quote inside a cell as two."
    )


def read_back(data: bytes) -> Iterator[dict[str, str]]:
    """The rows of a file from write_csv, by column, exactly as they were given to it."""
    problems = Problems()
    found = from_grid("CSV", _grid(decode(data), ",", problems), (), problems)
    yield from (dict(zip(found.columns, cells, strict=True)) for _, cells in found.rows)
    problems.refuse_if_any()
