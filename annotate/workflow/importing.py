"""Store what was read from a file: all of it or none, and the same file only once."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import TypeVar

from annotate.formats.records import Reading, ResponseRecord
from annotate.models import Rater, Run, Study, User
from annotate.models.items import BATCH
from annotate.workflow.events import record_event
from annotate.workflow.import_plan import RunPlan, plan_run, stored_name
from annotate.workflow.import_rows import add_ratings, add_responses, replace_responses
from annotate.workflow.locking import Task, holding, writing
from annotate.workflow.routing import route_run
from annotate.workflow.runs import erase_run, link_to_baseline
from rubrics.errors import Refusal

T = TypeVar("T")
Progress = Callable[[int, int], None]


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    run: str  # The label, for responses whose file does not name their run.
    baseline: str = ""
    raters: int | None = None
    judge: str = ""  # The model behind the judge's scores, where the file does not name it.
    fresh_account: bool = False


def plan_import(*, study: Study, reading: Reading, options: ImportOptions) -> list[RunPlan]:
    """What an import would do. It stores nothing."""
    by_run: dict[str, list[ResponseRecord]] = defaultdict(list)
    for record in reading.responses:
        record.fresh_account |= options.fresh_account
        for rating in record.ratings:
            rating.rater = rating.rater or options.judge or Rater.UNKNOWN_JUDGE
        by_run[record.run or options.run].append(record)
    runs = {run.label: run for run in study.runs.filter(label__in=by_run)}
    if options.baseline and options.baseline not in by_run:
        study.runs.labelled(options.baseline)
    if list(by_run) == [options.baseline]:
        raise Refusal(f"Run “{options.baseline}” cannot be its own baseline.")
    labels = sorted(by_run, key=lambda label: label != options.baseline)
    return [plan_run(label, runs.get(label), by_run[label]) for label in labels]


def import_reading(
    *,
    study: Study,
    reading: Reading,
    options: ImportOptions,
    by: User | None,
    progress: Progress = lambda done, total: None,
) -> list[RunPlan]:
    """New runs are stored hidden, in short transactions between which raters keep working, and
    appear at the end. Adding to a run that people can see takes one transaction."""
    labels = {record.run or options.run for record in reading.responses}
    extends = study.runs.filter(label__in=labels).exists()
    with holding(Task.IMPORTING, shared=True), writing(study) if extends else nullcontext():
        plans = plan_import(study=study, reading=reading, options=options)
        total, done = sum(len(plan.added) + len(plan.ratings) for plan in plans), 0
        try:
            for plan in plans:
                for stored in _store(study, plan, options, plans):
                    progress(done := done + stored, total)
            _publish(study, plans, by)
        except BaseException:
            for plan in plans:
                if not extends and plan.run and not plan.run.ready:
                    erase_run(plan.run)
            raise
    return plans


def _store(
    study: Study, plan: RunPlan, options: ImportOptions, plans: list[RunPlan]
) -> Iterator[int]:
    """Yields how many rows each step stored."""
    with writing(study):
        raters = _raters(study, plan)
        run = plan.run = plan.run or Run(
            study=study, label=plan.label, raters_wanted=study.raters_wanted
        )
        run.raters_wanted = options.raters or run.raters_wanted
        run.judge = run.judge or next((r for r in raters.values() if r.is_model), None)
        if options.baseline and options.baseline != plan.label:
            in_file = [other.run for other in plans if other.label == options.baseline]
            run.baseline = in_file[0] if in_file else study.runs.labelled(options.baseline)
        run.save()
    for records in _batches(plan.added):
        with writing(study):
            add_responses(run, records)
        yield len(records)
    for replaced in _batches(list(plan.replaced.items())):
        replace_responses(dict(replaced))
    for ratings in _batches(plan.ratings):
        with writing(study):
            add_ratings(run, ratings, raters)
        yield len(ratings)
    if run.baseline_id:
        with writing(study):
            link_to_baseline(run)
    route_run(run)
    for follower in run.followers.all() if plan.added else ():
        link_to_baseline(follower)
        route_run(follower)


def _raters(study: Study, plan: RunPlan) -> dict[str, Rater]:
    """By the name in the file."""
    known = {rater.name: rater for rater in study.raters.all()}
    accounts = {name for name, rater in known.items() if rater.user_id}
    raters = {}
    for name, kind in {new.record.rater: new.record.kind for new in plan.ratings}.items():
        stored = stored_name(name, accounts)
        rater = known.get(stored) or Rater.objects.create(study=study, name=stored, kind=kind)
        if rater.kind != kind:
            raise Refusal(f"“{name}” is a {kind} in the file, but a {rater.kind} in this study.")
        raters[name] = rater
    return raters


def _publish(study: Study, plans: list[RunPlan], by: User | None) -> None:
    with writing(study):
        for plan in plans:
            if plan.run and not plan.run.ready:
                if study.runs.filter(label=plan.label).exists():
                    raise Refusal(f"Another import has just made run “{plan.label}”. Try again.")
                Run.with_unfinished.filter(pk=plan.run.pk).update(ready=True)
            responses = len(plan.added) + len(plan.replaced)
            if responses or plan.ratings:
                detail = f"{responses} responses and {len(plan.ratings)} ratings into {plan.label}"
                record_event(study=study, by=by, action="imported", detail=detail)
    for plan in plans:
        if plan.run:
            plan.run.ready = True


def _batches(rows: Sequence[T]) -> Iterator[Sequence[T]]:
    return (rows[start : start + BATCH] for start in range(0, len(rows), BATCH))
