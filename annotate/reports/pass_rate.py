"""A judged run's pass rate as people would have found it, beside the judge's own."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import Case, IntegerField, OuterRef, Q, Subquery, TextField, Value, When
from django.db.models.functions import Cast, Coalesce

from annotate.agreement.escalation import ESCALATING, Reason
from annotate.agreement.figure import Figure
from annotate.agreement.final import Source, State
from annotate.agreement.panel import Floats
from annotate.agreement.pass_rate import stratified_pass_rate
from annotate.models import Rating, Run
from annotate.models.fields import unpack
from annotate.reports.joined import joined_columns
from annotate.reports.recorded import derived_verdict
from rubrics.spec import Rubric

UNJUDGED = "-"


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
    columns = joined_columns(
        run.items.all(),
        "reasons",
        Cast("fresh_account", IntegerField()),
        Coalesce(Subquery(said.values("scores")[:1]), Value(UNJUDGED), output_field=TextField()),
        _passed_by_people(rubric),
    )
    alike = Counter(zip(*(column.split(" ") for column in columns if columns[0]), strict=True))
    rows = [
        (reasons, _passed_by_judge(rubric, judged, fresh_account=fresh == "1"), by_people)
        for reasons, fresh, judged, by_people in alike
    ]
    return np.repeat(np.array(rows, dtype=float).reshape(-1, 3), list(alike.values()), axis=0).T


def _passed_by_people(rubric: Rubric) -> Case:
    unknown = ~Q(state=State.SETTLED) | Q(source=Source.JUDGE) | Q(verdict="")
    return Case(
        When(unknown, Value("nan")),
        When(Q(verdict__in=rubric.passing), Value("1")),
        default=Value("0"),
    )


def _passed_by_judge(rubric: Rubric, packed: str, *, fresh_account: bool) -> float:
    scores: Any = unpack(packed) if packed != UNJUDGED else None
    name = scores and derived_verdict(rubric, scores, fresh_account=fresh_account)
    return float(name in rubric.passing) if name else np.nan
