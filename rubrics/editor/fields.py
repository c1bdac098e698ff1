"""The editor's kinds of field. Few are required: the rubric's own checks say what is missing."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.forms.utils import flatatt
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString


class Menu(forms.Select):
    """Django renders two templates for each option, which tells on a page with hundreds."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        chosen = self.format_value(value)
        options = format_html_join(
            "",
            '<option value="{}"{}>{}</option>',
            ((key, " selected" * (str(key) in chosen), label) for key, label in self.choices),
        )
        attributes = flatatt(self.build_attrs(self.attrs, attrs) | {"name": name})
        return format_html("<select{}>{}</select>", attributes, options)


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
        label=label, choices=choices, coerce=int, empty_value=None, required=False, widget=Menu
    )
