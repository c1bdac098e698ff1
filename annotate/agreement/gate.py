"""The release gate: passed or failed as soon as no open item could change that."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum

from annotate.agreement.standing import Standing
from rubrics.spec import Rubric


class Decision(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    UNDECIDED = "undecided"


@dataclass(frozen=True, kw_only=True)
class Gate:
    min_pass: float
    max_regressions: int
    items: int
    passed: int  # Settled items only, as are the waived ones.
    waived: int
    unsettled: int
    awaiting_baseline: int  # Settled, but their baseline items are not.
    unscored: int  # Unwaived, and closed with no verdict although the baseline's passed.
    missing: int  # Unwaived queries that passed in the baseline, or still could.
    regressions: int  # Unwaived, and settled on both sides.
    possible_regressions: int  # Open items that could join them.

    @property
    def needed(self) -> int:
        # Rounded first, since 0.55 * 100 is a hair above 55.
        return math.ceil(round(self.items * self.min_pass, 9))

    @property
    def open(self) -> int:
        return self.unsettled + self.awaiting_baseline + self.unscored + self.missing

    @property
    def on_pass_rate(self) -> Decision:
        margin = self.passed + self.waived - self.needed
        return _decide(at_worst=margin, at_best=margin + self.unsettled)

    @property
    def on_regressions(self) -> Decision:
        margin = self.max_regressions - self.regressions
        return _decide(at_worst=margin - self.possible_regressions, at_best=margin)

    @property
    def decision(self) -> Decision:
        checks = {self.on_pass_rate, self.on_regressions}
        if Decision.FAILED in checks:
            return Decision.FAILED
        return Decision.UNDECIDED if Decision.UNDECIDED in checks else Decision.PASSED


def weigh(
    rubric: Rubric,
    standings: Mapping[Standing, int],
    *,
    missing: int,
    min_pass: float,
    max_regressions: int,
) -> Gate:
    """`standings` counts the run's items. The rubric must have verdicts."""

    def count(test: Callable[[Standing], bool]) -> int:
        return sum(items for standing, items in standings.items() if test(standing))

    return Gate(
        min_pass=min_pass,
        max_regressions=max_regressions,
        items=sum(standings.values()),
        passed=count(lambda s: s.settled and s.verdict in rubric.passing),
        waived=count(lambda s: s.waived and s.verdict not in rubric.passing),
        unsettled=count(lambda s: not s.settled),
        awaiting_baseline=count(lambda s: s.settled and s.before_open),
        unscored=count(lambda s: s.lacks_verdict(rubric) and not s.before_open),
        missing=missing,
        regressions=count(lambda s: not s.is_open(rubric) and s.may_regress(rubric)),
        possible_regressions=missing + count(lambda s: s.is_open(rubric) and s.may_regress(rubric)),
    )


def _decide(*, at_worst: int, at_best: int) -> Decision:
    if at_best < 0:
        return Decision.FAILED
    return Decision.PASSED if at_worst >= 0 else Decision.UNDECIDED
