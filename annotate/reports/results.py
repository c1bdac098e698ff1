"""A run's results, read once for the page, the command and the API."""

from collections import Counter, defaultdict
from functools import cached_property

from django.db.models import Count

from annotate.agreement.final import State
from annotate.agreement.gate import Gate, weigh
from annotate.models import Run, Waiver
from annotate.reports.standings import STANDING, added, missing, removed, standing_from
from annotate.reports.tally import Tally
from annotate.reports.waivers import Triaged, Waivers
from rubrics.errors import Refusal


class Results:
    """Each figure is read when first asked for. Make one per request."""

    def __init__(self, run: Run) -> None:
        self.run, self.rubric = run, run.study.rubric

    @cached_property
    def waivers(self) -> Waivers:
        return Waivers(self.run.study)

    @cached_property
    def triaged(self) -> dict[int, Triaged]:
        """By item."""
        return {each.item: each for each in self.waivers.on_items([self.run])}

    @cached_property
    def triaged_missing(self) -> dict[int, Waiver]:
        """By baseline item."""
        return self.waivers.on_missing(self.run)

    def waiver_on(self, item: int) -> Waiver | None:
        """The waiver in force for an item of the run, or for a missing query's baseline item."""
        triaged = self.triaged.get(item)
        waiver = triaged.waiver if triaged else self.triaged_missing.get(item)
        return waiver if waiver and waiver.waived else None

    @cached_property
    def tally(self) -> Tally:
        tally = Tally(self.rubric)
        rows = self.run.items.values_list("scores", *STANDING).annotate(items=Count("*"))
        for scores, *columns, items in rows:
            tally.add(standing_from(columns), scores, items)
        for triaged in self.triaged.values():
            tally.waive(triaged.standing)
        return tally

    def by(self, field: str) -> dict[str, Tally]:
        """A tally for each category, path or context tag, in alphabetical order."""
        tallies: dict[str, Tally] = defaultdict(lambda: Tally(self.rubric))
        items = self.run.items.all()
        rows = items.values_list(field, "scores", *STANDING).annotate(items=Count("*"))
        for name, scores, *columns, count in rows:
            tallies[name].add(standing_from(columns), scores, count)
        decided = items.filter(key__in=self.waivers.stored.values("key"))
        for item, name in decided.values_list("pk", field):
            if item in self.triaged:
                tallies[name].waive(self.triaged[item].standing)
        return dict(sorted(tallies.items(), key=lambda pair: (not pair[0], pair[0].casefold())))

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
