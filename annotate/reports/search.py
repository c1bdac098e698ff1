"""Narrow a list of items. Give it only those whose scores the person may see."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from django.db.models import BooleanField, Exists, Func, OuterRef, Q, TextField, Value
from django.db.models.functions import Cast, Concat, StrIndex
from django.db.models.lookups import Contains, Exact, GreaterThan

from annotate.agreement.escalation import Reason
from annotate.agreement.standing import Change
from annotate.models import Rating
from annotate.models.items import ItemQuerySet
from annotate.reports.groupings import GROUPINGS, NONE
from annotate.reports.standings import changed
from rubrics.spec import Rubric

MARKS = {
    "cut_short": Q(response__cut_short=True),
    "fresh_account": Q(fresh_account=True),
    "established_account": Q(fresh_account=False),
    "gold": Q(is_gold=True),
    "example": Q(is_example=True),
}


class _Like(Func):
    template = "(%(expressions)s)"
    arg_joiner = " LIKE "
    output_field = BooleanField()


@dataclass(frozen=True, kw_only=True)
class Search:
    """A blank field matches every item."""

    q: str = ""
    verdict: str = ""
    state: str = ""
    source: str = ""
    category: str = ""
    path: str = ""
    context_tag: str = ""
    pattern: str = ""
    reason: str = ""
    rater: str = ""
    dimension: str = ""
    score: int | None = None  # The rater's if one is named, and otherwise the final score.
    boundary: str = ""  # "C:2": people scored C on both sides of the line from 2 to 3.
    change: str = ""
    mark: str = ""
    column: str = ""
    value: str = ""

    def apply(self, items: ItemQuerySet, rubric: Rubric) -> ItemQuerySet:
        if self.reason:
            items = items.escalated_for(Reason[self.reason])
        return items.filter(*self._on_texts(), *self._on_outcome(rubric), *self._on_ratings(rubric))

    def _on_texts(self) -> Iterator[Q]:
        for word in self.q.split():
            texts = Q(response__query__icontains=word) | Q(response__text__icontains=word)
            yield texts | Q(key__iexact=word)
        for name, expression in GROUPINGS.items():
            if wanted := getattr(self, name):
                yield Q(Exact(expression, "" if wanted == NONE else wanted))
        if self.mark:
            yield MARKS[self.mark]
        if self.column:
            yield _has_cell(self.column, self.value)

    def _on_outcome(self, rubric: Rubric) -> Iterator[Q]:
        if self.verdict:
            yield Q(verdict="" if self.verdict == "none" else self.verdict)
        if self.state:
            yield Q(state=self.state)
        if self.source:
            yield Q(source=self.source)
        if self.change:
            yield changed(rubric, Change(self.change))
        if self.score is not None and not self.rater:
            yield _scored(rubric, self.dimension, [self.score])

    def _on_ratings(self, rubric: Rubric) -> Iterator[Q]:
        ratings = Rating.objects.counted().filter(item=OuterRef("pk"))
        wanted = []
        if self.rater:
            wanted.append(Q(rater__name=self.rater))
            if self.score is not None:
                wanted.append(_scored(rubric, self.dimension, [self.score]))
        if self.pattern:
            spaced = Concat(Value(" "), "patterns", Value(" "), output_field=TextField())
            wanted.append(Q(Contains(spaced, f" {self.pattern} ")))
        if wanted:
            yield Q(Exists(ratings.filter(*wanted).current()))
        if self.boundary:
            yield from _split_at(rubric, self.boundary)


def _has_cell(column: str, value: str) -> Q:
    """Searched as text, since SQLite's JSON paths cannot name a key that has a quotation mark."""
    stored, found = Cast("response__extra", TextField()), Q()
    for escaped in (True, False):  # As SQLite and as PostgreSQL write what is not ASCII.
        pair = json.dumps({column: value}, ensure_ascii=escaped)[1 : -1 if value else -2]
        found |= Q(GreaterThan(StrIndex(stored, Value(pair)), 0))
    return found


def _split_at(rubric: Rubric, boundary: str) -> Iterator[Q]:
    key, _, score = boundary.rpartition(":")
    lower, scale = int(score), rubric.scale
    ratings = Rating.objects.first_blind().by_people().filter(item=OuterRef("pk"))
    for side in (range(scale.low, lower + 1), range(lower + 1, scale.high + 1)):
        yield Q(Exists(ratings.filter(_scored(rubric, key, side))))
    ceiling = rubric.by_key(rubric.dimensions)[key].ceiling
    if ceiling and ceiling.score <= lower:
        yield Q(fresh_account=False)  # There, scores on both sides count as the ceiling.


def _scored(rubric: Rubric, key: str, scores: Iterable[int]) -> Q:
    """A pattern names every comma, so its wildcards match none. SQLite runs a regex in Python."""
    patterns = (",".join(str(s) if k == key else "%" for k in rubric.keys) for s in scores)
    return Q(*(_Like("scores", Value(pattern)) for pattern in patterns), _connector=Q.OR)
