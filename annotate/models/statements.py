"""Run a statement whose text never changes, so that the database plans it once per connection."""

from collections.abc import Sequence
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections


def execute(sql: str, values: Sequence[Any]) -> Any:
    """The cursor. Fetch any rows from it before the same statement is run again."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    cursor = _kept_cursor(database, sql) if database.vendor == "postgresql" else database.cursor()
    cursor.execute(sql, values)
    return cursor


def _kept_cursor(database: Any, sql: str) -> Any:
    """Django's own cursor writes the values into the text, which makes each statement a new one.

    This one sends them apart, and keeps what it has worked out about the statement's types.
    """
    database.ensure_connection()
    kept = vars(database.connection).setdefault("kept_cursors", {})
    if sql not in kept:
        from django.db.backends.postgresql.base import ServerBindingCursor

        with database.wrap_database_errors:
            kept[sql] = ServerBindingCursor(database.connection)  # type: ignore[call-arg]
    return database._prepare_cursor(kept[sql])
