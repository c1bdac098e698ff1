from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotate.access import Request, in_study
from annotate.models import Member, Role
from annotate.workflow.jobs import cancel_job


@in_study(Role.REVIEWER)
def job(request: Request, member: Member, pk: int) -> HttpResponse:
    """A job's progress. Posting cancels it."""
    job = get_object_or_404(member.study.jobs, pk=pk)
    if request.method == "POST":
        cancel_job(job)
        return redirect(request.path)
    return render(request, "parts/job.html" if request.htmx else "studies/job.html", {"job": job})
