"""CSV and TSV."""

import csv
import re
from collections.abc import Collection, Iterator
from itertools import islice, product

from annotate.formats import limits
from annotate.formats.formulas import unescape
from annotate.formats.problems import Problems
from annotate.formats.table import HEAD, Table, from_grid, likeness

_SEPARATORS = ",;\t|"
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_FIRST_LINE_END = re.compile(r"\r\n?|\n")

csv.field_size_limit(limits.CELL_CHARACTERS)


def table(text: str, expected: Collection[str], problems: Problems) -> Table:
    # An editor that changes a file's line ends changes those inside its cells as well.
    if line_end := _FIRST_LINE_END.search(text):
        text = text.replace(line_end[0], "\n")
    separator = _separator(text, expected)
    if text.count("\n") > limits.ROWS:
        rows = islice(_grid(text, separator, problems), limits.ROWS + 2)
        limits.check_shape(rows=sum(1 for _ in rows) - 1)
    grid = _grid(text, separator, problems)
    return from_grid("TSV" if separator == "\t" else "CSV", grid, expected, problems)


def _lines(text: str) -> Iterator[str]:
    """One at a time, where StringIO would first copy the text at four bytes a character."""
    return (match[0] for match in _LINE.finditer(text))


def _separator(text: str, expected: Collection[str]) -> str:
    """The one that reveals a header, with a space after it if the header has one throughout."""
    lines = [line[:100_000] for line in islice(_lines(text), HEAD)]
    mark, header = max(
        product(_SEPARATORS, lines), key=lambda trial: likeness(trial[1].split(trial[0]), expected)
    )
    return f"{mark} " if header.count(f"{mark} ") == header.count(mark) > 0 else mark


def _grid(text: str, separator: str, problems: Problems) -> Iterator[list[str]]:
    number, spaced = 0, separator.endswith(" ")
    reader = csv.reader(_lines(text), delimiter=separator[0], skipinitialspace=spaced, strict=True)
    try:
        for cells in reader:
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
    text = data.decode("utf-8-sig", errors="replace")
    found = from_grid("CSV", _grid(text, ",", problems), (), problems)
    yield from (dict(zip(found.columns, cells, strict=True)) for _, cells in found.rows)
    problems.refuse_if_any()
