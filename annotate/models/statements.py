"""Run a statement whose text never changes, so that the database plans it once per connection."""

from collections.abc import Sequence
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections


def execute(sql: str, values: Sequence[Any]) -> Any:
    """The cursor, from which any rows can be fetched."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    cursor = _planning_cursor(database) if database.vendor == "postgresql" else database.cursor()
    cursor.execute(sql, values)
    return cursor


def _planning_cursor(database: Any) -> Any:
    """Django's own cursor writes the values into the text, which makes each statement a new one."""
    from django.db.backends.postgresql.base import ServerBindingCursor

    database.ensure_connection()
    with database.wrap_database_errors:
        return database._prepare_cursor(ServerBindingCursor(database.connection))  # type: ignore[call-arg]
