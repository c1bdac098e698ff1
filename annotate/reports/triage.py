"""The reviewer's triage list: settled non-PASSes, regressions and missing queries."""

from django.db.models import Case, Q, When

from annotate.agreement.final import State
from annotate.agreement.standing import Change
from annotate.models import Item, Run
from annotate.models.items import ItemQuerySet
from annotate.reports.standings import changed, matching, missing
from annotate.reports.waivers import Decided


def for_triage(run: Run) -> ItemQuerySet:
    """Missing queries, as their baseline items, then regressions, then the rest."""
    rubric = run.study.rubric
    if not rubric.bands:
        return Item.objects.none()
    short = matching(rubric, lambda standing: standing.is_for_triage(rubric))
    listed = Q(short, run=run, state=State.SETTLED) | Q(pk__in=missing(run).values("pk"))
    urgency = Case(When(~Q(run=run), 0), When(changed(rubric, Change.WORSE), 1), default=2)
    return Item.objects.filter(listed, run__in=[run.pk, run.baseline_id or run.pk]).order_by(
        urgency, "pk"
    )


def by_decision(items: ItemQuerySet, decisions: dict[int, Decided]) -> dict[str, ItemQuerySet]:
    return {
        "undecided": items.exclude(pk__in=decisions),
        "waived": items.filter(pk__in=[pk for pk, each in decisions.items() if each.waived]),
        "stands": items.filter(pk__in=[pk for pk, each in decisions.items() if not each.waived]),
    }
