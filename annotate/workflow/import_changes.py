"""How a file's responses differ from those that a run already has."""

from dataclasses import dataclass, field, replace

from annotate.formats.problems import some
from annotate.formats.records import ResponseRecord
from annotate.models import Rater, Rating, Response, Run
from annotate.models.items import BATCH
from rubrics.errors import Refusal

# A record's attribute, and where it is stored.
_STORED = {
    "key": "item__key",
    "query": "query",
    "text": "text",
    "cut_short": "cut_short",
    "history": "history",
    "context": "context",
    "extra": "extra",
    "category": "item__category",
    "path": "item__path",
    "context_tag": "item__context_tag",
    "fresh_account": "item__fresh_account",
}
# What a file may leave out, and so leave as it was.
_OPTIONAL = ("history", "context", "category", "context_tag", "fresh_account")


@dataclass(kw_only=True)
class Changes:
    added: list[ResponseRecord] = field(default_factory=list)
    replaced: dict[int, ResponseRecord] = field(default_factory=dict)  # By item id.
    unchanged: int = 0
    warnings: list[str] = field(default_factory=list)


def compare(run: Run | None, records: list[ResponseRecord], *, has_texts: bool) -> Changes:
    if run is None:
        return Changes(added=records)
    if not has_texts:
        _require_items(run, records)
        return Changes()
    return _compare_texts(run, records)


def _compare_texts(run: Run, records: list[ResponseRecord]) -> Changes:
    stored, rated, seen_by_people = _as_stored(run, [record.key for record in records])
    changes, left = Changes(), []
    conflicts: list[ResponseRecord] = []
    rewritten: list[ResponseRecord] = []
    for record in records:
        if record.key not in stored:
            changes.added.append(record)
            continue
        item, old = stored[record.key]
        new = _merged(old, record)
        if _rewrites(old, new):
            (conflicts if item in rated else rewritten).append(record)
        if new == old:
            changes.unchanged += 1
        elif item in seen_by_people:
            changes.unchanged += 1
            left.append(record)
        else:
            changes.replaced[item] = new
    if conflicts:
        raise Refusal(
            f"The text has changed under ids that are already rated in run “{run}”: "
            f"{_named(conflicts)}. Import the file as a new run instead (--run LABEL)."
        )
    if rewritten:
        changes.warnings.append(f"New text replaces the unrated text of id {_named(rewritten)}.")
    if left:
        changes.warnings.append(f"Left as they were, since people rated them: {_named(left)}.")
    return changes


def _merged(old: ResponseRecord, given: ResponseRecord) -> ResponseRecord:
    """A cut text never replaces the whole one, and a blank never erases a value."""
    new = replace(
        old,
        query=given.query,
        path=old.path or ("" if given.ratings else given.path),  # With ratings, it is theirs.
        extra=old.extra | given.extra,
        **{name: getattr(given, name) for name in _OPTIONAL if getattr(given, name)},
    )
    if given.text != old.text and not (given.cut_short and old.text.startswith(given.text)):
        new.text, new.cut_short = given.text, given.cut_short
    return new


def _rewrites(old: ResponseRecord, new: ResponseRecord) -> bool:
    """Whether what a rater saw has changed, beyond being completed."""
    same_text = new.text.startswith(old.text) if old.cut_short else new.text == old.text
    return not (
        same_text
        and new.query == old.query
        and old.history in ([], new.history)
        and old.context in ("", new.context)
    )


def _as_stored(
    run: Run, keys: list[str]
) -> tuple[dict[str, tuple[int, ResponseRecord]], set[int], set[int]]:
    """Those items by key; the ones that anyone has scored; and the ones that a person has."""
    stored, rated, by_people = {}, set[int](), set[int]()
    for start in range(0, len(keys), BATCH):
        items = run.items.filter(key__in=keys[start : start + BATCH])
        rows = Response.objects.filter(item__in=items)
        for item, ruling, *values in rows.values_list("item", "item__ruling", *_STORED.values()):
            record = ResponseRecord(place="", **dict(zip(_STORED, values, strict=True)))
            stored[record.key] = item, record
            if ruling:
                by_people.add(item)
        for item, kind in Rating.objects.filter(item__in=items).values_list("item", "rater__kind"):
            (by_people if kind == Rater.Kind.PERSON else rated).add(item)
    return stored, rated | by_people, by_people


def _require_items(run: Run, records: list[ResponseRecord]) -> None:
    keys = set(run.items.values_list("key", flat=True))
    if unknown := [record for record in records if record.ratings and record.key not in keys]:
        raise Refusal(
            f"The file has scores but no query or response, and run “{run}” does not have id "
            f"{_named(unknown)}. Import the responses first, or name their run (--run LABEL)."
        )


def _named(records: list[ResponseRecord]) -> str:
    return some([f"“{record.key[:40]}” ({record.place})" for record in records], 10)
