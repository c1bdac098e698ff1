"""Check a score set against itself. It needs no database."""

from collections import Counter
from collections.abc import Iterator
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from annotate.formats.problems import Problems, printable, quoted, some
from annotate.score_sets.contents import Contents, Manifest
from annotate.score_sets.deriving import derived
from annotate.score_sets.packing import CHECKSUMS, MANIFEST, MEMBERS, REPORT, Packed
from annotate.score_sets.report import report
from rubrics.errors import Refusal

# Iterated means differ a little from machine to machine, and resampled intervals by more.
TOLERANCE = 0.0005
INTERVAL_TOLERANCE = 0.05


def verify(data: bytes) -> Manifest:
    """Refuses a set that does not follow from its own ratings, and says where."""
    if not data.startswith(b"PK"):
        raise Refusal("This is not a score set. Give the whole ZIP.")
    packed = Packed(data)
    manifest = packed.manifest
    _refuse(_damage(packed, ZipFile(BytesIO(data)).namelist()))
    stated = packed.contents()
    _refuse(_loose_ends(stated))
    _refuse(_differences(stated, derived(stated)))
    if packed.read(REPORT) != report(stated):
        raise Refusal(f"{REPORT}: it is not the report that these scores give.")
    return manifest


def _refuse(faults: Iterator[tuple[str, str]]) -> None:
    problems = Problems()
    for place, fault in faults:
        problems.add(place, fault)
    problems.refuse_if_any()


def _damage(packed: Packed, names: list[str]) -> Iterator[tuple[str, str]]:
    if added := list(Counter(names) - Counter([*MEMBERS, CHECKSUMS])):
        yield some(added), "added after the set was frozen."
    listed = packed.read(CHECKSUMS).splitlines()
    for name in MEMBERS:
        if f"{packed.sha256(name)}  {name}".encode() not in listed:
            yield name, "its checksum is wrong, so it was changed after the set was frozen."


def _loose_ends(stated: Contents) -> Iterator[tuple[str, str]]:
    """What would make the recomputation meaningless."""
    ids = Counter(item.id for item in stated.scores)
    if not ids:
        yield "scores.csv", "it has no items."
    for number, item in enumerate(stated.scores, 2):
        if ids[item.id] > 1:
            yield f"scores.csv, row {number}", f"the id {quoted(item.id)} is used twice."
        if item.baseline_verdict and item.baseline_verdict not in stated.rubric.ranks:
            yield f"scores.csv, row {number}", "the rubric has no such baseline verdict."
    revisions: Counter[tuple[str, str]] = Counter()
    for number, rating in enumerate(stated.ratings, 2):
        revisions[rating.id, rating.rater] += 1
        if rating.revision_number != revisions[rating.id, rating.rater]:
            yield f"ratings.csv, row {number}", "a revision is missing, repeated or out of order."
    for name in ("ratings", "rulings"):
        for number, row in enumerate(getattr(stated, name), 2):
            if row.id not in ids:
                yield f"{name}.csv, row {number}", f"scores.csv has no item {quoted(row.id)}."


def _differences(stated: Contents, worked_out: Contents) -> Iterator[tuple[str, str]]:
    for table in ("scores", "ratings"):
        pairs = zip(getattr(stated, table), getattr(worked_out, table), strict=True)
        for number, (said, found) in enumerate(pairs, 2):
            if said != found:
                place = f"{table}.csv, row {number} (id {quoted(said.id)})"
                yield from _compare(place, "", said._asdict(), found._asdict())
    for part in ("summary", "reliability"):
        said, found = getattr(stated.manifest, part), getattr(worked_out.manifest, part)
        yield from _compare(MANIFEST, part, said, found)
    if stated.manifest.summary.get("unsettled") and not stated.manifest.provisional:
        yield MANIFEST, "items are unsettled, and the set does not say that it is provisional."


def _compare(place: str, path: str, said: Any, found: Any) -> Iterator[tuple[str, str]]:
    if isinstance(found, dict) and isinstance(said, dict) and said.keys() == found.keys():
        for key in found:
            yield from _compare(place, f"{path} {key}".strip(), said[key], found[key])
    elif not _is_close(said, found, path):
        yield place, printable(f"{path} is {said!r:.80}, but the ratings give {found!r:.80}.")


def _is_close(said: Any, found: Any, path: str) -> bool:
    if isinstance(found, list | tuple) and type(said) is type(found) and len(said) == len(found):
        return not any(any(_compare("", path, *pair)) for pair in zip(said, found, strict=True))
    if path.endswith(" why") or path.startswith("summary adjustment_withheld"):
        return type(said) is type(found)  # Another release may word a reason differently.
    if isinstance(found, float) and isinstance(said, int | float):
        tolerance = INTERVAL_TOLERANCE if path.endswith((" low", " high")) else TOLERANCE
        return found - tolerance <= said <= found + tolerance
    return bool(said == found)
