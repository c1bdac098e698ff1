"""Which column holds what."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from annotate.formats import names
from annotate.formats.names import SPELLINGS, plain
from annotate.formats.problems import Unmapped, quoted, some
from annotate.formats.rater_columns import by_rater, split_header
from rubrics.errors import Refusal
from rubrics.spec import Dimension, Rubric

_NEVER_GUESSED = ("id", "query", "response", "rater")
_PER_RATER = ("scores", "note", "confidence", "recorded_verdict", "rated_at")


@dataclass(frozen=True, slots=True)
class Layout:
    columns: list[str]
    fields: dict[str, int]  # By field or dimension key.
    raters: dict[str, dict[str, int]]  # The same, for each rater who has columns of their own.
    others: dict[str, int]

    @property
    def mapping(self) -> dict[str, str]:
        return {field: self.columns[index] for field, index in self.fields.items()}

    @property
    def rater_columns(self) -> list[str]:
        return [self.columns[index] for at in self.raters.values() for index in at.values()]


def spellings_of(dimension: Dimension) -> tuple[str, ...]:
    key, name = plain(dimension.key), plain(dimension.name)
    return (key, name, key + name, name + key, f"{key}score", f"{name}score", f"score{name}")


def field_named(name: str, rubric: Rubric) -> str:
    """The field or dimension key that someone means."""
    known = {d.key: spellings_of(d) for d in rubric.dimensions}
    known |= {field: spellings for field, spellings in SPELLINGS.items() if field not in known}
    if name in known:
        return name
    for field, spellings in known.items():
        if plain(name) in spellings:
            return field
    raise Refusal(f"{quoted(name)} is not a field. Use one of: {', '.join(known)}.")


def find_layout(
    columns: list[str], sample: Sequence[list[str]], rubric: Rubric, chosen: Mapping[str, str]
) -> Layout:
    """`chosen` gives a field's column, or "" for none. The rest are found by their headers."""
    finder = Finder(columns, {d.key: spellings_of(d) for d in rubric.dimensions})
    finder.choose(chosen)
    _find_dimensions(finder, rubric)
    for field in names.RESPONSE_FIELDS:
        if field != "path" or rubric.paths:
            finder.find(field)
    if _has_all_scores_in_one(finder, sample, rubric):
        finder.find("scores")
    if has_scores := finder.fields.keys() & {"scores", *rubric.keys}:
        for field in names.RATING_FIELDS.keys() - {"scores"}:
            finder.find(field)
        finder.free = {i: name for i, name in finder.free.items() if name not in names.DERIVED}
    # Beside columns of scores, a cell like 3/2/3 is a summary and no rater's.
    raters = _find_raters(finder, [] if has_scores else sample, rubric)
    finder.refuse_if_unsure()
    others = {columns[index].removeprefix(names.OTHER): index for index in finder.free}
    return Layout(columns, finder.fields, raters, others)


class Finder:
    """Hands each column to at most one field."""

    def __init__(self, columns: list[str], dimensions: Mapping[str, tuple[str, ...]]) -> None:
        self.columns = columns
        self.dimensions = dimensions
        self.spellings = {**SPELLINGS, **dimensions}
        self.free = {index: plain(column) for index, column in enumerate(columns)}
        self.fields: dict[str, int] = {}
        self.settled: set[str] = set()
        self.doubts: list[str] = []

    def choose(self, chosen: Mapping[str, str]) -> None:
        for field, column in chosen.items():
            self.settled.add(field)
            if (index := column_named(self.columns, column)) is not None:
                self.fields[field] = index
                self.free.pop(index, None)
            elif column:
                self.doubts.append(
                    f"There is no column {quoted(column)} for {field}. "
                    f"The columns are: {some(self.columns, 30)}."
                )

    def candidates(self, field: str) -> list[int]:
        spellings = self.spellings[field]
        found = [index for index, name in self.free.items() if name in spellings]
        return [index for index in found if self.free[index] == spellings[0]] or found

    def find(self, field: str) -> None:
        found = [] if field in self.settled else self.candidates(field)
        self.settled.add(field)
        if len(found) == 1:
            self.fields[field] = found[0]
            del self.free[found[0]]
        elif found and (field in _NEVER_GUESSED or field in self.dimensions):
            options = " or ".join(quoted(self.columns[index]) for index in found)
            self.doubts.append(
                f"The {field} could be in column {options}. Choose one (--map {field}=COLUMN)."
            )

    def refuse_if_unsure(self) -> None:
        if self.doubts:
            mapping = {field: self.columns[index] for field, index in self.fields.items()}
            raise Unmapped(" ".join(self.doubts), self.columns, mapping)


def column_named(columns: list[str], name: str) -> int | None:
    if name in columns:
        return columns.index(name)
    alike = [index for index, column in enumerate(columns) if plain(column) == plain(name)]
    return alike[0] if name and len(alike) == 1 else None


def _find_dimensions(finder: Finder, rubric: Rubric) -> None:
    """A column "context" holds scores beside other scores or a rater, and otherwise text."""
    found = [finder.free[index] for key in rubric.keys for index in finder.candidates(key)]
    rated = finder.candidates("rater") or finder.fields.keys() & {"rater", *rubric.keys}
    if rated or not names.KNOWN.issuperset(found):
        for key in rubric.keys:
            finder.find(key)


def _has_all_scores_in_one(finder: Finder, sample: Sequence[list[str]], rubric: Rubric) -> bool:
    if finder.fields.keys() & set(rubric.keys):
        return False
    return any(
        finder.candidates("rater") or _reads_as_all_scores(index, sample, rubric)
        for index in finder.candidates("scores")
    )


def _reads_as_all_scores(index: int, sample: Sequence[list[str]], rubric: Rubric) -> bool:
    """Whether a column has cells like 3/2/3."""
    scale = set(map(str, rubric.scale.values))
    cells = [row[index].replace(" ", "").split("/") for row in sample if len(row[index]) < 100]
    return len(rubric.keys) > 1 and any(
        len(parts) == len(rubric.keys) and scale.issuperset(parts) for parts in cells
    )


def _find_raters(
    finder: Finder, sample: Sequence[list[str]], rubric: Rubric
) -> dict[str, dict[str, int]]:
    """Columns like "Ana R" or "judge_tone". One alone, like "expected_tone", makes no rater."""
    spellings = {field: finder.spellings[field] for field in (*rubric.keys, *_PER_RATER)}
    owned = {}
    for index in finder.free:
        rater, field = split_header(finder.columns[index], spellings)
        if field in ("", "scores"):
            field = "scores" if _reads_as_all_scores(index, sample, rubric) else ""
        if field and not finder.columns[index].startswith(names.OTHER):
            owned[index] = rater, field
    groups = by_rater(owned, finder.doubts)
    raters = {
        rater: fields
        for rater, fields in groups.items()
        if "scores" in fields or len(fields.keys() & set(rubric.keys)) >= min(2, len(rubric.keys))
    }
    for fields in raters.values():
        for index in fields.values():
            del finder.free[index]
    return raters
