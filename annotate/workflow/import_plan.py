"""Work out what a file would add to a run, and refuse it before anything is stored."""

from collections import defaultdict
from dataclasses import dataclass, field

from annotate.formats.records import RatingRecord, ResponseRecord
from annotate.models import Rating, Response, Run
from rubrics.errors import Refusal


@dataclass(slots=True)
class NewRating:
    key: str
    record: RatingRecord
    revision: int


@dataclass
class RunPlan:
    label: str
    run: Run | None  # None until a new run is stored.
    added: list[ResponseRecord] = field(default_factory=list)
    replaced: dict[int, ResponseRecord] = field(default_factory=dict)  # By item id.
    ratings: list[NewRating] = field(default_factory=list)
    unchanged: int = 0
    warnings: list[str] = field(default_factory=list)


def plan_run(label: str, run: Run | None, records: list[ResponseRecord]) -> RunPlan:
    plan = RunPlan(label, run)
    if run is None:
        plan.added = records
        plan.ratings = [NewRating(r.key, rating, 1) for r in records for rating in r.ratings]
    else:
        _plan_responses(plan, run, records)
        _plan_ratings(plan, run, records)
    return plan


def _plan_responses(plan: RunPlan, run: Run, records: list[ResponseRecord]) -> None:
    rows = Response.objects.filter(item__run=run).values_list(
        "item__key", "item", "query", "text", "cut_short", named=True
    )
    stored = {row.item__key: row for row in rows.iterator()}
    ratings = Rating.objects.filter(item__run=run)
    rated = set(ratings.values_list("item", flat=True))
    seen_by_people = set(ratings.by_people().values_list("item", flat=True))
    seen_by_people.update(run.items.exclude(ruling=None).values_list("pk", flat=True))
    rated |= seen_by_people
    conflicts, left_cut = [], []
    for record in records:
        old = stored.get(record.key)
        if old is None:
            plan.added.append(record)
            continue
        same_query = old.query == record.query
        shortened = record.cut_short and old.text.startswith(record.text)
        completes = same_query and old.cut_short and record.text.startswith(old.text)
        if same_query and (old.text == record.text or shortened):
            plan.unchanged += 1
        elif completes and old.item in seen_by_people:
            left_cut.append(record.key)
        elif completes or old.item not in rated:
            plan.replaced[old.item] = record
        else:
            conflicts.append(f"“{record.key}” ({record.place})")
    if conflicts:
        raise Refusal(
            f"The text has changed under ids that are already rated in run “{run}”: "
            f"{_some(conflicts)}. Import the file as a new run instead."
        )
    if left_cut:
        plan.warnings.append(f"Left cut short, as people have rated them: {_some(left_cut)}.")


def _plan_ratings(plan: RunPlan, run: Run, records: list[ResponseRecord]) -> None:
    """A rating that is already there, as any revision, is not added again."""
    said = defaultdict(list)
    rows = Rating.objects.filter(item__run=run).values_list(
        "item__key", "rater__name", "scores", "note", "unsure"
    )
    for key, name, *content in rows.iterator():
        said[key, name].append(content)
    accounts = set(run.study.raters.exclude(user=None).values_list("name", flat=True))
    for record in records:
        for rating in record.ratings:
            content = [rating.scores, rating.note, rating.unsure]
            name = stored_name(rating.rater, accounts)
            if content not in said[record.key, rating.rater] + said[record.key, name]:
                plan.ratings.append(NewRating(record.key, rating, len(said[record.key, name]) + 1))


def stored_name(name: str, accounts: set[str]) -> str:
    """A file cannot speak for someone with an account, even under their name."""
    return f"{name} (imported)" if name in accounts else name


def _some(names: list[str], most: int = 10) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
