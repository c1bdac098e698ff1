"""The form for one repeated part of a rubric, with the way from the part to the form and back.

Rows refer to each other by prefix ("dimensions-2") and not by key, so that renaming a key, or
leaving it blank for a while, loses nothing.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import msgspec
from django import forms
from django.http import QueryDict
from django.utils.text import slugify

from rubrics.spec import Rubric

Values = dict[str, Any]


@dataclass(frozen=True)
class Layout:
    """What one row needs to know of the others. Each mapping is from a row's prefix to its name."""

    scores: range
    dimensions: dict[str, str]
    paths: dict[str, str]
    patterns: dict[str, str]


class Row(forms.Form):
    use_required_attribute = False
    noun: ClassVar[str]
    starts_as: ClassVar[Values] = {}

    def __init__(self, data: QueryDict, prefix: str, layout: Layout) -> None:
        super().__init__(data, prefix=prefix)
        self.layout = layout
        self.fields.update(self.varying_fields())

    def varying_fields(self) -> dict[str, forms.Field]:
        return {}

    @staticmethod
    def values(part: Any, rubric: Rubric) -> Values:
        return msgspec.structs.asdict(part)

    def table(self, keys: Mapping[str, str]) -> Values:
        """The part as a rubric file has it. `keys` gives the key of each row by its prefix."""
        table = self._cleaned(*self.base_fields)
        return table | {"key": self.chosen_key} if "key" in table else table

    @property
    def caption(self) -> str:
        return str(self["title" if "title" in self.fields else "name"].value() or "")

    @property
    def chosen_key(self) -> str:
        from_name = slugify(self.cleaned_data["name"]).lstrip("0123456789_-")[:30]
        return str(self.cleaned_data["key"] or from_name or self.prefix)

    def _cleaned(self, *names: str) -> Values:
        return {name: self.cleaned_data[name] for name in names}

    def _by_key(self, field: str, keys: Mapping[str, str]) -> Values:
        given = {keys[row]: self.cleaned_data[f"{field}-{row}"] for row in self.layout.dimensions}
        return {key: value for key, value in given.items() if value not in (None, "")}


def by_row(field: str, by_key: Mapping[str, object], rubric: Rubric) -> Values:
    return {f"{field}-dimensions-{at}": by_key.get(key) for at, key in enumerate(rubric.keys)}
