"""A base for the models that are loaded on every save, or by the thousand."""

from collections.abc import Collection
from typing import Any, Self

from django.db import models
from django.db.models.base import ModelState


class QuickToLoad(models.Model):
    """Made as unpickling makes one. Going through `__init__` took a tenth of an import."""

    class Meta:
        abstract = True

    @classmethod
    def from_db(  # type: ignore[override]  # The stubs describe a later Django.
        cls, db: str | None, field_names: Collection[str], values: Collection[Any]
    ) -> Self:
        instance = cls.__new__(cls)
        vars(instance).update(zip(field_names, values, strict=True), _state=ModelState())
        instance._state.adding, instance._state.db = False, db
        return instance
