"""Where an item stands beside its baseline item: all that the release gate knows of it."""

from enum import StrEnum
from typing import NamedTuple

from annotate.agreement.escalation import is_worse
from rubrics.spec import Means, Rubric


class Change(StrEnum):
    WORSE = "worse"
    BETTER = "better"
    NOISE = "noise"  # Another verdict on identical text: the scoring changed, not the assistant.
    UNSCORED = "unscored"  # It had a verdict in the baseline, and has none now.


class Standing(NamedTuple):
    verdict: str = ""
    settled: bool = True
    before: str = ""  # The baseline item's verdict.
    before_open: bool = False
    identical: bool = False
    waived: bool = False

    def is_open(self, rubric: Rubric) -> bool:
        return not self.settled or self.before_open or self.lacks_verdict(rubric)

    def lacks_verdict(self, rubric: Rubric) -> bool:
        """Closed unscored, it holds up the gate as it would if it were missing from the run."""
        return self.settled and not self.verdict and self.may_regress(rubric)

    def change(self, rubric: Rubric) -> Change | None:
        if not self.before or self.verdict == self.before:
            return None
        if not self.verdict:
            return Change.UNSCORED
        if self.identical:
            return Change.NOISE
        return Change.WORSE if is_worse(rubric, self.verdict, self.before) else Change.BETTER

    def is_for_triage(self, rubric: Rubric) -> bool:
        """Only a settled non-PASS or regression can be waived, or stand."""
        falls_short = self.verdict not in rubric.passing or self.change(rubric) == Change.WORSE
        return bool(rubric.bands) and self.settled and falls_short

    def may_regress(self, rubric: Rubric) -> bool:
        """Whether it counts as a regression, or could once it and its baseline item are settled."""
        if self.waived or self.identical:
            return False
        now = self.verdict if self.settled else rubric.ranked_bands[0].verdict
        before = rubric.ranked_bands[-1].verdict if self.before_open else self.before
        return is_worse(rubric, now, before) if now else before in rubric.passing


def has_fallen(rubric: Rubric, now: Means, before: Means) -> bool:
    """On any dimension. One that is no longer measured has fallen too."""
    return any(
        old is not None and (new is None or (new - old) * rubric.scale.sign < 0)
        for new, old in zip(now, before, strict=True)
    )
