"""Store what was read from a file: all of it or none, and the same file only once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from typing import TypeVar

from django.db import transaction

from annotate.formats.problems import in_file
from annotate.formats.records import Reading
from annotate.models import Item, Rater, Rating, Response, Run, Seat, Study, User, bulk
from annotate.models.items import BATCH
from annotate.models.studies import THRESHOLDS
from annotate.workflow.events import record_event
from annotate.workflow.import_plan import ImportOptions as ImportOptions
from annotate.workflow.import_plan import RunPlan, records_by_run
from annotate.workflow.import_plan import plan_import as plan_import
from annotate.workflow.import_rows import add_ratings, add_responses, replace_responses
from annotate.workflow.locking import Task, holding, writing
from annotate.workflow.routing import route_run
from annotate.workflow.runs import erase_run, link_to_baseline
from annotate.workflow.studies import create_study
from rubrics.errors import Refusal
from rubrics.models import RubricVersion

T = TypeVar("T")
Progress = Callable[[int, int], None]

ANALYZE_ABOVE = 500  # Rows.
_OVERTAKEN = "Another import has just made a run with this label. Try again."


def ignore_progress(done: int, total: int) -> None:
    pass


def study_for_import(*, name: str, rubric: str | None) -> Study:
    """The study of that name, or one that is not saved until a file has proved sound."""
    study = Study.objects.select_related("rubric_version").filter(name=name.strip()).first()
    versions = RubricVersion.objects
    version = versions.resolve(rubric) if rubric else None
    if study is None:
        return Study(name=name.strip(), rubric_version=version or versions.offered()[0])
    if rubric and rubric not in (study.rubric.key, study.rubric.reference):
        raise Refusal(
            f"“{study}” uses {study.rubric_version}, and a study keeps its rubric. "
            f"Name a new study to use {version}."
        )
    return study


def read_file(
    *, study: Study, data: bytes, name: str, options: ImportOptions, first_rows: int | None = None
) -> Reading:
    from annotate.formats.reading import read  # Most pages and commands read no file.

    return read(
        data,
        name=name,
        rubric=study.rubric,
        mapping=options.mapping,
        remembered=study.column_mapping,
        judge=options.judge,
        scored_by=options.scored_by,
        first_rows=first_rows,
    )


def import_file(
    *,
    study: Study,
    data: bytes,
    name: str,
    options: ImportOptions,
    by: User | None,
    dry_run: bool = False,
    progress: Progress = ignore_progress,
) -> tuple[Reading, list[RunPlan]]:
    reading = read_file(study=study, data=data, name=name, options=options)
    with in_file(name):
        if study.pk is None:
            with writing():
                study = _saved_study(study, options, by)
                plans = plan_import(study=study, reading=reading, options=options)
                transaction.set_rollback(dry_run)
        elif dry_run:
            plans = plan_import(study=study, reading=reading, options=options)
        if not dry_run:
            plans = import_reading(
                study=study, reading=reading, options=options, by=by, progress=progress
            )
    return reading, plans


def _saved_study(study: Study, options: ImportOptions, by: User | None) -> Study:
    """Another import may have made it while this one was reading its file."""
    name, version = study.name, study.rubric_version
    made = Study.objects.filter(name=name, rubric_version=version).first()
    settings = {"raters_wanted": options.raters} if options.raters else {}
    return made or create_study(name=name, rubric_version=version, by=by, **settings)


def import_reading(
    *,
    study: Study,
    reading: Reading,
    options: ImportOptions,
    by: User | None,
    progress: Progress = ignore_progress,
) -> list[RunPlan]:
    """New runs are stored hidden, in short transactions between which raters keep working, and
    appear at the end. Adding to a run that people can see takes one transaction."""
    extends = study.runs.filter(label__in=records_by_run(study, reading, options)).exists()
    with holding(Task.IMPORTING, shared=True), writing(study) if extends else nullcontext():
        plans = plan_import(study=study, reading=reading, options=options)
        if not extends and not all(plan.is_new for plan in plans):
            raise Refusal(_OVERTAKEN)
        total, done = sum(len(plan.added) + len(plan.ratings) for plan in plans), 0
        known = list(study.raters.values_list("pk", flat=True))
        thresholds = _thresholds(study)
        try:
            with bulk.roomy_cache():
                for plan in plans:
                    for stored in _store(study, plan, options, first=plans[0]):
                        progress(done := done + stored, total)
            with writing(study):
                if _thresholds(study) != thresholds:  # An owner changed them meanwhile.
                    _route_afresh(*(plan.run for plan in plans if plan.run))
                _publish(study, plans, reading.chosen, by)
        except BaseException:
            if not extends:
                _take_back(study, plans, known)
            raise
    return plans


def _store(study: Study, plan: RunPlan, options: ImportOptions, first: RunPlan) -> Iterator[int]:
    """Yields how many rows each step stored."""
    routed_by = plan.run and _routing_settings(plan.run)
    with writing(study):
        raters = {
            name: Rater.objects.get_or_create(study=study, name=name, defaults={"kind": kind})[0]
            for name, kind, _ in plan.raters
        }
        run = plan.run = _saved_run(study, plan, options, raters, first)
    for records in _batches(plan.added):
        with writing(study):
            add_responses(run, records)
        yield len(records)
    for replaced in _batches(list(plan.replaced.items())):
        replace_responses(dict(replaced))
    ids = dict(run.items.values_list("key", "pk")) if plan.ratings else {}
    for ratings in _batches(plan.ratings):
        with writing(study):
            add_ratings(run, ratings, raters, ids)
        yield len(ratings)
    is_large = len(plan.added) + len(plan.ratings) > ANALYZE_ABOVE
    if is_large:
        bulk.analyze(Run, Rater, Item, Response, Rating)
    if plan.added or _routing_settings(run) != routed_by:
        _route_afresh(run, *(run.followers.all() if plan.added else ()))
    else:
        keys = {new.key for new in plan.replaced.values()} | {new.key for new in plan.ratings}
        route_run(run, (run.items.filter(key__in=batch) for batch in _batches(sorted(keys))))
    if is_large:
        bulk.analyze(Item, Seat)
    yield 0  # The last chance to cancel.


def _routing_settings(run: Run) -> tuple[int | None, ...]:
    """Those that an import can change, and that bear on every item of the run."""
    return run.judge_id, run.baseline_id, run.raters_wanted


def _route_afresh(*runs: Run) -> None:
    for run in runs:
        if run.baseline_id:
            with writing(run.study):
                link_to_baseline(run)
        route_run(run)


def _saved_run(
    study: Study, plan: RunPlan, options: ImportOptions, raters: Mapping[str, Rater], first: RunPlan
) -> Run:
    run = plan.run or Run(study=study, label=plan.label, raters_wanted=study.raters_wanted)
    run.raters_wanted = options.raters or run.raters_wanted
    models = [rater for rater in raters.values() if rater.is_model]
    named = next((m for m in models if m.name.casefold() == options.judge.casefold()), None)
    run.judge = named or run.judge or next(iter(models), None)
    if options.baseline not in ("", plan.label):
        is_in_file = first.label == options.baseline
        run.baseline = first.run if is_in_file else study.runs.labelled(options.baseline)
    run.save()
    return run


def _publish(
    study: Study, plans: list[RunPlan], mapping: Mapping[str, str], by: User | None
) -> None:
    new = [plan.run for plan in plans if plan.run and plan.is_new]
    with writing(study):
        if study.runs.filter(label__in=[run.label for run in new]).exists():
            raise Refusal(_OVERTAKEN)
        Run.with_unfinished.filter(pk__in=[run.pk for run in new]).update(ready=True)
        if mapping:
            study.column_mapping |= mapping
            study.save(update_fields=["column_mapping"])
        for plan in plans:
            responses = len(plan.added) + len(plan.replaced)
            if responses or plan.ratings:
                detail = f"{responses} responses and {len(plan.ratings)} ratings into {plan.label}"
                record_event(study=study, by=by, action="imported", detail=detail)
    for run in new:
        run.ready = True


def _thresholds(study: Study) -> list[float]:
    return [getattr(study, name) for name in THRESHOLDS]


def _take_back(study: Study, plans: list[RunPlan], known_raters: list[int]) -> None:
    with writing(study):
        for plan in reversed(plans):
            if plan.run:
                erase_run(plan.run)
        names = {name for plan in plans for name, _, _ in plan.raters}
        made = study.raters.filter(name__in=names, user=None).exclude(pk__in=known_raters)
        made.filter(ratings=None).delete()


def _batches(rows: Sequence[T]) -> Iterator[Sequence[T]]:
    return (rows[start : start + BATCH] for start in range(0, len(rows), BATCH))
