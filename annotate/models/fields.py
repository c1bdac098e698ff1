"""Scores in one compact column, "3,2,3": a million of them reach NumPy in about a second."""

from functools import lru_cache
from typing import Any

from django.db import models

from rubrics.spec import Means


@lru_cache(maxsize=1 << 14)
def unpack(text: str) -> Means:
    return tuple(
        None if not part else float(part) if "." in part else int(part) for part in text.split(",")
    )


@lru_cache(maxsize=1 << 14)
def pack(scores: Means) -> str:
    return ",".join("" if score is None else f"{score:.8g}" for score in scores)


class ScoresField(models.Field):
    """A tuple with one number, or None, for each of the rubric's dimensions."""

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, *_: Any) -> Means | None:
        return None if value is None else unpack(value)

    def to_python(self, value: Any) -> Any:
        return unpack(value) if isinstance(value, str) else value

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else pack(tuple(value))

    def value_to_string(self, obj: models.Model) -> str:
        return pack(self.value_from_object(obj))
