"""Find items, and read all that was said about one."""

from django.core.paginator import Paginator
from django.db.models import BooleanField, ExpressionWrapper, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from annotate.access import Request, baseline_visible_to, in_run, in_study, scores_visible_to
from annotate.forms.search import SearchForm
from annotate.models import Item, Member, Role, Run
from annotate.models.items import ItemQuerySet
from annotate.reports.history import history
from annotate.reports.results import Results
from annotate.reports.trend import MOST_RUNS
from annotate.reports.triage import for_triage

PER_PAGE = 50


@in_run(Role.REVIEWER)
def items(request: Request, member: Member, run: Run) -> HttpResponse:
    all_runs = request.GET.get("runs") == "all"
    scope = Item.objects.of(member.study) if all_runs else run.items.all()
    form = SearchForm(request.GET, study=member.study, items=scope)
    found = scope.none()
    if form.is_valid():
        search = form.search()
        found = search.apply(_visible(scope, member), member.study.rubric)
        if search.change:
            found = found.filter(baseline_visible_to(member))
    found = found.order_by("-run_id", "pk").prefetch_related("response", "run", "baseline")
    # Counted before the filters, or the number would answer them for the hidden items.
    hidden = scope.filter(~scores_visible_to(member))
    context = {
        "form": form,
        "page": Paginator(found, PER_PAGE).get_page(request.GET.get("page")),
        "all_runs": all_runs,
        "hidden": hidden.count(),
        "hidden_here": hidden.filter(run=run).exists(),
        "rubric": member.study.rubric,
    }
    return render(request, "results/items.html", context)


@in_study(Role.REVIEWER)
def item(request: Request, member: Member, pk: int) -> HttpResponse:
    study_items = Item.objects.of(member.study)
    run = request.run = get_object_or_404(study_items.select_related("run"), pk=pk).run
    run.study = member.study
    visible = _visible(study_items, member)
    found = visible.select_related("response", "baseline__response", "run").filter(pk=pk).first()
    if found is None:
        return render(request, "results/item_hidden.html")
    twins = visible.filter(key=found.key).exclude(pk=pk).select_related("run").order_by("-run_id")
    context = {
        "item": found,
        "rubric": member.study.rubric,
        "final": list(zip(member.study.rubric.dimensions, found.scores or (), strict=False)),
        "columns": list(found.response.extra.items()),
        "history": history(found, member.study.rubric),
        "twins": twins[:MOST_RUNS],
        "decision": Results(run).decisions.get(pk),
        "is_for_triage": for_triage(run, Q(pk=pk)),
    }
    return render(request, "results/item.html", context)


def _visible(items: ItemQuerySet, member: Member) -> ItemQuerySet:
    shows_baseline = ExpressionWrapper(baseline_visible_to(member), BooleanField())
    return items.filter(scores_visible_to(member)).annotate(shows_baseline=shows_baseline)
