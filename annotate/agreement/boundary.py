"""The line between two neighbouring anchors that raters most often fall on both sides of."""

from dataclasses import dataclass

import numpy as np

from annotate.agreement.panel import Column


@dataclass(frozen=True)
class Boundary:
    lower: int  # The line runs between this score and the next.
    items: int  # With a score on each side of it.
    disagreements: int  # Items with any difference on this dimension.
    share: float  # Of all the crossings of any line by a pair of raters.

    @property
    def upper(self) -> int:
        return self.lower + 1


def boundaries(column: Column) -> list[Boundary]:
    """From the bottom of the scale up. Empty if raters never differ."""
    running = column.shared_counts.cumsum(axis=1)
    below, sizes = running[:, :-1], running[:, -1:]
    # In a crowd every item straddles every line, so lines are ranked by pairs, not by items.
    crossings = below * (sizes - below) / (sizes - 1)
    disagreements = int(crossings.any(axis=1).sum())
    if not disagreements:
        return []
    shares = crossings.sum(axis=0) / crossings.sum()
    return [
        Boundary(lower, int(items), disagreements, float(share))
        for lower, items, share in zip(
            column.values[:-1], np.count_nonzero(crossings, axis=0), shares, strict=True
        )
    ]
