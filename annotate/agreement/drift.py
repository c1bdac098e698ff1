"""Rater drift: the gap to the others in a rater's later ratings, against their earlier ones."""

from dataclasses import dataclass

import numpy as np

from annotate.agreement.adjusted import leniency
from annotate.agreement.figure import Figure
from annotate.agreement.gaps import is_beyond_chance
from annotate.agreement.panel import Column, Floats
from annotate.agreement.student import Estimate

FEWEST_RATINGS = 20
MOST_STRETCHES = 8
SHORTEST_STRETCH = 5


@dataclass(frozen=True)
class Drift:
    rater: int
    items: int
    earlier: float  # The mean gap in the first half of their shared ratings.
    recent: float
    change: Figure
    course: tuple[float, ...]  # The mean gap in equal stretches of them, oldest first.
    beyond_chance: bool


def drifts(column: Column, *, dimensions: int) -> list[Drift]:
    """For each rater with enough shared ratings. `dimensions` is how many are checked in all."""
    shared = column.shared
    # With the others' leniency left in, a change of partner would look like drift.
    offsets = leniency(column)[shared.raters]
    differences = shared.above_others(shared.scores - offsets) + offsets
    samples = {
        rater: differences[theirs]
        for rater, theirs in enumerate(shared.by_rater)
        if len(theirs) >= FEWEST_RATINGS
    }
    return [_drift(rater, sample, len(samples) * dimensions) for rater, sample in samples.items()]


def _drift(rater: int, sample: Floats, checks: int) -> Drift:
    earlier, recent = (Estimate.mean_of(half) for half in np.array_split(sample, 2))
    change = recent.minus(earlier)
    stretches = np.array_split(sample, min(MOST_STRETCHES, len(sample) // SHORTEST_STRETCH))
    return Drift(
        rater=rater,
        items=len(sample),
        earlier=earlier.value,
        recent=recent.value,
        change=change.figure(),
        course=tuple(float(stretch.mean()) for stretch in stretches),
        beyond_chance=is_beyond_chance(change, checks),
    )
