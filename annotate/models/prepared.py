"""Querysets that are turned into SQL once per process, for the few that run on every save.

Building and compiling a queryset takes some twenty times as long as the database takes to answer
one of these. Only the SQL is kept: every call reads the database.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, Model, QuerySet
from django.db.models.query import get_related_populators

from annotate.models import bulk
from annotate.models.statements import execute

Row = TypeVar("Row")


@dataclass(frozen=True)
class _Slot:
    name: str
    adapt: Callable[[Any], Any] | None = None


class One(Expression):
    """Stands for an id, a number or a string that is given at each call."""

    def __init__(self, name: str) -> None:
        super().__init__(output_field=Field())
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [_Slot(self.name)]


class Many(One):
    """Stands for a list of ids, on the right of `__in`."""

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        on_postgresql = connection.vendor == "postgresql"
        members = "unnest(%s::bigint[])" if on_postgresql else "value FROM json_each(%s)"
        return f"(SELECT {members})", [_Slot(self.name, bulk.listed)]


def prepared(build: Callable[..., QuerySet[Any, Row]]) -> Callable[..., list[Row]]:
    """`build` takes arguments annotated `One` or `Many`, and gives instances or a `values_list`.

    The result takes their values by keyword, and returns the rows.
    """

    @cache
    def compiled() -> tuple[str, Any, Callable[[list[Any]], list[Row]]]:
        parameters = inspect.signature(build).parameters.values()
        queryset = build(**{each.name: each.annotation(each.name) for each in parameters})
        compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        sql, slots = compiler.as_sql()
        return sql, slots, _reader(compiler)

    def fetch(**values: Any) -> list[Row]:
        sql, slots, read = compiled()
        return read(execute(sql, [_filled(slot, values) for slot in slots]).fetchall())

    return fetch


def insert(instance: Model) -> None:
    """What `save` does for a new row that has no signal or automatic field but its id."""
    fields, sql = _insertion(type(instance))
    database = connections[DEFAULT_DB_ALIAS]
    values = [
        field.get_db_prep_save(getattr(instance, field.attname), database) for field in fields
    ]
    [[instance.pk]] = execute(sql, values).fetchall()
    instance._state.adding, instance._state.db = False, DEFAULT_DB_ALIAS


@cache
def _insertion(model: type[Model]) -> tuple[list[Any], str]:
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    return fields, bulk.insertion(model, fields, ["%s"] * len(fields)) + " RETURNING id"


def _filled(slot: Any, values: dict[str, Any]) -> Any:
    if not isinstance(slot, _Slot):
        return slot
    return slot.adapt(values[slot.name]) if slot.adapt else values[slot.name]


def _reader(compiler: Any) -> Callable[[list[Any]], list[Any]]:
    """Makes rows of what the database returned, as iterating the queryset would."""
    converters = compiler.get_converters([column for column, _, _ in compiler.select])
    if compiler.query.values_select:
        return lambda rows: list(compiler.apply_converters(rows, converters))

    model, own = compiler.klass_info["model"], compiler.klass_info["select_fields"]
    names = [compiler.select[n][0].target.attname for n in own]
    related = get_related_populators(compiler.klass_info, compiler.select, DEFAULT_DB_ALIAS)  # type: ignore[call-arg]

    def instance(row: list[Any]) -> Any:
        made = model.from_db(DEFAULT_DB_ALIAS, names, row[own[0] : own[-1] + 1])
        for populator in related:
            populator.populate(row, made)
        for name, position in compiler.annotation_col_map.items():
            setattr(made, name, row[position])
        return made

    return lambda rows: [instance(row) for row in compiler.apply_converters(rows, converters)]
