"""A score set to its ZIP, and back."""

import hashlib
from collections.abc import Iterator
from functools import cached_property
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import msgspec

from annotate.formats import limits
from annotate.formats.archive import Archive
from annotate.formats.problems import in_file, some
from annotate.formats.writing import WRITERS, write_csv
from annotate.score_sets.contents import FORMAT, Contents, Manifest
from annotate.score_sets.report import report
from annotate.score_sets.tables import TABLES, flattened, header, read_rows
from rubrics import checks, files
from rubrics.errors import Refusal
from rubrics.spec import Rubric

MANIFEST, RUBRIC, REPORT, CHECKSUMS = "manifest.json", "rubric.toml", "report.html", "SHA256SUMS"
MEMBERS = (REPORT, *(f"{table}.csv" for table in TABLES), RUBRIC, MANIFEST)
MOST_BYTES = 400 * limits.MEGABYTE  # What both databases can hand back as one value.


def pack(contents: Contents) -> bytes:
    packed, digests = BytesIO(), {}
    with ZipFile(packed, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in _members(contents):
            archive.writestr(name, data)
            digests[name] = hashlib.sha256(data).hexdigest()
        archive.writestr(CHECKSUMS, "".join(f"{digests[name]}  {name}\n" for name in MEMBERS))
    if packed.tell() > MOST_BYTES:
        raise Refusal(f"A score set holds at most {MOST_BYTES // limits.MEGABYTE} MB, compressed.")
    Archive(packed.getvalue())  # Never hand over what is too large to be verified.
    return packed.getvalue()


def _members(contents: Contents) -> Iterator[tuple[str, bytes]]:
    yield REPORT, report(contents)
    for table, kind in TABLES.items():
        rows = flattened(getattr(contents, table), provisional=contents.manifest.provisional)
        yield f"{table}.csv", b"".join(write_csv(header(kind, contents.rubric), rows))
    yield RUBRIC, files.dumps(contents.rubric).encode()
    yield MANIFEST, msgspec.json.format(msgspec.json.encode(contents.manifest)) + b"\n"


class Packed:
    """Each part is read when first asked for."""

    def __init__(self, data: bytes) -> None:
        self.archive = Archive(data)

    def read(self, name: str) -> bytes:
        if name not in self.archive.names:
            raise Refusal(
                f"This is not a whole score set: it holds {some(self.archive.names) or 'nothing'}, "
                f"and no {name}. Use the ZIP as it was downloaded."
            )
        return self.archive.read(name)

    @cached_property
    def manifest(self) -> Manifest:
        data = self.read(MANIFEST)
        try:
            fields = msgspec.json.decode(data, type=dict[str, Any])
            # Before the rest is read, since a newer format's keys would look like edits.
            if fields.get("format") != FORMAT:
                raise Refusal(
                    f"This release reads score sets of format {FORMAT}, and this one has another. "
                    "Upgrade colleague-test."
                )
            return msgspec.convert(fields, Manifest)
        except (ValueError, RecursionError) as error:
            raise Refusal(f"{MANIFEST} cannot be read: {ascii(str(error))[1:-1]}.") from error

    @cached_property
    def rubric(self) -> Rubric:
        data = self.read(RUBRIC)
        with in_file(RUBRIC):
            rubric = files.loads(data.decode(errors="replace"))
            stated = self.manifest.rubric, self.manifest.rubric_sha256
            if (rubric.reference, files.sha256(rubric)) != stated:
                raise Refusal("it is not the rubric that the manifest names.")
            checks.check(rubric)
        return rubric

    def rows(self, table: str) -> Iterator[Any]:
        name, rubric, provisional = f"{table}.csv", self.rubric, self.manifest.provisional
        data = self.read(name)
        with in_file(name):
            yield from read_rows(TABLES[table], data, rubric, provisional=provisional)

    def contents(self) -> Contents:
        tables = {table: list(self.rows(table)) for table in TABLES}
        return Contents(manifest=self.manifest, rubric=self.rubric, **tables)

    def table_as(self, table: str, format: str) -> Iterator[bytes]:
        if format == "csv":
            return self.archive.blocks(f"{table}.csv")
        rows = flattened(self.rows(table), provisional=self.manifest.provisional)
        return WRITERS[format](header(TABLES[table], self.rubric), rows)
