"""Bring items' final scores, states and seats in line with their ratings and rulings.

Whatever changes one of those inputs calls `settle` in the same transaction, so the stored outcome
is never stale.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db.models import QuerySet

from annotate.agreement.escalation import FOR_EVALUATORS, Reason, is_worse
from annotate.agreement.final import Evidence, Outcome, resolve
from annotate.models import Item, Rater, Rating, Ruling, Run, Seat, bulk
from annotate.models.fields import pack
from annotate.models.prepared import Many, prepared
from rubrics.spec import Rubric, Scores
from rubrics.verdict import capped, is_complete

OUTCOME_FIELDS = (
    "reasons", "state", "source", "scores", "verdict", "gravity", "people", "vacancies",
)  # fmt: skip
SENT = int(FOR_EVALUATORS)


class Said(NamedTuple):
    """The parts of a rating that decide what becomes of its item."""

    item: int
    rater: int
    kind: str
    revision: int
    scores: Scores
    unsure: bool
    confidence: float | None
    path: str


@prepared
def _ratings(items: Many) -> QuerySet[Rating, Any]:
    ratings = Rating.objects.counted().filter(item__in=items).order_by("item", "rater", "revision")
    return ratings.values_list(
        "item", "rater", "rater__kind", "revision", "scores", "unsure", "confidence", "path"
    )


@prepared
def _seats(items: Many) -> QuerySet[Seat, Any]:
    seats = Seat.objects.filter(item__in=items, gold=False)
    return seats.values_list("pk", "item", "holder", "late")


@prepared
def _judged_followers(items: Many) -> QuerySet[Item]:
    return Item.objects.filter(baseline__in=items, source="judge").select_related("baseline", "run")


def latest_ratings(items: Sequence[Item]) -> dict[int, dict[int, Said]]:
    """By item and then by rater."""
    latest: dict[int, dict[int, Said]] = defaultdict(dict)
    for said in map(Said._make, _ratings(items=[item.pk for item in items])):
        latest[said.item][said.rater] = said
    return latest


def count_revisions(ratings: dict[int, Said]) -> int:
    return sum(said.revision - 1 for said in ratings.values() if said.kind == Rater.Kind.PERSON)


def judge_scores(run: Run, item: Item, ratings: dict[int, Said]) -> Scores | None:
    """As they count."""
    said = ratings.get(run.judge_id or 0)
    if said is None or not is_complete(run.study.rubric, said.scores):
        return None
    return capped(run.study.rubric, said.scores, fresh_account=item.fresh_account)


def ratings_wanted(run: Run, item: Item) -> int:
    """From people, counting those that it already has."""
    if run.study.rubric.shows_baseline and not item.baseline_id:
        return 0
    sent_to_people = run.judge_id is None or item.reasons & SENT
    return (run.raters_wanted if sent_to_people else 0) + item.extra_raters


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
        evidence = _evidence(rubric, run, item, ratings[item.pk], rulings.get(item.ruling_id or 0))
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


def _evidence(
    rubric: Rubric, run: Run, item: Item, ratings: dict[int, Said], ruling: Ruling | None
) -> Evidence:
    people = [
        said
        for said in ratings.values()
        if said.kind == Rater.Kind.PERSON and is_complete(rubric, said.scores)
    ]
    return Evidence(
        people=tuple(capped(rubric, s.scores, fresh_account=item.fresh_account) for s in people),
        unsure=any(said.unsure for said in people),
        judge=judge_scores(run, item, ratings),
        ruling=ruling.scores if ruling else None,
        revised_after_ruling=bool(ruling and count_revisions(ratings) > ruling.revisions_seen),
        wanted=ratings_wanted(run, item),
        closed=run.closed_at is not None,
    )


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
    new = [
        (item.pk, item.ticket, item.pk in scored and item.pk not in hidden)
        for item in items
        for _ in range(vacancies[item.pk])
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
