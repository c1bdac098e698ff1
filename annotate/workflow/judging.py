"""Have a model score a run, here and now or as a background job. Doing it again resumes."""

from collections.abc import Callable
from contextlib import closing
from time import monotonic

from django.urls import reverse

from annotate.judge.endpoint import Endpoint
from annotate.judge.prompt import Prompt
from annotate.models import Job, Rater, Rating, Run, User
from annotate.models.jobs import JobQuerySet
from annotate.workflow.events import record_event
from annotate.workflow.jobs import enqueue, report_progress
from annotate.workflow.judge_endpoint import choose_endpoint
from annotate.workflow.judge_input import prompt_for
from annotate.workflow.judge_ledger import Ledger, Tally
from annotate.workflow.locking import writing
from annotate.workflow.routing import appoint_judge
from annotate.workflow.studies import unused_rater_name
from rubrics.errors import Refusal

LONGEST_MODEL = 150
PROGRESS_SECONDS = 0.5


def judge_run(
    *,
    run: Run,
    model: str,
    endpoint: Endpoint,
    replace: bool = False,
    by: User | None,
    progress: Callable[[Tally], None] = lambda tally: None,
    spent: tuple[int, int] = (0, 0),
) -> str:
    """Score what this judge has not, route the run, and return a summary.

    Where another judge's scores already count, these are for comparison unless they `replace` them.
    `spent` is the tokens, in and out, of a killed worker whose job this takes over.
    """
    from annotate.judge.client import score_all

    prompt = prompt_for(run.study)
    ledger = Ledger(run, _judge(run, _checked(model), prompt), prompt)
    ledger.tally.input_tokens, ledger.tally.output_tokens = spent
    progress(ledger.tally)
    due = 0.0
    try:
        with closing(score_all(endpoint, model, prompt, ledger.unanswered())) as finished:
            for outcomes in finished:
                ledger.record(outcomes)
                if monotonic() >= due:
                    progress(ledger.tally)
                    due = monotonic() + PROGRESS_SECONDS
        progress(ledger.tally)
    except BaseException:
        with writing(run.study):
            run.refresh_from_db(fields=["judge"])
            if run.judge == ledger.judge:  # The scores that did arrive count already.
                appoint_judge(run=run, judge=ledger.judge)
        raise
    return _conclude(ledger, replace=replace, by=by)


def start_judging(*, run: Run, model: str, replace: bool = False, by: User) -> Job:
    """Asking twice for the same work gives the one job."""
    choose_endpoint()
    arguments = {"run": run.pk, "model": _checked(model), "replace": replace}
    with writing(run.study):
        for job in judging_jobs(run).unfinished():
            if job.arguments == arguments:
                return job
        title = f"Judging {run} with {model}"
        return enqueue(judging, study=run.study, by=by, title=title, **arguments)


def judging_jobs(run: Run) -> JobQuerySet:
    """Newest first."""
    jobs = Job.objects.all().filter(study=run.study_id, task=f"{__name__}.{judging.__name__}")
    return jobs.filter(arguments__run=run.pk).order_by("-pk")


def judging(job: Job) -> None:
    run = job.study.runs.get(pk=job.arguments["run"])
    job.result["url"] = reverse("judge", args=[job.study.slug], query={"run": run.label})

    def progress(tally: Tally) -> None:
        job.message = str(tally)
        job.result |= {"input_tokens": tally.input_tokens, "output_tokens": tally.output_tokens}
        report_progress(job, tally.done, tally.total)

    job.message = judge_run(
        run=run,
        model=job.arguments["model"],
        endpoint=choose_endpoint(),
        replace=job.arguments["replace"],
        by=job.user,
        progress=progress,
        spent=(job.result.get("input_tokens", 0), job.result.get("output_tokens", 0)),
    )


def _checked(model: str) -> str:
    if not (model.strip() and len(model) <= LONGEST_MODEL and model.isprintable()):
        raise Refusal(f"Name the model as its endpoint does, in 1 to {LONGEST_MODEL} characters.")
    return model


def _judge(run: Run, model: str, prompt: Prompt) -> Rater:
    study, prompt_hash = run.study, prompt.sha256
    with writing(study):
        name = unused_rater_name(study, f"{model} (prompt {prompt_hash[:6]})")
        judge, _ = study.raters.get_or_create(
            model=model, prompt_hash=prompt_hash, defaults={"name": name, "kind": Rater.Kind.MODEL}
        )
    return judge


def _conclude(ledger: Ledger, *, replace: bool, by: User | None) -> str:
    run, judge, tally = ledger.run, ledger.judge, ledger.tally
    with writing(run.study):
        run.refresh_from_db(fields=["judge"])
        held = Rating.objects.filter(item__run=run, rater=run.judge).exists()
        if run.judge == judge or not held or (replace and tally.scored):
            appoint_judge(run=run, judge=judge)
            outcome = f"The scores of {judge} count."
        else:
            outcome = f"The scores of {run.judge} still count. Those of {judge} are for comparison."
        detail = f"{run} with {judge}. {tally}"
        record_event(study=run.study, by=by, action="judged", detail=detail)
    return f"{tally}\n{outcome} Items waiting for people: {run.items.unsettled().count():,}."
