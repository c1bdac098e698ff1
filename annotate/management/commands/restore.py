"""Load a backup, whichever database it was made from."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotate.management.backup.transfer import restore
from annotate.management.base import ColleagueCommand
from annotate.models import Rating, Study, User


class Command(ColleagueCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--replace", action="store_true", help="erase what this installation holds now"
        )

    def handle(self, *, file: Path, replace: bool, **options: Any) -> None:
        restore(file, replace=replace)
        self.stdout.write(
            f"Restored {file}. Studies: {Study.objects.count():,}. "
            f"Ratings: {Rating.objects.count():,}. Accounts: {User.objects.count():,}."
        )
