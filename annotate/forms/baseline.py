from typing import Any

from django import forms

from annotate.models import Run


class BaselineForm(forms.Form):
    def __init__(self, data: Any = None, *, run: Run) -> None:
        super().__init__(data, initial={"baseline": run.baseline_id})
        others = run.study.runs.exclude(pk=run.pk).order_by("-pk")
        self.fields["baseline"] = forms.ModelChoiceField(others, required=False, empty_label="None")
