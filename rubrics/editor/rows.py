"""A form for each repeated part of a rubric, with the way from the part to the form and back.

Rows refer to each other by prefix ("dimensions-2") and not by key, so that renaming a key, or
leaving it blank for a while, loses nothing.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import msgspec
from django import forms
from django.forms import BoundField
from django.http import QueryDict
from django.utils.text import slugify

from rubrics.editor.fields import Prose, carried, line, score, tick
from rubrics.spec import Dimension, Example, Path, Pattern, Rubric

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


def _by_row(field: str, by_key: Mapping[str, object], rubric: Rubric) -> Values:
    return {f"{field}-dimensions-{at}": by_key.get(key) for at, key in enumerate(rubric.keys)}


class DimensionRow(Row):
    noun = "dimension"
    name = line("Name")
    key = line("Short name")
    question = Prose("The question that a rater answers")
    may_be_unmeasured = tick("May be left as not measured, and then nothing can pass")
    ceiling_reason = Prose("Why there is a ceiling")
    clustering_meaning = Prose("What such a cluster means")

    def varying_fields(self) -> dict[str, forms.Field]:
        scores = self.layout.scores
        return {
            **{f"label{value}": line(f"Label of {value}") for value in scores},
            **{f"text{value}": Prose(f"Anchor for {value}") for value in scores},
            **{f"fails{value}": tick(f"{value} fails by itself") for value in scores},
            "ceiling": score("Ceiling on a fresh account", scores, "None"),
            "clustering": score("Warn when most responses score", scores, "Never"),
        }

    @property
    def anchors(self) -> list[tuple[int, list[BoundField]]]:
        return [
            (value, [self[f"{part}{value}"] for part in ("label", "text", "fails")])
            for value in self.layout.scores
        ]

    @property
    def rules(self) -> list[BoundField]:
        names = "ceiling", "ceiling_reason", "clustering", "clustering_meaning", "may_be_unmeasured"
        return [self[name] for name in names]

    @staticmethod
    def values(part: Dimension, rubric: Rubric) -> Values:
        values = msgspec.structs.asdict(part)
        for anchor in part.anchors:
            values[f"label{anchor.score}"] = anchor.label
            values[f"text{anchor.score}"] = anchor.text
            values[f"fails{anchor.score}"] = anchor.score in part.auto_fail
        if part.ceiling:
            values.update(ceiling=part.ceiling.score, ceiling_reason=part.ceiling.reason)
        if cluster := part.clustering:
            values.update(clustering=cluster.score, clustering_meaning=cluster.meaning)
        return values

    def table(self, keys: Mapping[str, str]) -> Values:
        given, scores = self.cleaned_data, self.layout.scores
        table = self._cleaned("name", "question", "may_be_unmeasured")
        table["key"] = self.chosen_key
        table["auto_fail"] = [value for value in scores if given[f"fails{value}"]]
        table["anchors"] = [
            {"score": value, "label": given[f"label{value}"], "text": given[f"text{value}"]}
            for value in scores
        ]
        for rule, words in (("ceiling", "reason"), ("clustering", "meaning")):
            if given[rule] is not None:
                table[rule] = {"score": given[rule], words: given[f"{rule}_{words}"]}
        return table


class BandRow(Row):
    noun = "verdict"
    starts_as = {"low": 0, "high": 0}
    verdict = line("Verdict")
    low = forms.IntegerField(label="From a total of")
    high = forms.IntegerField(label="Up to")
    passes = tick("Passes")


class PathRow(Row):
    noun = "path"
    key = carried()
    name = line("Name")
    when = Prose("When it applies")
    guidance = Prose("Guidance")
    escalates = tick("Always needs a person, even after a judge")

    def varying_fields(self) -> dict[str, forms.Field]:
        dimensions = self.layout.dimensions.items()
        return {f"guidance-{row}": Prose(f"Guidance on {name}") for row, name in dimensions}

    @staticmethod
    def values(part: Path, rubric: Rubric) -> Values:
        return msgspec.structs.asdict(part) | _by_row("guidance", part.dimension_guidance, rubric)

    def table(self, keys: Mapping[str, str]) -> Values:
        return super().table(keys) | {"dimension_guidance": self._by_key("guidance", keys)}


class PatternRow(Row):
    noun = "failure pattern"
    key = carried()
    name = line("Name")
    description = Prose("Description")
    phrases = Prose("Phrases to underline as a hint, one a line")

    def varying_fields(self) -> dict[str, forms.Field]:
        return {
            f"proposes-{row}": score(f"Proposes for {name}", self.layout.scores)
            for row, name in self.layout.dimensions.items()
        }

    @staticmethod
    def values(part: Pattern, rubric: Rubric) -> Values:
        proposes = _by_row("proposes", part.proposes, rubric)
        return msgspec.structs.asdict(part) | proposes | {"phrases": "\n".join(part.phrases)}

    def table(self, keys: Mapping[str, str]) -> Values:
        phrases = [each for each in self.cleaned_data["phrases"].split("\n") if each.strip()]
        proposes = self._by_key("proposes", keys)
        return super().table(keys) | {"phrases": phrases, "proposes": proposes}


class ExampleRow(Row):
    noun = "example"
    title = line("Title")
    query = Prose("Query")
    context = Prose("What the assistant could know")
    baseline = Prose("The baseline's response, if the rubric shows one")
    response = Prose("Response")
    lesson = Prose("What it teaches")
    fresh_account = tick("On a fresh account")
    model_labelled = tick("Scored by a model")
    history = forms.JSONField(required=False, widget=forms.HiddenInput)
    verdict = carried()

    def varying_fields(self) -> dict[str, forms.Field]:
        layout = self.layout
        paths = [("", "–"), *layout.paths.items()]
        fields: dict[str, forms.Field] = {
            "path": forms.ChoiceField(choices=paths, required=False),
            **{row: tick(name) for row, name in layout.patterns.items()},
        }
        for row, name in layout.dimensions.items():
            fields[f"score-{row}"] = score(name, layout.scores)
            fields[f"reason-{row}"] = Prose(f"Reason for {name}")
        return fields

    @staticmethod
    def values(part: Example, rubric: Rubric) -> Values:
        paths = {path.key: f"paths-{at}" for at, path in enumerate(rubric.paths)}
        return {
            **msgspec.structs.asdict(part),
            **_by_row("score", part.scores, rubric),
            **_by_row("reason", part.reasons, rubric),
            **{f"patterns-{at}": p.key in part.patterns for at, p in enumerate(rubric.patterns)},
            "path": paths.get(part.path),
            "history": json.dumps(msgspec.to_builtins(part.history)),
        }

    def table(self, keys: Mapping[str, str]) -> Values:
        given = self.cleaned_data
        return super().table(keys) | {
            "verdict": "",
            "history": given["history"] or [],
            "path": keys.get(given["path"], ""),
            "patterns": [keys[row] for row in self.layout.patterns if given[row]],
            "scores": self._by_key("score", keys),
            "reasons": self._by_key("reason", keys),
        }
