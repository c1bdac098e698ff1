"""Run background jobs without a web server. `serve` already runs them."""

from typing import Any

from annotate.management.base import ColleagueCommand
from annotate.management.worker import work


class Command(ColleagueCommand):
    def handle(self, **options: Any) -> None:
        self.stdout.write("Waiting for jobs (Ctrl+C stops it).")
        self.stdout.flush()
        work()
