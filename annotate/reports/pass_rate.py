"""A judged run's pass rate as people would have found it, beside the judge's own."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import Case, Count, OuterRef, Q, Subquery, When

from annotate.agreement.escalation import ESCALATING, Reason
from annotate.agreement.figure import Figure
from annotate.agreement.final import Source, State
from annotate.agreement.panel import Floats
from annotate.agreement.pass_rate import stratified_pass_rate
from annotate.models import Rating, Run
from annotate.reports.joined import Joined, split_scores
from annotate.reports.recorded import derived_verdict
from rubrics.spec import Rubric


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
    escalated = reasons.astype(int) & int(ESCALATING) > 0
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
    judged = Subquery(said.values("scores")[:1])
    by_people = Case(When(~Q(source=Source.JUDGE), state=State.SETTLED, then="verdict"))
    alike = run.items.values_list("reasons", "fresh_account", by_people)
    rows, sizes = [], []
    for reasons, fresh, final, items, joined in alike.annotate(n=Count("pk"), all=Joined(judged)):
        counts: Counter[Any] = Counter(split_scores(joined))
        counts[None] = items - counts.total()
        for scores, count in counts.items():
            by_judge = scores and derived_verdict(rubric, scores, fresh_account=fresh)
            rows.append((reasons, _passes(rubric, by_judge), _passes(rubric, final)))
            sizes.append(count)
    return np.repeat(np.array(rows, dtype=float).reshape(-1, 3), sizes, axis=0).T


def _passes(rubric: Rubric, name: str | None) -> float:
    return float(name in rubric.passing) if name else np.nan
