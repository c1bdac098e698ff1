"""Rows to a file, a piece at a time, so that memory does not grow with the number of rows."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

import msgspec

from annotate.formats.formulas import escape
from annotate.formats.problems import quoted
from rubrics.errors import Refusal

Cell = str | int | float | None
Rows = Iterable[Sequence[Cell]]

_BATCH = 500
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_UNSAFE_IN_A_SHEET = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_SHEET_ROWS = 1_048_576
_SHEET_CELL_CHARACTERS = 32_767


def write_csv(header: Sequence[str], rows: Rows) -> Iterator[bytes]:
    """UTF-8 with the mark by which Excel recognises it."""
    yield ("\ufeff" + ",".join(map(_csv_cell, header)) + "\n").encode()
    for batch in _batches(rows):
        columns = map(_csv_column, zip(*batch, strict=True))
        lines = map(",".join, zip(*columns, strict=True))
        yield "\n".join([*lines, ""]).encode()


def write_jsonl(header: Sequence[str], rows: Rows) -> Iterator[bytes]:
    encoder = msgspec.json.Encoder()
    for batch in _batches(rows):
        yield encoder.encode_lines([dict(zip(header, row, strict=True)) for row in batch])


def write_xlsx(header: Sequence[str], rows: Rows) -> Iterator[bytes]:
    """Built on disk first, so what Excel cannot hold is refused before the first piece."""
    from xlsxwriter import Workbook

    with TemporaryDirectory() as folder, TemporaryFile(dir=folder) as file:
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        with Workbook(file, options) as book:
            sheet = book.add_worksheet()
            sheet._escape_control_characters = _sheet_text
            sheet.freeze_panes(1, 0)
            sheet.set_row(0, None, book.add_format({"bold": True}))
            for number, row in enumerate(chain([header], rows)):
                _write_sheet_row(sheet, number, row, header)
        file.seek(0)
        while piece := file.read(256 * 1024):
            yield piece


WRITERS: dict[str, Callable[[Sequence[str], Rows], Iterator[bytes]]] = {
    "csv": write_csv,
    "xlsx": write_xlsx,
    "jsonl": write_jsonl,
}
MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "jsonl": "application/jsonl; charset=utf-8",
}


def _batches(rows: Rows) -> Iterator[list[Sequence[Cell]]]:
    remaining = iter(rows)
    while batch := list(islice(remaining, _BATCH)):
        yield batch


def _csv_column(cells: Sequence[Cell]) -> Iterator[str]:
    """Neighbouring rows repeat most of their cells, long texts included, so each is spelt once."""
    spelt = {cell: _csv_cell(cell) for cell in set(cells)}
    return map(spelt.__getitem__, cells)


def _csv_cell(cell: Cell) -> str:
    if not isinstance(cell, str):
        return "" if cell is None else str(cell)
    text = escape(cell)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _sheet_text(text: object) -> str:
    """A workbook spells a control character like _x000D_, and so must protect text that looks the
    same. XlsxWriter's own escaping misses the second of two that share an underscore."""
    return _UNSAFE_IN_A_SHEET.sub(lambda found: f"_x{ord(found[0]):04X}_", str(text))


def _write_sheet_row(sheet: Any, number: int, row: Sequence[Cell], header: Sequence[str]) -> None:
    if number >= _SHEET_ROWS:
        raise Refusal(f"Excel holds only {_SHEET_ROWS:,} rows. Export as CSV or JSONL.")
    for column, cell in enumerate(row):
        if not isinstance(cell, str):
            sheet.write(number, column, cell)
        elif len(cell) > _SHEET_CELL_CHARACTERS:
            raise Refusal(
                f"Row {number + 1}, column {quoted(header[column])} is longer than the "
                f"{_SHEET_CELL_CHARACTERS:,} characters that Excel holds. Export as CSV or JSONL."
            )
        elif cell:
            sheet.write_string(number, column, cell)
