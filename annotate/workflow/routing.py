"""Decide which items need people, and store why."""

import random
from collections.abc import Container, Iterable, Sequence

from django.db.models import Exists, F, OuterRef, Subquery

from annotate.agreement.escalation import (
    ESCALATING,
    Reason,
    audit_size,
    is_worse,
    judge_reasons,
)
from annotate.models import Item, Rater, Run, Seat, bulk
from annotate.models.items import ItemQuerySet
from annotate.reports.evidence import Said, judge_scores, latest_ratings
from annotate.workflow.locking import writing
from annotate.workflow.settling import settle
from rubrics.verdict import capped, verdict


def appoint_judge(*, run: Run, judge: Rater) -> None:
    """Make this model's scores the ones that count, and send people only what they leave open."""
    with writing(run.study):
        run.refresh_from_db(fields=["raters_wanted", "closed_at"])
        run.judge = judge
        run.save(update_fields=["judge"])
        route_run(run)


def route_run(run: Run, only: Iterable[ItemQuerySet] | None = None) -> None:
    """Escalate and settle the run's items, or some batches of them. Repeating it changes nothing.

    Each batch is its own transaction, so call it inside `writing` unless the run is still hidden.
    """
    seen = _seen_by_reviewers(run) if run.judge_id and run.ready else set()
    # Given a join, PostgreSQL reads every item for each batch.
    before = Subquery(Item.objects.filter(pk=OuterRef("baseline")).values("verdict"))
    batches = Item.objects.filter(run=run).in_batches() if only is None else only
    for number, batch in enumerate(batches):
        if number == 1:
            bulk.analyze(Seat)  # The first batch may have made the very first seats.
        with writing(run.study):
            _route(run, list(batch.annotate(baseline_verdict=before)))
    if run.judge_id:
        with writing(run.study):
            _draw_audit(run, seen)


def _seen_by_reviewers(run: Run) -> set[int]:
    """The items with scores that no seat hides."""
    hiding = Seat.objects.filter(item=OuterRef("pk"), gold=False, late=False)
    scored = run.items.exclude(source="", people=0)
    return set(scored.exclude(Exists(hiding)).values_list("pk", flat=True))


def _route(run: Run, items: Sequence[Item]) -> None:
    ratings = latest_ratings(items)
    declines = {path.key for path in run.study.rubric.paths if path.escalates}
    for item in items:
        # Once a person has rated it, why it was sent is history that the statistics rely on.
        kept = item.reasons if item.people else item.reasons & Reason.audit.value
        item.reasons = kept | _reasons(run, item, ratings[item.pk], declines)
    settle(run, items, ratings)


def _reasons(run: Run, item: Item, ratings: dict[int, Said], declines: set[str]) -> int:
    rubric, judged = run.study.rubric, ratings.get(run.judge_id or 0)
    reasons = 0
    if item.path in declines or (judged and judged.path in declines):
        reasons |= Reason.decline
    if item.fresh_account and any(
        capped(rubric, said.scores, fresh_account=True) != said.scores
        for said in ratings.values()
        if said is judged or said.kind == Rater.Kind.PERSON
    ):
        reasons |= Reason.over_ceiling
    if run.judge_id:
        scores = judge_scores(run, item, ratings)
        confidence = judged.confidence if judged else None
        reasons |= judge_reasons(
            rubric, scores, confidence, min_confidence=run.study.min_confidence
        )
        if not item.has_response:
            reasons |= Reason.unscored
        before = item.baseline_verdict  # type: ignore[attr-defined]
        if scores and is_worse(rubric, verdict(rubric, scores), before):
            reasons |= Reason.regression
    return int(reasons)


def _draw_audit(run: Run, seen: set[int]) -> None:
    """An item once drawn stays drawn; the sample is topped up if the run has grown."""
    rest = run.items.alias(flags=F("reasons").bitand(int(ESCALATING))).filter(flags=0)
    rows = list(rest.values_list("pk", "reasons"))
    audit = Reason.audit.value
    undrawn = [pk for pk, reasons in rows if not reasons & audit]
    shortfall = audit_size(len(rows), run.study.audit_share) - (len(rows) - len(undrawn))
    add_to_audit(run=run, drawn=random.sample(undrawn, max(0, shortfall)), seen=seen)


def add_to_audit(*, run: Run, drawn: Sequence[int], seen: Container[int] = ()) -> None:
    for batch in bulk.batches(drawn):
        items = list(Item.objects.filter(pk__in=batch))
        for item in items:
            item.reasons |= Reason.audit.value
        settle(run, items)
        # The judge's score settled these only a moment ago, so they can still be rated blind.
        unseen = [item.pk for item in items if item.pk not in seen]
        Seat.objects.filter(item__in=unseen).update(late=False)
