"""Many rows at once, from plain tuples. `bulk_create` spends five times as long on instances."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import connection
from django.db.models import Field, Model, QuerySet

_LITERALS = {None: "NULL", False: "FALSE", True: "TRUE"}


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
            # sqlite3 looks for an adapter each time that it binds None or a bool.
            spelt = [_LITERALS[value] if _is_literal(value) else "%s" for value in tail]
            bound = [value for value in tail if not _is_literal(value)]
            marks = ", ".join(["%s"] * len(fields) + spelt)
            statement = f"INSERT INTO {table} ({columns}) VALUES ({marks})"
            cursor.executemany(statement, [(*row, *bound) for row in rows])


def _is_literal(value: object) -> bool:
    return value is None or isinstance(value, bool)


def update(model: type[Model], names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Each row holds database-ready values for `names`, then its primary key.

    Rows with the same values share a statement, and thousands of items have few outcomes.
    """
    alike = defaultdict(list)
    for *values, pk in rows:
        alike[tuple(values)].append(pk)
    by_name = {field.name: field for field in model._meta.concrete_fields}
    changes = ", ".join(f"{_column(by_name[name])} = %s" for name in names)
    _for_ids(f"UPDATE {{}} SET {changes}", model, alike)


def delete_ids(model: type[Model], ids: list[int]) -> None:
    _for_ids("DELETE FROM {}", model, {(): ids})


def _for_ids(action: str, model: type[Model], ids: Mapping[tuple[Any, ...], list[int]]) -> None:
    """Run the statement once for each set of values, on the rows that have those ids."""
    table, pk = connection.ops.quote_name(model._meta.db_table), _column(model._meta.pk)
    on_postgresql = connection.vendor == "postgresql"
    among = "= ANY(%s)" if on_postgresql else "IN (SELECT value FROM json_each(%s))"
    rows = [(*values, pks if on_postgresql else json.dumps(pks)) for values, pks in ids.items()]
    statement = f"{action.format(table)} WHERE {pk} {among}"
    with connection.cursor() as cursor:
        for row in rows:
            cursor.execute(statement, row)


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
