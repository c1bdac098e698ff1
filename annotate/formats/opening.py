"""Recognises a file by its shape, whatever it is called, and brings it to a table."""

from collections.abc import Collection
from io import BytesIO
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError  # noqa: N812

from annotate.formats import delimited, documents, limits, objects, workbook
from annotate.formats.problems import Problems
from annotate.formats.table import Table, from_objects
from annotate.formats.text import decode
from rubrics.errors import Refusal

_UNREADABLE = "This kind of file cannot be read. Save it as CSV, XLSX, JSON or JSONL."


def open_table(data: bytes, expected: Collection[str], problems: Problems) -> Table:
    """`expected` holds the plain names by which a header row is recognised."""
    limits.check_size(len(data))
    if data.startswith(b"PK\x03\x04"):
        return _from_archive(data, expected, problems)
    text = decode(data)
    if documents.matches(text):
        return from_objects(objects.NAME, objects.rows(documents.entries(text, problems)))
    return delimited.table(text, expected, problems)


def _from_archive(data: bytes, expected: Collection[str], problems: Problems) -> Table:
    try:
        with ZipFile(BytesIO(data)) as archive:
            limits.check_unpacked(archive)
            if workbook.matches(archive):
                return workbook.table(data, archive, expected, problems)
    except (BadZipFile, ZlibError, EOFError, RuntimeError) as error:
        raise Refusal("The file is damaged, incomplete or locked. Save it again.") from error
    raise Refusal(_UNREADABLE)
