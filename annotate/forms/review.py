from django import forms

from annotate.forms.scoring import LONGEST_NOTE, ScoresForm


class RulingForm(ScoresForm):
    reason = forms.CharField(required=False, max_length=LONGEST_NOTE)
    keep = forms.ChoiceField(required=False, choices=[(as_, as_) for as_ in ("example", "gold")])
