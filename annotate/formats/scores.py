"""A ratings file read without a rubric: who gave which item what."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from annotate.formats import cells, fields
from annotate.formats.layout import Finder
from annotate.formats.names import DERIVED, KNOWN, SPELLINGS, plain
from annotate.formats.opening import open_table
from annotate.formats.problems import Problems, in_file, printable, quoted, some
from annotate.formats.text import storable
from rubrics.errors import Refusal
from rubrics.spec import Scale, Scores

_NOT_DIMENSIONS = frozenset(
    [spellings[0] for field, spellings in SPELLINGS.items() if field != "scores"]
).union(DERIVED, SPELLINGS["rated_at"], SPELLINGS["query"], SPELLINGS["response"])

Who = tuple[str, str, bool]  # The item, the rater, and whether the rater is a model.


@dataclass(frozen=True, slots=True, kw_only=True)
class ScoreSheet:
    """The lists run in step, with one entry for each rating."""

    dimensions: tuple[str, ...]
    scale: Scale  # As given, or from the lowest score in the file to the highest.
    items: list[str]
    raters: list[str]
    scores: list[Scores]
    models: frozenset[str]  # The raters that the file marks as models.
    sighted: frozenset[tuple[str, str]]  # The item and rater of each rating marked not blind.


class _Column(NamedTuple):
    heading: str
    places: list[str]
    cells: list[str]

    def parsed(self, parse: Callable[[str], object], problems: Problems) -> list[Any]:
        """None for a cell that cannot be read. Each different cell is read once."""
        values = {}
        for place, cell in zip(self.places, self.cells, strict=True):
            if cell not in values:
                try:
                    values[cell] = parse(cell)
                except ValueError as error:
                    problems.add(place, str(error), column=self.heading)
        return list(map(values.get, self.cells))


def read_scores(data: bytes, *, name: str, scale: Scale | None = None) -> ScoreSheet:
    """Besides the id and the rater, every column of whole numbers is a dimension."""
    problems = Problems()
    with in_file(name):
        table = open_table(data, KNOWN, problems)
        rows = list(table.rows)
        places = [place for place, _ in rows]  # Not unique: a Label Studio task is several rows.
        columns = [
            _Column(heading, places, [row[at] for _, row in rows])
            for at, heading in enumerate(table.columns)
        ]
        who, blind, rest = _identities(columns, problems)
        dimensions = [column for column in rest if _holds_scores(column)]
        if not dimensions:
            problems.refuse_if_any()
            raise Refusal("No column holds whole numbers, so there are no scores to compare.")
        scores = zip(*(_scores(column, scale, problems) for column in dimensions), strict=True)
        rated = _once_each(zip(places, who, scores, strict=True), problems)
        problems.refuse_if_any()
    given = {score for row in set(rated.values()) for score in row if score is not None}
    return ScoreSheet(
        dimensions=tuple(column.heading for column in dimensions),
        scale=scale or Scale(low=min(given), high=max(given)),
        items=[item for item, _, _ in rated],
        raters=[rater for _, rater, _ in rated],
        scores=list(rated.values()),
        models=frozenset(rater for _, rater, is_model in rated if is_model),
        sighted=frozenset(each[:2] for each, was in zip(who, blind, strict=True) if not was),
    )


def _identities(
    columns: list[_Column], problems: Problems
) -> tuple[list[Who], list[bool], list[_Column]]:
    """Each row's item and rater, whether it was blind, and the columns left to be dimensions."""
    finder = Finder([column.heading for column in columns], {})
    for field in ("id", "rater", "rater_kind", "blind", "run", "cut_short"):
        finder.find(field)
    found = {field: columns[index] for field, index in finder.fields.items()}
    if missing := [field for field in ("id", "rater") if field not in found]:
        raise Refusal(
            f"One column must be named {' and one '.join(missing)}. "
            f"The columns are: {some(finder.columns, 30)}."
        )
    items, raters = (found[field].parsed(_name, problems) for field in ("id", "rater"))
    if "run" in found:
        runs = found["run"].parsed(_name, problems)
        items = [item and f"{run}/{item}" for run, item in zip(runs, items, strict=True)]
    kinds = found.get("rater_kind")
    models = kinds.parsed(_is_model, problems) if kinds else [False] * len(items)
    blind = found["blind"].parsed(_is_blind, problems) if "blind" in found else [True] * len(items)
    # In our own export, what follows cut_short describes the response and is nobody's score.
    end = finder.fields.get("cut_short", len(columns))
    rest = [at for at, name in finder.free.items() if name not in _NOT_DIMENSIONS and at < end]
    named = [columns[at] for at in rest if plain(columns[at].heading)]
    return list(zip(items, raters, models, strict=True)), blind, named


def _name(cell: str) -> str:
    return storable(cell).strip()


def _is_model(cell: str) -> bool:
    return fields.rater_kind(cell or "person") == "model"


def _is_blind(cell: str) -> bool:
    return cells.is_blank(cell) or cells.flag(cell)


def _holds_scores(column: _Column) -> bool:
    """Most cells decide, so that a typing slip is reported and does not drop its dimension."""
    counts = Counter(column.cells)
    filled = [(cell, count) for cell, count in counts.items() if not cells.is_blank(cell)]
    whole = sum(count for cell, count in filled if cells.whole_number(cell) is not None)
    return whole > 0 and 2 * whole >= sum(count for _, count in filled)


def _scores(column: _Column, scale: Scale | None, problems: Problems) -> list[int | None]:
    def parse(cell: str) -> int | None:
        if scale:
            return cells.score(cell, scale)
        if (value := cells.whole_number(cell)) is None and not cells.is_blank(cell):
            raise ValueError(f"{quoted(cell)} is not a score. Use a whole number, or a blank.")
        return value

    return column.parsed(parse, problems)


def _once_each(rows: Iterable[tuple[str, Who, Scores]], problems: Problems) -> dict[Who, Scores]:
    """A row that is repeated exactly counts once. Two different ratings are a problem."""
    rated: dict[Who, Scores] = {}
    for place, who, scores in rows:
        item, rater, is_model = who
        if scores.count(None) == len(scores):
            continue
        for field, value in (("id", item), ("rater", rater)):
            if not value:
                problems.add(place, f"these scores have no {field}. Fill it in.", column=field)
        if rated.setdefault(who, scores) != scores or (item, rater, not is_model) in rated:
            said = f"{printable(rater)} has already rated id {quoted(item)}. Keep one row."
            problems.add(place, said)
    return rated
