"""The editor's kinds of field. Few are required: the rubric's own checks say what is missing."""

from collections.abc import Iterable
from typing import Any

from django import forms


class Prose(forms.CharField):
    """Kept as typed, apart from the line endings that a browser adds."""

    def __init__(self, label: str, *, required: bool = False, help_text: str = "") -> None:
        widget = forms.Textarea({"rows": 1})
        super().__init__(
            label=label, required=required, help_text=help_text, strip=False, widget=widget
        )

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


def line(label: str) -> forms.CharField:
    return forms.CharField(label=label, required=False)


def carried() -> forms.CharField:
    """Not edited here, and not lost either."""
    return forms.CharField(required=False, widget=forms.HiddenInput)


def tick(label: str) -> forms.BooleanField:
    return forms.BooleanField(label=label, required=False)


def score(label: str, values: Iterable[int], blank: str = "–") -> forms.TypedChoiceField:
    choices = [("", blank), *((value, str(value)) for value in values)]
    return forms.TypedChoiceField(
        label=label, choices=choices, coerce=int, empty_value=None, required=False
    )
