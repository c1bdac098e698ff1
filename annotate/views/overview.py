"""Can we ship?"""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from annotate.access import Request, hides_scores, in_run
from annotate.forms.studies import RatersWantedForm
from annotate.models import Member, Role, Run, Seat
from annotate.reports.gate import checks, judge_warning
from annotate.reports.pass_rate import honest_pass_rate
from annotate.reports.progress import short_of_raters
from annotate.reports.recorded import differences
from annotate.reports.reliability import Agreement
from annotate.reports.results import Results
from annotate.reports.search import MARKS
from annotate.reports.trend import trend

LARGE_RUN = 2000  # Past this, the decision is shown without waiting for the statistics.


@in_run(Role.REVIEWER)
def overview(request: Request, member: Member, run: Run) -> HttpResponse:
    results = Results(run, by=["category"])
    # Totals give no item away, but a category may hold a single item.
    hidden = hides_scores(member, run)
    context = {
        "results": results,
        "hidden": hidden,
        "compares": run.baseline and not hides_scores(member, run.baseline),
        "categories": None if hidden else results.tables.get("category"),
        "trend": trend(results),
        "judge_warning": judge_warning(results),
        "cut_short": run.items.filter(MARKS["cut_short"]).count(),
        "differences": list(differences(run)),
        "shortfall": short_of_raters(run).count(),
        "can_rate": Seat.objects.free(member.study)
        .filter(item__run=run)
        .open_to(member.rater)
        .exists(),
        "jobs": member.study.jobs.unfinished().order_by("pk"),
        "raters_form": RatersWantedForm(initial={"raters_wanted": run.raters_wanted}),
        **gate_context(results),
    }
    if results.tally.items <= LARGE_RUN:
        context |= {"agreement": Agreement(run), "rate": honest_pass_rate(run)}
    return render(request, "results/overview.html", context)


@in_run(Role.REVIEWER)
def agreement_summary(request: Request, member: Member, run: Run) -> HttpResponse:
    return render(request, "agreement/summary.html", {"agreement": Agreement(run)})


@in_run(Role.REVIEWER)
def estimate(request: Request, member: Member, run: Run) -> HttpResponse:
    return render(request, "results/estimate.html", {"rate": honest_pass_rate(run)})


def gate_context(results: Results) -> dict[str, Any]:
    if not results.rubric.bands:
        return {}
    gate = results.gate()
    return {"gate": gate, "checks": checks(gate, has_baseline=bool(results.run.baseline_id))}
