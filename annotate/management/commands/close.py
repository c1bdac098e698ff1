"""Stop waiting for more ratings in a run."""

from typing import Any

from annotate.management.base import RunCommand
from annotate.workflow.runs import close_run


class Command(RunCommand):
    def handle(self, **options: Any) -> None:
        run = self.run_to_change(options)
        close_run(run=run, by=None)
        waiting = run.items.needing_ruling().count()
        self.stdout.write(f"Closed {run}. Items that need a ruling: {waiting}.")
