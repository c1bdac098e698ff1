"""Run a statement whose text never changes, so that the database plans it once per connection."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.sqlite3.base import SQLiteCursorWrapper


def execute(sql: str, values: Sequence[Any]) -> Any:
    """The cursor. Fetch any rows from it before the same statement is run again."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    database.ensure_connection()
    with database.wrap_database_errors:
        if database.vendor == "postgresql":
            cursor = _kept_cursor(database.connection, sql)
        else:
            cursor = database.connection.cursor(_SqliteCursor)
    cursor = database._prepare_cursor(cursor)
    cursor.execute(sql, values)
    return cursor


def _kept_cursor(connection: Any, sql: str) -> Any:
    """Django's own cursor writes the values into the text, which makes each statement a new one.

    This one sends them apart, and keeps what it has worked out about the statement's types.
    """
    kept = vars(connection).setdefault("kept_cursors", {})
    if sql not in kept:
        from django.db.backends.postgresql.base import ServerBindingCursor

        kept[sql] = ServerBindingCursor(connection)  # type: ignore[call-arg]
    return kept[sql]


class _SqliteCursor(SQLiteCursorWrapper):
    """Django's own puts SQLite's placeholders in afresh at each call."""

    @staticmethod
    @cache
    def convert_query(query: str, *, param_names: None = None) -> str:
        return query % (("?",) * query.count("%s"))
