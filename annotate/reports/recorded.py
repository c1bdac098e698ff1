"""Verdicts that came in a file, beside the ones that their scores amount to."""

from collections.abc import Iterator
from typing import NamedTuple

from annotate.models import Rating, Run
from annotate.models.items import ItemQuerySet
from rubrics.spec import Rubric, Scores
from rubrics.verdict import capped, verdict

_WITH_VERDICTS = Rating.objects.exclude(recorded_verdict="")


class Difference(NamedTuple):
    item: int
    key: str
    rater: str
    scores: Scores
    recorded: str
    derived: str


def recorded_verdicts(run: Run, items: ItemQuerySet) -> dict[int, str]:
    """By item: the one that came with the judge's scores, or else with the latest rating."""
    ratings = _WITH_VERDICTS.filter(item__in=items).order_by("pk")
    # Asked for the judge's, SQLite would go through all that judge's ratings for each batch.
    said = ratings.values_list("item", "rater", "recorded_verdict")
    judge_last = sorted(said, key=lambda row: row[1] == run.judge_id)
    return {item: recorded for item, _, recorded in judge_last}


def differences(run: Run) -> Iterator[Difference]:
    """A file may give a verdict with every rating, so each combination is checked only once."""
    rubric, ratings = run.study.rubric, _WITH_VERDICTS.filter(item__run=run)
    said = ("scores", "item__fresh_account", "recorded_verdict")
    differing = {
        (scores, fresh, recorded): derived
        for scores, fresh, recorded in ratings.values_list(*said).distinct()
        if (derived := derived_verdict(rubric, scores, fresh_account=fresh))
        and derived.casefold() != recorded.casefold()
    }
    suspects = ratings.filter(scores__in={scores for scores, _, _ in differing}).current()
    rows = suspects.order_by("item", "pk").values_list("item", "item__key", "rater__name", *said)
    for item, key, rater, scores, fresh, recorded in rows:
        if derived := differing.get((scores, fresh, recorded)):
            yield Difference(item, key, rater, scores, recorded, derived)


def derived_verdict(rubric: Rubric, scores: Scores, *, fresh_account: bool) -> str | None:
    return verdict(rubric, capped(rubric, scores, fresh_account=fresh_account))
