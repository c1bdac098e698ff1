"""A judged run's pass rate as people would have found it, beside the judge's own."""

from dataclasses import dataclass

import numpy as np
from django.db.models import Count, OuterRef, Subquery

from annotate.agreement.escalation import FOR_EVALUATORS, Reason
from annotate.agreement.figure import Figure
from annotate.agreement.final import State
from annotate.agreement.panel import Floats
from annotate.agreement.pass_rate import stratified_pass_rate
from annotate.models import Rating, Run
from rubrics.spec import Rubric
from rubrics.verdict import capped, verdict


@dataclass(frozen=True, kw_only=True)
class PassRate:
    estimate: Figure
    raw: float | None  # The judge's passes, of the items that it scored.
    escalated: int
    escalated_settled: int
    audit: int
    audit_settled: int


def honest_pass_rate(run: Run) -> PassRate | None:
    """None for a run with no judge, or a rubric with no verdicts. Waivers play no part."""
    if not run.judge_id or not run.study.rubric.bands:
        return None
    reasons, judge, people = _outcomes(run)
    escalated = reasons.astype(int) & int(FOR_EVALUATORS & ~Reason.audit) > 0
    audit = (reasons.astype(int) & int(Reason.audit) > 0) & ~escalated
    settled, scored = ~np.isnan(people), judge[~np.isnan(judge)]
    return PassRate(
        estimate=stratified_pass_rate(judge, people, escalated=escalated, audit=audit),
        raw=float(scored.mean()) if len(scored) else None,
        escalated=int(escalated.sum()),
        escalated_settled=int((escalated & settled).sum()),
        audit=int(audit.sum()),
        audit_settled=int((audit & settled).sum()),
    )


def _outcomes(run: Run) -> Floats:
    """Three rows, with a column per item: its reasons, and whether judge and people passed it."""
    rubric = run.study.rubric
    said = Rating.objects.filter(item=OuterRef("pk"), rater=run.judge).order_by("-revision")
    alike = (
        run.items.annotate(judged=Subquery(said.values("scores")[:1]))
        .values_list("reasons", "judged", "fresh_account", "state", "source", "verdict")
        .annotate(items=Count("pk"))
    )
    rows, sizes = [], []
    for reasons, judged, fresh, state, source, final, items in alike:
        by_judge = judged and verdict(rubric, capped(rubric, judged, fresh_account=fresh))
        by_people = final if state == State.SETTLED and source != "judge" else None
        rows.append((reasons, _passes(rubric, by_judge), _passes(rubric, by_people)))
        sizes.append(items)
    return np.repeat(np.array(rows, dtype=float).reshape(-1, 3), sizes, axis=0).T


def _passes(rubric: Rubric, name: str | None) -> float:
    return float(name in rubric.passing) if name else np.nan
