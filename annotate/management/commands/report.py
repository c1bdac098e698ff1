"""Show a run's verdicts, its changes from the baseline and how far its raters agree."""

import json
from argparse import ArgumentParser
from typing import Any

from annotate.management.base import RunCommand
from annotate.reports.document import report_document
from annotate.reports.results import Results


class Command(RunCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--json", action="store_true", help="print it all, with every item")

    def handle(self, **options: Any) -> None:
        run = self.chosen_run(options)
        if options["json"]:
            self.stdout.write(json.dumps(report_document(run), allow_nan=False))
        else:
            from annotate.management.summary import summarise  # rich is slow to import.

            self.stdout.write(summarise(Results(run), colour=self.stdout.isatty()))
