"""Items beside their baseline items, as the database compares them."""

from collections.abc import Callable
from typing import Any

from django.db.models import Case, Exists, F, OuterRef, Q, Value, When
from django.db.models.functions import Coalesce
from django.db.models.lookups import Exact, In

from annotate.agreement.final import State
from annotate.agreement.standing import Change, Standing
from annotate.models import Item, Run
from annotate.models.items import ItemQuerySet
from rubrics.spec import Rubric

UNSETTLED = [state for state in State if state != State.SETTLED]


def _whether(test: Q) -> Case:
    """Never NULL, as a comparison with a missing baseline item would be."""
    return Case(When(test, then=True), default=False)


IDENTICAL = _whether(Q(digest=F("baseline__digest")))
# Select these last, and give their values to `standing_from`.
STANDING = (
    "verdict",
    _whether(Q(state=State.SETTLED)),
    "baseline__verdict",
    _whether(Q(baseline__state__in=UNSETTLED)),
    IDENTICAL,
)


def standing_from(columns: list[Any], *, waived: bool = False) -> Standing:
    verdict, settled, before, before_open, identical = columns
    return Standing(verdict, settled, before or "", before_open, identical, waived)


def matching(rubric: Rubric, test: Callable[[Standing], bool]) -> Q:
    """A filter on settled or unsettled items alike, from a rule about their verdicts and texts."""
    verdicts, found = ["", *rubric.ranks], Q(pk__in=[])
    earlier = Coalesce("baseline__verdict", Value(""))
    for now in verdicts:
        unlike, alike = (
            [old for old in verdicts if test(Standing(now, before=old, identical=same))]
            for same in (False, True)
        )
        if unlike == alike == verdicts:
            found |= Q(verdict=now)
        else:
            found |= Q(verdict=now) & (
                Q(In(earlier, unlike), Exact(IDENTICAL, False))
                | Q(In(earlier, alike), Exact(IDENTICAL, True))
            )
    return found


def changed(rubric: Rubric, change: Change) -> Q:
    return matching(rubric, lambda standing: standing.change(rubric) == change)


def added(run: Run) -> ItemQuerySet:
    return run.items.filter(baseline=None) if run.baseline_id else run.items.none()


def removed(run: Run) -> ItemQuerySet:
    """The baseline's items whose queries this run lacks."""
    twin = Item.objects.filter(run=run, key=OuterRef("key"))
    return Item.objects.filter(~Exists(twin), run=run.baseline_id)


def missing(run: Run) -> ItemQuerySet:
    """The removed queries that hold up the gate: they passed in the baseline, or still could."""
    return removed(run).filter(Q(verdict__in=run.study.rubric.passing) | Q(state__in=UNSETTLED))
