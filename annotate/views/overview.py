"""Can we ship?"""

from django.http import HttpResponse
from django.shortcuts import render

from annotate.access import Request, in_run
from annotate.models import Member, Role, Run
from annotate.reports.results import Results


@in_run(Role.REVIEWER)
def overview(request: Request, member: Member, run: Run) -> HttpResponse:
    return render(request, "results/overview.html", {"results": Results(run)})
