"""Clear away what nobody can use any more."""

from django.contrib.sessions.models import Session
from django.utils import timezone

from annotate.models import Run, SignInLink
from annotate.workflow.locking import Task, holding, writing
from annotate.workflow.runs import erase_run
from annotate.workflow.uploads import discard_abandoned_uploads


def sweep() -> None:
    discard_abandoned_uploads()
    for run in _abandoned_runs():
        erase_run(run)
    now = timezone.now()
    for expired in (
        SignInLink.objects.filter(expires_at__lt=now),
        Session.objects.filter(expire_date__lt=now),
    ):
        if expired.exists():
            with writing():
                expired.delete()


def _abandoned_runs() -> list[Run]:
    """A run that is hidden while no import is under way was left by one that was killed."""
    with holding(Task.IMPORTING, wait=False) as alone:
        return list(Run.with_unfinished.filter(ready=False).order_by("-pk")) if alone else []
