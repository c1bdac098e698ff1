"""Which shortfalls block the release, and which are known and accepted."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotate.access import Request, baseline_visible_to, hides_scores, in_run, scores_visible_to
from annotate.forms.triage import TriageForm
from annotate.models import Item, Member, Role, Run
from annotate.reports.results import Results
from annotate.reports.triage import for_triage, triage_lists
from annotate.workflow.waiving import record_waiver
from rubrics.errors import Refusal

PER_PAGE = 10


@in_run(Role.REVIEWER)
def triage(request: Request, member: Member, run: Run) -> HttpResponse:
    """`?item=PK` narrows the list to one item."""
    refused = {}
    if request.method == "POST":
        chosen = request.POST.get("item", "")
        items = Item.objects.of(member.study).filter(_visible(member, run))
        item = get_object_or_404(items, pk=_number(chosen))
        form = TriageForm(request.POST, item=item)
        if form.is_valid():
            _decide(request, run, item, form.cleaned_data)
            return redirect(request.get_full_path())
        refused[item.pk] = form
    return render(request, "results/triage.html", _listing(request, member, run, refused))


def _decide(request: Request, run: Run, item: Item, answers: dict[str, Any]) -> None:
    waived = answers.pop("decision") == "waived"
    try:
        record_waiver(run=run, item=item, member=request.member, waived=waived, **answers)
    except Refusal as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, f"{item.key} {'is waived' if waived else 'stands'}.")


def _listing(
    request: Request, member: Member, run: Run, refused: dict[int, TriageForm]
) -> dict[str, Any]:
    results = Results(run)
    lists = {
        name: items.filter(_visible(member, run)) for name, items in triage_lists(results).items()
    }
    show = request.GET.get("show", "undecided")
    if show not in lists:
        raise Http404
    listed = lists[show]
    if "item" in request.GET:
        listed = for_triage(run).filter(_visible(member, run), pk=_number(request.GET["item"]))
    listed = listed.prefetch_related("response", "baseline__response")
    page = Paginator(listed, PER_PAGE).get_page(request.GET.get("page"))
    decisions = results.decisions
    return {
        "results": results,
        "gate": results.gate() if results.rubric.bands else None,
        "counts": {name: items.count() for name, items in lists.items()},
        "show": show,
        "page": page,
        "rows": [
            (
                item,
                decisions.get(item.pk),
                refused.get(item.pk) or TriageForm(item=item, decided=decisions.get(item.pk)),
            )
            for item in page
        ],
        "hidden": hides_scores(member, run, run.baseline),
    }


def _visible(member: Member, run: Run) -> Q:
    """A missing query is listed as its baseline item, and is compared with nothing."""
    return scores_visible_to(member) & (~Q(run=run) | baseline_visible_to(member))


def _number(text: str) -> int:
    if not (text.isdecimal() and len(text) < 19):
        raise Http404
    return int(text)
