"""Adding a rubric file, and the one question that publishing asks."""

from typing import Any

from django import forms
from django.utils.text import slugify
from msgspec.structs import replace

from rubrics import lineage, reading
from rubrics.editor.fields import Prose
from rubrics.errors import Refusal
from rubrics.spec import Branch, Rubric


class UploadForm(forms.Form):
    file = forms.FileField(label="A rubric in TOML, or the Colleague Test document")

    def clean_file(self) -> str:
        try:
            return reading.decode(self.cleaned_data["file"].read())
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from refusal


class Answer(forms.Form):
    """One way to publish what was edited from `base`."""

    def __init__(self, data: Any, *, edited: Rubric, base: Rubric) -> None:
        super().__init__(data, label_suffix="")
        self.edited, self.base = edited, base


class NextVersionForm(Answer):
    prefix = "next"
    version = forms.CharField(label="Version")
    change_note = Prose("What changed, and why?", required=True)

    def get_initial_for_field(self, field: forms.Field, field_name: str) -> str:
        return lineage.next_version(self.base.version) if field_name == "version" else ""

    def rubric(self) -> Rubric:
        base = self.base
        identity = {"key": base.key, "name": base.name, "branch": base.branch}
        return replace(self.edited, **identity, **self.cleaned_data)


class NewRubricForm(Answer):
    prefix = "new"
    name = forms.CharField(label="Its name")
    key = forms.CharField(
        label="Its key",
        required=False,
        help_text="For files and commands. Leave it blank to have one made from the name.",
    )
    version = forms.CharField(label="Version", initial="1")

    def rubric(self) -> Rubric:
        given = self.cleaned_data
        return replace(
            self.edited,
            name=given["name"],
            key=given["key"] or slugify(given["name"])[:60],
            version=given["version"],
        )


class BranchForm(NewRubricForm):
    prefix = "branch"
    differs = Prose("What differs from its parent?", required=True)
    does_not_claim = Prose("What does its score not claim?", required=True)
    covered_by = Prose("Which check covers that gap?", required=True)

    def rubric(self) -> Rubric:
        note = {name: self.cleaned_data[name] for name in Branch.__struct_fields__[1:]}
        branch = Branch(parent=self.base.reference, **note)
        return replace(super().rubric(), branch=branch, change_note="")
