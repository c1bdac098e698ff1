"""Can a run's judges be trusted? Each against people's first blind ratings, across the study.

One run has too few items that people scored, so the evidence is pooled over all that a judge has.
"""

from dataclasses import dataclass

import numpy as np
from django.db.models import Exists, OuterRef, Q

from annotate.agreement.alt_test import AltTest, alt_test
from annotate.agreement.escalation import FOR_EVALUATORS, Reason
from annotate.agreement.panel import Column, Floats, Mask
from annotate.agreement.trust import Trust, judge_trust
from annotate.agreement.verdicts import verdict_column
from annotate.models import Item, Rater, Rating, Run, Study
from annotate.models.ratings import RatingQuerySet
from annotate.reports.panel import StoredPanel, ratings_in, read_panel, span
from rubrics.spec import Rubric


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One judge on one dimension, or on the verdict."""

    name: str
    labels: list[str]
    trust: Trust
    alt: AltTest | None  # Not for the verdict, whose ranks are not a scale to average on.

    @property
    def confusion(self) -> list[tuple[str, list[int]]]:
        return list(zip(self.labels, self.trust.confusion.table.tolist(), strict=True))

    @property
    def lean(self) -> str:
        """Higher or lower than people, where the interval leaves no doubt."""
        low, high = self.trust.bias.low or 0, self.trust.bias.high or 0
        return "higher" if low > 0 else "lower" if high < 0 else ""


@dataclass(frozen=True, kw_only=True)
class TrustReport:
    judge: Rater
    items: int  # That this judge and a person both scored.
    escalated: int  # Of those.
    findings: list[Finding]
    common_items: int  # That every judge of the run and a person scored.
    comparison: list[tuple[Rater, list[Trust]]]  # On those. Empty if there is one judge.


def trust_report(run: Run, visible: Q, *, chosen: str = "") -> TrustReport | None:
    """In detail for the judge named, or else the run's own. None if no model has scored the run."""
    study = run.study
    in_run = Rating.objects.filter(item__run=run, rater=OuterRef("pk"))
    judges = list(study.raters.filter(Exists(in_run), kind=Rater.Kind.MODEL).order_by("pk"))
    if not judges:
        return None
    judge = max(judges, key=lambda judge: (judge.name == chosen, judge.pk == run.judge_id))
    ratings = _visible_ratings(study, visible)
    people = read_panel(study, ratings.by_people().first_blind())
    items = Item.objects.filter(pk__range=span(people.item_ids))
    by_models = ratings.filter(rater__in=judges, item__pk__range=span(people.item_ids))
    scores = _by_judge(study.rubric, people, read_panel(study, by_models.current()))
    columns = _columns(study.rubric, people)
    confidence = _confidence(people, by_models.filter(rater=judge))
    escalated = items.escalated_for(FOR_EVALUATORS & ~Reason.audit).values_list("pk", flat=True)
    blank = np.full((len(columns), people.item_count), np.nan)
    everyone = {other: scores.get(other.name, blank) for other in judges}
    shared = _scored(everyone[judge])
    common = np.all([_scored(theirs) for theirs in everyone.values()], axis=0)
    return TrustReport(
        judge=judge,
        items=int(shared.sum()),
        escalated=int(np.isin(people.item_ids[shared], list(escalated)).sum()),
        findings=_findings(study.rubric, columns, everyone[judge], confidence),
        common_items=int(common.sum()),
        comparison=[
            (other, _on_items(common, columns, theirs))
            for other, theirs in everyone.items()
            if len(judges) > 1
        ],
    )


def _visible_ratings(study: Study, visible: Q) -> RatingQuerySet:
    """Usually all of them, and then no query has to test each item again."""
    items = Item.objects.of(study)
    if items.exclude(visible).exists():
        return Rating.objects.filter(item__in=items.filter(visible))
    return ratings_in(study)


def _columns(rubric: Rubric, panel: StoredPanel) -> list[Column]:
    return [*panel.columns, *([verdict_column(rubric, panel)] if rubric.bands else [])]


def _by_judge(rubric: Rubric, people: StoredPanel, models: StoredPanel) -> dict[str, Floats]:
    """For each name, a row per column and a score or NaN for each of the people's items."""
    columns = _columns(rubric, models)
    return {
        name: np.array(
            [
                people.per_item(models.item_ids[column.items[theirs]], column.scores[theirs])
                for column in columns
                for theirs in [column.raters == index]
            ]
        )
        for index, name in enumerate(models.names)
    }


def _confidence(people: StoredPanel, ratings: RatingQuerySet) -> Floats:
    stated = dict(ratings.order_by("revision").values_list("item", "confidence"))  # Latest wins.
    return people.per_item(list(stated), np.array(list(stated.values()), dtype=float))


def _scored(scores: Floats) -> Mask:
    return np.asarray(~np.isnan(scores).all(axis=0))


def _on_items(items: Mask, columns: list[Column], scores: Floats) -> list[Trust]:
    no_confidence = np.full(len(items), np.nan)
    return [
        judge_trust(column, np.where(items, judged, np.nan), no_confidence)
        for column, judged in zip(columns, scores, strict=True)
    ]


def _findings(
    rubric: Rubric, columns: list[Column], scores: Floats, confidence: Floats
) -> list[Finding]:
    findings = [
        Finding(
            name=dimension.name,
            labels=list(map(str, rubric.scale.values)),
            trust=judge_trust(column, judged, confidence),
            alt=alt_test(column, judged),
        )
        for dimension, column, judged in zip(rubric.dimensions, columns, scores, strict=False)
    ]
    if rubric.bands:
        trust = judge_trust(columns[-1], scores[-1], confidence)
        findings.append(Finding(name="Verdict", labels=list(rubric.ranks), trust=trust, alt=None))
    return findings
