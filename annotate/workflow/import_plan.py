"""Work out what a file would add to a study, and refuse it before anything is stored."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any, Self

from annotate.formats.limits import NAME_CHARACTERS
from annotate.formats.problems import quoted, some
from annotate.formats.records import RatingRecord, Reading, ResponseRecord
from annotate.formats.text import storable
from annotate.models import Rater, Rating, Response, Run, Study
from annotate.models.items import BATCH
from annotate.models.studies import MAX_RATERS
from annotate.workflow.import_changes import Changes, compare
from rubrics.errors import Refusal


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    run: str = ""  # By default the file's own label for it, or else the stem of the file's name.
    baseline: str = ""
    raters: int | None = None
    judge: str = ""  # The model behind the judge's scores, where the file does not name it.
    scored_by: str = ""  # The person behind scores that the file gives no rater for.
    fresh_account: bool = False
    mapping: Mapping[str, str] = field(default_factory=dict)  # Field to column; "" for none.

    def __post_init__(self) -> None:
        if self.raters is not None and not 1 <= self.raters <= MAX_RATERS:
            raise Refusal(f"From 1 to {MAX_RATERS} people can rate each item.")
        for name in (self.judge, self.scored_by):
            if len(name) > NAME_CHARACTERS or not name.isprintable():
                raise Refusal(f"{quoted(name)} is too long for a rater's name, or is not text.")

    @classmethod
    def from_flags(cls, flags: Mapping[str, Any]) -> Self:
        """From the command's options, which the API takes under the same names."""
        pairs = flags["map"] or []
        if malformed := [pair for pair in pairs if "=" not in pair]:
            raise Refusal(
                f"--map takes FIELD=COLUMN, as in query=Question, not {quoted(malformed[0])}."
            )
        names = ("run", "baseline", "judge", "scored_by")
        return cls(
            **{name: (flags[name] or "").strip() for name in names},
            raters=flags["raters"],
            fresh_account=flags["fresh_account"],
            mapping=dict(pair.split("=", 1) for pair in pairs),
        )


@dataclass(slots=True)
class NewRating:
    key: str
    rater: str  # As the study knows them.
    record: RatingRecord
    revision: int


@dataclass(kw_only=True)
class RunPlan(Changes):
    label: str
    run: Run | None  # None until a new run is stored.
    is_new: bool
    ratings: list[NewRating]

    @property
    def raters(self) -> list[tuple[str, str, int]]:
        """The name and kind of each, and how many ratings they gain."""
        counts = Counter((new.rater, new.record.kind) for new in self.ratings)
        return [(name, kind, count) for (name, kind), count in counts.items()]

    def __str__(self) -> str:
        counts = [
            f"{len(rows):,} {adjective} {noun}{'' if len(rows) == 1 else 's'}"
            for rows, adjective, noun in (
                (self.added, "new", "response"),
                (self.replaced, "changed", "response"),
                (self.ratings, "new", "rating"),
            )
            if rows
        ]
        names = [name if kind == "person" else f"{name} (model)" for name, kind, _ in self.raters]
        said = ", ".join(counts) + (f" by {some(names)}" if names else "")
        return f"{'New run' if self.is_new else 'Run'} {self.label}: {said or 'nothing new'}."


def all_warnings(reading: Reading, plans: list[RunPlan]) -> list[str]:
    return reading.warnings + [warning for plan in plans for warning in plan.warnings]


def plan_import(*, study: Study, reading: Reading, options: ImportOptions) -> list[RunPlan]:
    """What an import would do, the baseline first. It stores nothing."""
    if study.archived_at:
        raise Refusal(f"“{study}” is archived. Its owner can bring it back in Settings.")
    by_run = records_by_run(study, reading, options)
    runs = {run.label: run for run in study.runs.filter(label__in=by_run)}
    _check_baseline(study, options.baseline, set(by_run))
    names = _rater_names(study, reading, options)
    plans = []
    for label in sorted(by_run, key=lambda label: label != options.baseline):
        run, records = runs.get(label), by_run[label]
        for record in records:
            record.fresh_account |= options.fresh_account
        changes = compare(run, records, has_texts=reading.has_texts)
        if options.baseline and reading.has_texts:
            changes.warnings += _other_queries(study, options.baseline, records)
        if run and run.closed_at and changes.added:
            changes.warnings.append(f"“{run}” is closed. Reopen it to have new responses rated.")
        ratings = _new_ratings(run, records, names)
        plans.append(
            RunPlan(label=label, run=run, is_new=not run, ratings=ratings, **vars(changes))
        )
    return plans


def records_by_run(
    study: Study, reading: Reading, options: ImportOptions
) -> dict[str, list[ResponseRecord]]:
    """A label that was asked for replaces the file's, or goes before each if it has several."""
    named: dict[str, list[ResponseRecord]] = defaultdict(list)
    for record in reading.responses:
        named[record.run].append(record)
    by_run: dict[str, list[ResponseRecord]] = {}
    for own, records in named.items():
        label = f"{options.run} {own}" if len(named) > 1 else options.run or own
        label = storable(label).strip()
        if not reading.has_texts:
            label = study.runs.labelled(label).label
        label = label or storable(PurePath(reading.name).stem).strip()
        if not 0 < len(label) <= 200 or not label.isprintable() or label in by_run:
            raise Refusal(f"{quoted(label)} cannot label a run. Use up to 200 plain characters.")
        by_run[label] = records
    return by_run


def _check_baseline(study: Study, baseline: str, labels: set[str]) -> None:
    if labels == {baseline}:
        raise Refusal(f"Run “{baseline}” cannot be its own baseline.")
    if baseline and (baseline not in labels or study.runs.filter(label=baseline).exists()):
        study.runs.labelled(baseline).check_can_be_baseline_of(labels)


def _other_queries(study: Study, baseline: str, records: list[ResponseRecord]) -> list[str]:
    responses = Response.objects.filter(item__run__in=study.runs.filter(label=baseline))
    asked = dict(responses.values_list("item__key", "query").iterator())
    if asked and not any(record.key in asked for record in records):
        return [f"No id is also in “{baseline}”, so nothing can be compared with it."]
    differ = [r.key for r in records if asked.get(r.key, r.query).split() != r.query.split()]
    return [f"The query is not the same as in “{baseline}” for id {some(differ)}."] * bool(differ)


def _rater_names(study: Study, reading: Reading, options: ImportOptions) -> dict[str, str]:
    """By the name in the file. A file cannot speak for someone with an account."""
    known = {rater.name.casefold(): rater for rater in study.raters.all()}
    names: dict[str, str] = {}
    for given, kind in {(r.rater, r.kind) for record in reading.responses for r in record.ratings}:
        name = given or options.judge or Rater.UNKNOWN_JUDGE
        while (rater := known.get(name.casefold())) and rater.user_id:
            name += Rater.IMPORTED
        name = rater.name if rater else name
        if given in names or (rater and rater.kind != kind):
            raise Refusal(f"{quoted(name)} cannot be both a person and a model. Rename one.")
        if name in names.values():
            raise Refusal(f"Two of the file's raters would both be {quoted(name)}. Rename one.")
        names[given] = name
    return names


def _new_ratings(
    run: Run | None, records: list[ResponseRecord], names: Mapping[str, str]
) -> list[NewRating]:
    """A rating that is already there, as any revision, is not added again."""
    stored = defaultdict(list)
    keys = list({record.key for record in records if record.ratings}) if run else []
    for start in range(0, len(keys), BATCH):
        rows = Rating.objects.filter(item__run=run, item__key__in=keys[start : start + BATCH])
        for key, name, kind, *content in rows.values_list(
            "item__key", "rater__name", "rater__kind", "scores", "note", "unsure"
        ):
            stored[key].append((name, kind, content))
    ratings = []
    for record in records:
        earlier = stored.get(record.key, ())
        for rating in record.ratings:
            name = names[rating.rater]
            if not any(_repeats(rating, name, *said) for said in earlier):
                revision = 1 + sum(who == name for who, _, _ in earlier)
                ratings.append(NewRating(record.key, name, rating, revision))
    return ratings


def _repeats(rating: RatingRecord, name: str, who: str, kind: str, content: list[object]) -> bool:
    # A judge that the file leaves unknown may have been named by an earlier import.
    same_judge = name == Rater.UNKNOWN_JUDGE and kind == rating.kind == "model"
    same_rater = same_judge or who in (name, rating.rater)
    return same_rater and content == [rating.scores, rating.note, rating.unsure]
