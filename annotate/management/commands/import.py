"""Add a file of responses, and any ratings in it, to a study."""  # noqa: N999

import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotate.formats import limits
from annotate.formats.problems import in_file, printable, quoted, some
from annotate.formats.records import Reading
from annotate.management.base import ColleagueCommand
from annotate.workflow.import_plan import ImportOptions, all_warnings
from annotate.workflow.importing import import_file, study_for_import
from rubrics.errors import Refusal


class Command(ColleagueCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("file", type=Path, help="CSV, TSV, XLSX, JSON, JSONL, or another tool's export")
        add("--study", metavar="NAME", required=True, help="created if it is new")
        add("--run", metavar="LABEL", default="", help="the file's stem by default")
        add("--baseline", metavar="LABEL", default="", help="the run to compare this one with")
        add("--rubric", metavar="KEY[@VERSION]", help="for a new study")
        add("--raters", metavar="N", type=int, help="how many people rate each item")
        add("--judge", metavar="NAME", default="", help="the model behind the judge's scores")
        add("--scored-by", metavar="NAME", default="", help="who gave scores that have no rater")
        add("--fresh-account", action="store_true", help="the account had no project data")
        add(
            "--map",
            metavar="FIELD=COLUMN",
            action="append",
            help="the column for a field or dimension, or nothing after = for none; repeatable",
        )
        add("--dry-run", action="store_true", help="say what would be stored, and store nothing")

    def handle(self, **options: Any) -> None:
        reading, plans = import_file(
            study=study_for_import(name=options["study"], rubric=options["rubric"]),
            data=contents(options["file"]),
            name=options["file"].name,
            options=import_options(options),
            by=None,
            dry_run=options["dry_run"],
            progress=self.show_progress,
        )
        for warning in all_warnings(reading, plans):
            self.stderr.write(f"Warning: {warning}", str)
        for line in (*_describe(reading), *map(str, plans)):
            self.stdout.write(printable(line))
        if options["dry_run"]:
            self.stdout.write("This was a dry run: nothing was stored.")

    def show_progress(self, done: int, total: int) -> None:
        if sys.stderr.isatty():
            self.stderr.write(
                f"\x1b[KStored {done:,} of {total:,}" if done < total else "\x1b[K", str, "\r"
            )


def contents(path: Path) -> bytes:
    with in_file(path.name):
        limits.check_size(path.stat().st_size)
    return path.read_bytes()


def import_options(options: dict[str, Any]) -> ImportOptions:
    pairs = options["map"] or []
    if malformed := [pair for pair in pairs if "=" not in pair]:
        raise Refusal(
            f"--map takes FIELD=COLUMN, as in query=Question, not {quoted(malformed[0])}."
        )
    return ImportOptions(
        **{name: options[name].strip() for name in ("run", "baseline", "judge", "scored_by")},
        raters=options["raters"],
        fresh_account=options["fresh_account"],
        mapping=dict(pair.split("=", 1) for pair in pairs),
    )


def _describe(reading: Reading) -> list[str]:
    columns = ", ".join(f"{field}={column}" for field, column in reading.mapping.items())
    lines = [f"Read {reading.name} as {reading.format}.", f"Columns: {columns}."]
    if reading.other_columns:
        lines.append(f"Also kept: {some(reading.other_columns, 10)}.")
    return lines
