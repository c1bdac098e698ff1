"""What every command shares: a database that is ready, and refusals as exit status 2."""

import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.db import OperationalError

from annotate.management.schema import prepare_database
from annotate.models import Run, Study
from annotate.workflow.links import link_url
from rubrics.errors import Refusal


class ColleagueCommand(BaseCommand):
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--force-color", "--no-color", "--pythonpath", "--settings", "--traceback", "--verbosity",
        "--version",
    }  # fmt: skip

    @property
    def help(self) -> str:  # type: ignore[override]
        return sys.modules[self.__module__].__doc__ or ""

    def needs_database(self, options: dict[str, Any]) -> bool:
        return True

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            if self.needs_database(options):
                prepare_database()
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(str(refusal), returncode=2) from refusal
        except OperationalError as error:
            raise CommandError(f"The database cannot be used: {error}", returncode=2) from error
        except BrokenPipeError:
            raise SystemExit(141) from None  # As a shell reports `| head`.
        except OSError as error:
            message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
            raise CommandError(message, returncode=2) from error


class RunCommand(ColleagueCommand):
    """Takes `STUDY [--run LABEL]`."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", help="the study's name")
        parser.add_argument("--run", metavar="LABEL", help="the latest run by default")

    def chosen_run(self, options: dict[str, Any]) -> Run:
        return Study.objects.named(options["study"]).runs.labelled(options["run"])


class LinkCommand(ColleagueCommand):
    """Prints a sign-in link, and nothing else on standard output."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--url",
            metavar="BASE",
            default=settings.PUBLIC_URL or "http://127.0.0.1:8000",
            help="where the server is, %(default)s by default",
        )

    def token(self, options: dict[str, Any]) -> str:
        raise NotImplementedError

    def handle(self, **options: Any) -> None:
        if not options["url"].startswith(("http://", "https://")):
            raise Refusal("--url starts with http:// or https://.")
        self.stdout.write(link_url(self.token(options), options["url"]))
