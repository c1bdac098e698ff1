"""Many rows at once, from plain tuples. `bulk_create` spends five times as long on instances."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import connection
from django.db.models import Field, Model, QuerySet


def insert(
    model: type[Model],
    names: Sequence[str],
    rows: Iterable[Sequence[Any]],
    into: Any = connection,
    **shared: Any,
) -> None:
    """Each row holds database-ready values for `names`. Other fields get `shared` or a default."""
    by_name = {field.name: field for field in model._meta.concrete_fields}
    fields = [by_name.pop(name) for name in names]
    rest = [field for field in by_name.values() if field is not model._meta.auto_field]
    tail = [
        field.get_db_prep_save(shared.get(field.name, field.get_default()), into) for field in rest
    ]
    columns = ", ".join(map(_column, fields + rest))
    table = into.ops.quote_name(model._meta.db_table)
    with into.cursor() as cursor:
        if into.vendor == "postgresql":
            statement = f"COPY {table} ({columns}) FROM STDIN"
            with into.wrap_database_errors, cursor.copy(statement) as copy:
                for row in rows:
                    copy.write_row((*row, *tail))
        else:
            marks = ", ".join(["%s"] * len(fields + rest))
            statement = f"INSERT INTO {table} ({columns}) VALUES ({marks})"
            cursor.executemany(statement, [(*row, *tail) for row in rows])


def update(model: type[Model], names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Each row holds database-ready values for `names`, then its primary key."""
    if not rows:
        return
    by_name = {field.name: field for field in model._meta.concrete_fields}
    changes = ", ".join(f"{_column(by_name[name])} = %s" for name in names)
    table = connection.ops.quote_name(model._meta.db_table)
    with connection.cursor() as cursor:
        cursor.executemany(
            f"UPDATE {table} SET {changes} WHERE {_column(model._meta.pk)} = %s", rows
        )


def delete_ids(model: type[Model], ids: Iterable[int]) -> None:
    table = connection.ops.quote_name(model._meta.db_table)
    with connection.cursor() as cursor:
        statement = f"DELETE FROM {table} WHERE {_column(model._meta.pk)} = %s"
        cursor.executemany(statement, [(pk,) for pk in ids])


def delete(rows: QuerySet[Any]) -> None:
    """One statement and no cascade: `QuerySet.delete` would load every row to look for one."""
    rows._raw_delete(rows.db)


@contextmanager
def roomy_cache() -> Iterator[None]:
    """SQLite's usual 2 MB cannot hold the indexes that a large import adds to at random places."""
    if connection.vendor != "sqlite":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA cache_size = -100000")
        try:
            yield
        finally:
            cursor.connection.execute("PRAGMA cache_size = -2000")


def analyze(*models: type[Model]) -> None:
    """Until it is told that a table has grown, PostgreSQL plans as if it were still small."""
    if connection.vendor == "postgresql":
        tables = ", ".join(connection.ops.quote_name(model._meta.db_table) for model in models)
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {tables}")


def _column(field: "Field[Any, Any]") -> str:
    return connection.ops.quote_name(str(field.column))
