"""Bring items' final scores, states and seats in line with their ratings and rulings.

Whatever changes one of those inputs calls `settle` in the same transaction, so the stored outcome
is never stale.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet

from annotate.agreement.escalation import Reason, is_worse
from annotate.agreement.final import Outcome, resolve
from annotate.models import Item, Ruling, Run, Seat, bulk
from annotate.models.fields import pack
from annotate.models.prepared import Many, prepared
from annotate.reports.evidence import SENT, Said, evidence_on, latest_ratings

OUTCOME_FIELDS = (
    "reasons", "state", "source", "scores", "verdict", "gravity", "people", "vacancies",
)  # fmt: skip


@prepared
def _seats(items: Many) -> QuerySet[Seat, Any]:
    seats = Seat.objects.filter(item__in=items, gold=False)
    return seats.values_list("pk", "item", "holder", "late")


@prepared
def _judged_followers(items: Many) -> QuerySet[Item]:
    return Item.objects.filter(baseline__in=items, source="judge").select_related("baseline", "run")


def settle(
    run: Run, items: Sequence[Item], ratings: dict[int, dict[int, Said]] | None = None
) -> None:
    """Call it inside `writing`, with at most a batch of the run's items. They are updated too."""
    ratings = latest_ratings(items) if ratings is None else ratings
    ruled = [item.ruling_id for item in items if item.ruling_id]
    rulings = Ruling.objects.in_bulk(ruled) if ruled else {}
    rubric, gap = run.study.rubric, run.study.disagreement_gap
    scored = {item.pk for item in items if item.source or item.people}
    changed_verdicts = []
    for item in items:
        evidence = evidence_on(
            rubric, run, item, ratings[item.pk], rulings.get(item.ruling_id or 0)
        )
        outcome = resolve(rubric, evidence, gap)
        if outcome.verdict and outcome.verdict != item.verdict:
            changed_verdicts.append(item.pk)
        _apply(item, outcome, people=len(evidence.people))
    bulk.update(Item, OUTCOME_FIELDS, [_stored(item) for item in items])
    _reseat(run, items, scored)
    if changed_verdicts and run.ready:
        _escalate_new_regressions(run, changed_verdicts)


def settle_run(run: Run) -> None:
    """After a change to the run's or its study's settings."""
    for batch in run.items.in_batches():
        settle(run, list(batch))


def _apply(item: Item, outcome: Outcome, *, people: int) -> None:
    item.reasons = item.reasons & SENT | outcome.reasons
    item.state = outcome.state.value
    item.source = outcome.source.value if outcome.source else ""
    item.scores = outcome.scores
    item.verdict = outcome.verdict or ""
    item.gravity = outcome.gravity
    item.people = people
    item.vacancies = outcome.vacancies


def _stored(item: Item) -> tuple[object, ...]:
    scores = item.scores and pack(item.scores)
    outcome = item.reasons, item.state, item.source, scores, item.verdict, item.gravity, item.people
    return (*outcome, item.vacancies, item.pk)


def _reseat(run: Run, items: Sequence[Item], scored: set[int]) -> None:
    """One seat per vacancy. A seat that someone holds is never taken from under them."""
    vacancies = {item.pk: item.vacancies for item in items}
    free: dict[int, list[int]] = defaultdict(list)
    hidden = set()  # From reviewers, who could still take one of their seats.
    for pk, item_id, holder, late in _seats(items=list(vacancies)):
        vacancies[item_id] -= 1
        if not late:
            hidden.add(item_id)
        if holder is None:
            free[item_id].append(pk)
    surplus = [pk for item_id, pks in free.items() for pk in pks[: max(0, -vacancies[item_id])]]
    if surplus:
        bulk.delete_ids(Seat, surplus)
    seen = scored - hidden
    new = [
        seat
        for item in items
        for seat in [(item.id, item.ticket, item.id in seen)] * vacancies[item.id]
    ]
    if new:
        bulk.insert(Seat, ("item", "ticket", "late"), new, study=run.study_id)


def _escalate_new_regressions(run: Run, baseline_ids: list[int]) -> None:
    """A baseline item that is scored or ruled on late can turn a judge's verdict into one."""
    by_run = defaultdict(list)
    for item in _judged_followers(items=baseline_ids):
        if item.baseline and is_worse(run.study.rubric, item.verdict, item.baseline.verdict):
            item.reasons |= Reason.regression.value
            item.run.study = run.study
            by_run[item.run].append(item)
    for later_run, items in by_run.items():
        settle(later_run, items)
