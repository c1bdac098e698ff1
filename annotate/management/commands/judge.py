"""Have a model score a run's unjudged items. Run it again to resume."""

import sys
from argparse import ArgumentParser
from dataclasses import replace
from typing import Any

from django.core.management.base import CommandError

from annotate.judge.endpoint import KEY_VARIABLE
from annotate.management.base import RunCommand
from annotate.workflow.judge_endpoint import choose_endpoint
from annotate.workflow.judge_ledger import Tally
from annotate.workflow.judging import judge_run


class Command(RunCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--model", required=True, help="as the endpoint names it")
        parser.add_argument(
            "--base-url",
            metavar="URL",
            help=f"an OpenAI-compatible endpoint, if none is set; a key goes in {KEY_VARIABLE}",
        )
        parser.add_argument("--concurrency", type=int, metavar="N", help="calls at once")
        parser.add_argument("--timeout", type=float, metavar="SECONDS", help="for one call")
        parser.add_argument(
            "--replace",
            action="store_true",
            help="count these scores in place of the run's present judge's",
        )

    def handle(self, **options: Any) -> None:
        run = self.chosen_run(options)
        limits = {n: options[n] for n in ("concurrency", "timeout") if options[n] is not None}
        self.shown = -1
        try:
            summary = judge_run(
                run=run,
                model=options["model"],
                endpoint=replace(choose_endpoint(options["base_url"]), **limits),
                replace=options["replace"],
                by=None,
                progress=self.show_progress,
            )
        except KeyboardInterrupt:
            raise CommandError("Stopped. Run it again to resume.", returncode=130) from None
        self.stdout.write(
            f"{summary}\nItems waiting for people: {run.items.unsettled().count():,}."
        )

    def show_progress(self, tally: Tally) -> None:
        """A line for each twentieth, which suits a CI log as well as a terminal."""
        if (step := 20 * tally.done // max(tally.total, 1)) > self.shown:
            self.shown = step
            tokens = tally.input_tokens + tally.output_tokens
            print(f"{tally.done:,} of {tally.total:,}, {tokens:,} tokens", file=sys.stderr)
