"""A run's results, read once for the page, the command and the API."""

from collections import Counter, defaultdict
from functools import cache, cached_property
from typing import NamedTuple

from django.db.models import Count

from annotate.agreement.final import State
from annotate.agreement.gate import Gate, weigh
from annotate.models import Run
from annotate.reports.groupings import GROUPINGS
from annotate.reports.standings import STANDING, added, missing, removed, standing_from
from annotate.reports.tally import Measure, Tally, measures
from annotate.reports.waivers import Decided, Triaged, Waivers
from rubrics.errors import Refusal


class Row(NamedTuple):
    name: str
    tally: Tally
    means: list[float | None]  # One for each of the run's measures.


class Results:
    """Each figure is read when first asked for. Make one per request."""

    def __init__(self, run: Run) -> None:
        self.run, self.rubric = run, run.study.rubric
        self._tallies = cache(self._read_tallies)

    @cached_property
    def waivers(self) -> Waivers:
        return Waivers(self.run.study)

    @cached_property
    def triaged(self) -> dict[int, Triaged]:
        """By item."""
        return {each.item: each for each in self.waivers.on_items([self.run])}

    @cached_property
    def triaged_missing(self) -> dict[int, Decided]:
        """By baseline item."""
        return self.waivers.on_missing(self.run)

    @cached_property
    def decisions(self) -> dict[int, Decided]:
        """By item of the run, or by a missing query's baseline item."""
        return {item: each.waiver for item, each in self.triaged.items()} | self.triaged_missing

    def waiver_on(self, item: int) -> Decided | None:
        decision = self.decisions.get(item)
        return decision if decision and decision.waived else None

    @cached_property
    def tally(self) -> Tally:
        """Summed from the categories, so that a page with both reads the items once."""
        return Tally.of(self.rubric, self._tallies("category").values())

    @cached_property
    def measures(self) -> list[Measure]:
        return measures(self.rubric, {tag for tag, _ in self.tally.scores})

    @property
    def means(self) -> list[tuple[Measure, float | None]]:
        return [(measure, self.tally.mean(measure)) for measure in self.measures]

    def by(self, grouping: str) -> list[Row]:
        """A row for each value of one of `GROUPINGS`, or none if no item has a value."""
        tallies = self._tallies(grouping)
        names = (
            sorted(tallies, key=lambda name: (not name, name.casefold())) if any(tallies) else []
        )
        return [Row(n, tallies[n], [tallies[n].mean(m) for m in self.measures]) for n in names]

    def _read_tallies(self, grouping: str) -> dict[str, Tally]:
        tallies: dict[str, Tally] = defaultdict(lambda: Tally(self.rubric))
        items = self.run.items.annotate(name=GROUPINGS[grouping])
        rows = items.values_list("name", "context_tag", "scores", *STANDING)
        for group, tag, scores, *columns, count in rows.annotate(items=Count("*")):
            tallies[group].add(standing_from(columns), tag, scores, count)
        decided = items.filter(key__in=self.waivers.stored.values("key"))
        for item, group in decided.values_list("pk", "name"):
            if item in self.triaged:
                tallies[group].waive(self.triaged[item].standing)
        return tallies

    @cached_property
    def states(self) -> dict[str, int]:
        counts = Counter(dict(self.run.items.values_list("state").annotate(items=Count("*"))))
        return {state.value: counts[state] for state in State}

    @cached_property
    def added(self) -> int:
        return added(self.run).count()

    @cached_property
    def removed(self) -> int:
        return removed(self.run).count()

    @cached_property
    def missing(self) -> int:
        """Those that are not waived."""
        waived = sum(waiver.waived for waiver in self.triaged_missing.values())
        return missing(self.run).count() - waived

    @property
    def judges_differ(self) -> bool:
        """A judge with no name may be another model each time."""
        now, before = self.run.judge, self.run.baseline and self.run.baseline.judge
        return bool(now and before and (now != before or now.name == now.UNKNOWN_JUDGE))

    def gate(self, min_pass: float | None = None, max_regressions: int | None = None) -> Gate:
        """The thresholds are the study's unless they are given."""
        study = self.run.study
        if not self.rubric.bands:
            raise Refusal(f"{self.rubric.reference} has no verdicts, so there is no release gate.")
        if min_pass is not None and not 0 <= min_pass <= 1:
            raise Refusal(f"The pass rate is a share from 0 to 1, such as 0.8, not {min_pass:g}.")
        if max_regressions is not None and max_regressions < 0:
            raise Refusal("The number of regressions allowed cannot be negative.")
        return weigh(
            self.rubric,
            self.tally.standings,
            missing=self.missing,
            min_pass=study.min_pass if min_pass is None else min_pass,
            max_regressions=study.max_regressions if max_regressions is None else max_regressions,
        )
