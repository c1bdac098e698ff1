"""One writer at a time in a study, on either database, so that no rule needs to think of races."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.files import locks
from django.db import connection, transaction

from annotate.models import Study


@contextmanager
def writing(study: Study | None = None) -> Iterator[None]:
    """A transaction that holds the study's write lock. It may be nested."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [study.pk if study else 0])
            yield
    elif connection.in_atomic_block:
        with transaction.atomic():
            yield
    else:
        # SQLite has one writer anyway, but its busy handler sleeps and retries, and under load
        # starves some writers for seconds. Waiting on a file lock takes them in turn.
        with Path(f"{connection.settings_dict['NAME']}-lock").open("ab") as file:
            locks.lock(file, locks.LOCK_EX)
            with transaction.atomic():
                yield
