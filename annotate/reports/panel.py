"""Stored ratings as the arrays that the statistics take."""

from dataclasses import dataclass

import numpy as np
from django.db.models import TextField, Value
from django.db.models.functions import Cast, Coalesce
from numpy.typing import ArrayLike

from annotate.agreement.panel import Floats, Ints, Panel
from annotate.models import Item, Rating, Run, Study
from annotate.models.fields import unpack
from annotate.models.ratings import RatingQuerySet
from annotate.reports.joined import ids_of, joined_columns
from rubrics.spec import Rubric
from rubrics.verdict import capped

COLUMNS = ("item_id", "rater_id", "scores")
AS_MADE = ("created_at", "pk")  # The order that drift needs.


@dataclass(frozen=True, kw_only=True, eq=False)
class StoredPanel(Panel):
    item_ids: Ints  # Each item's primary key, ascending.

    def per_item(self, item_ids: ArrayLike, values: ArrayLike) -> Floats:
        """Values, or rows of them, moved to the panel's item order. NaN where none is given."""
        ids, given = np.asarray(item_ids, dtype=np.int64), np.asarray(values, dtype=float)
        _, ours, theirs = np.intersect1d(
            self.item_ids, ids, assume_unique=True, return_indices=True
        )
        placed = np.full((self.item_count, *given.shape[1:]), np.nan)
        placed[ours] = given[theirs]
        return placed


def ratings_in(scope: Run | Study) -> RatingQuerySet:
    if isinstance(scope, Run):
        return Rating.objects.filter(item__run=scope)
    return Rating.objects.filter(item__run__in=scope.runs.all())


def people_panel(scope: Run | Study) -> StoredPanel:
    """What reliability is measured on: people's first ratings, made blind."""
    study = scope.study if isinstance(scope, Run) else scope
    return read_panel(study, ratings_in(scope).by_people().first_blind().order_by(*AS_MADE))


def read_panel(study: Study, ratings: RatingQuerySet) -> StoredPanel:
    """Scores as they count, ceilings applied. Pass at most one rating by a rater of an item."""
    return _panel(study, *joined_columns(ratings, *COLUMNS))


def read_with_confidence(study: Study, ratings: RatingQuerySet) -> tuple[StoredPanel, Floats]:
    """And each rating's confidence, or NaN."""
    stated = Coalesce(Cast("confidence", TextField()), Value("nan"), output_field=TextField())
    *columns, confidence = joined_columns(ratings, *COLUMNS, stated)
    return _panel(study, *columns), np.fromstring(confidence, sep=" ")


def _panel(study: Study, of_items: str, by_raters: str, packed: str) -> StoredPanel:
    item_ids, items = np.unique(_integers(of_items), return_inverse=True)
    rater_ids, raters = np.unique(_integers(by_raters), return_inverse=True)
    scores = packed.split(" ")[: len(items)]  # A blank on a rubric's only dimension is no text.
    names = dict(study.raters.values_list("pk", "name"))
    return StoredPanel(
        items=items,
        raters=raters,
        scores=_as_counted(study.rubric, scores, _is_fresh(item_ids)[items]),
        values=study.rubric.scale.values,
        item_count=len(item_ids),
        names=tuple(names[pk] for pk in rater_ids.tolist()),
        item_ids=item_ids,
    )


def _integers(joined: str) -> Ints:
    return np.fromstring(joined, np.int64, sep=" ")


def span(item_ids: Ints) -> tuple[int, int]:
    """The first and last of a panel's items: a filter that is cheap however many they are."""
    return (int(item_ids[0]), int(item_ids[-1])) if len(item_ids) else (0, 0)


def _is_fresh(item_ids: Ints) -> Ints:
    """1 or 0 for each item. Joined to every rating instead, it slows the read by a third."""
    fresh = Item.objects.filter(pk__range=span(item_ids), fresh_account=True)
    return np.isin(item_ids, ids_of(fresh)).astype(np.int64)


def _as_counted(rubric: Rubric, packed: list[str], fresh: Ints) -> Floats:
    """A million ratings hold a few dozen different sets of scores: each is read once."""
    distinct = {text: index for index, text in enumerate(dict.fromkeys(packed))}
    counted = [
        [capped(rubric, unpack(text), fresh_account=is_fresh) for is_fresh in (False, True)]  # type: ignore[arg-type]
        for text in distinct
    ]
    which = np.fromiter(map(distinct.__getitem__, packed), dtype=np.int64)
    return np.array(counted, dtype=float).reshape(-1, 2, len(rubric.keys))[which, fresh]
