"""Clear away what nobody can use any more."""

from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from annotate.models import Rater, Run, SignInLink
from annotate.workflow.locking import Task, holding, writing
from annotate.workflow.runs import erase_run
from annotate.workflow.uploads import discard_abandoned_uploads


def sweep() -> None:
    discard_abandoned_uploads()
    _erase_abandoned_runs()
    now = timezone.now()
    for expired in (
        SignInLink.objects.filter(expires_at__lt=now),
        Session.objects.filter(expire_date__lt=now),
    ):
        if expired.exists():
            with writing():
                expired.delete()


def _erase_abandoned_runs() -> None:
    """A run that is hidden while no import is under way was left by one that was killed."""
    with holding(Task.IMPORTING, wait=False) as alone:
        for run in Run.with_unfinished.filter(ready=False).order_by("-pk") if alone else ():
            with writing(run.study):
                erase_run(run)
                _unused_names(run).delete()


def _unused_names(run: Run) -> QuerySet[Rater]:
    judges = run.study.runs.exclude(judge=None).values("judge")
    from_files = run.study.raters.filter(user=None, model="").exclude(pk__in=judges)
    return from_files.filter(ratings=None, rulings=None, waivers=None)
