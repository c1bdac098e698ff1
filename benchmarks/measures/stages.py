"""Each stage takes a tool and a number of items, and measures on a fresh project."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from statistics import median

from benchmarks.measures.browser import measure_browser
from benchmarks.measures.load import measure_load
from benchmarks.measures.repeats import repeated, timed
from benchmarks.tools import work
from benchmarks.tools.tool import SEEDED_NOTE, Tool

SPARE_ITEMS = 20  # Left unrated, so that there can be a new rating.

Figures = dict[str, float]


@dataclass(frozen=True)
class Effort:
    load_seconds: float
    browser_items: int


def start(tool: Tool, items: int, effort: Effort) -> Figures:
    def restart() -> float:
        tool.stop()
        return timed(tool.start)[0]

    tool.load(items)
    return {"start_s": median(repeated(restart))}


def rate(tool: Tool, items: int, effort: Effort) -> Figures:
    tool.stop()  # So that the server's memory is this stage's own.
    imported = tool.load(items)
    in_browser = measure_browser(tool, effort.browser_items)
    return imported | in_browser | measure_load(tool, effort.load_seconds)


def imports(tool: Tool, items: int, effort: Effort) -> Figures:
    runs = repeated(lambda: tool.load(items), most=3, seconds=15)
    return {key: median(run[key] for run in runs) for key in runs[0]}


def reports(tool: Tool, items: int, effort: Effort) -> Figures:
    tool.load(items + SPARE_ITEMS, rated=items)
    exports = repeated(lambda: timed(tool.export_csv))
    found = exports[0][1].count(SEEDED_NOTE.encode())
    if found != items * work.RATERS_PER_ITEM:
        raise RuntimeError(f"The export has {found:,} ratings for {items:,} items.")
    return {"export_s": median(seconds for seconds, _ in exports)} | _agreement(tool)


def _agreement(tool: Tool) -> Figures:
    newcomers = map(tool.rater, count(work.RATERS))

    def after_a_rating() -> tuple[float, bytes | None]:
        rater = next(newcomers)
        if not rater.next_item():
            raise RuntimeError("No item was left to rate.")
        rater.submit([2, 2, 2], "")
        return timed(tool.agreement_page)

    visits = [seconds for seconds, page in repeated(after_a_rating) if page]
    return {"agreement_s": median(visits), "first_agreement_s": visits[0]} if visits else {}


STAGES: dict[str, Callable[[Tool, int, Effort], Figures]] = {
    "start": start,
    "rate": rate,
    "import": imports,
    "reports": reports,
}
