"""Krippendorff's alpha, and an interval for it that holds in small, skewed studies."""

from typing import Literal

import krippendorff
import numpy as np

from annotate.agreement.figure import NO_OVERLAP, NO_VARIATION, Figure
from annotate.agreement.panel import Column, Floats, Ints, distinct_rows

Level = Literal["nominal", "ordinal", "interval"]

RESAMPLES = 2000
# Thousands of patterns mean thousands of items and a narrow interval, which fewer resamples place
# just as well.
FEWEST_RESAMPLES = 400
MOST_DRAWS = 2_000_000


def alpha(counts: Ints, level: Level) -> Figure:
    """From items by values, where every item has two or more scores."""
    used = np.flatnonzero(counts.sum(axis=0))
    if len(used) < 2:
        return NO_VARIATION if len(used) else NO_OVERLAP
    # The library's work is items times values squared. Unused values change no alpha, and nor does
    # making one item of all those that were given the same score by everyone.
    unanimous = counts.max(axis=1) == counts.sum(axis=1)
    fewer = np.vstack([counts.compress(~unanimous, axis=0), np.diag(unanimous @ counts)])
    value = krippendorff.alpha(
        value_counts=fewer[:, used], value_domain=used, level_of_measurement=level
    )
    return Figure(float(value))


def ordinal_alpha(column: Column) -> Figure:
    """With a 95% interval from a smoothed Bayesian bootstrap. Seeded, so it is repeatable."""
    point = alpha(column.shared_counts, "ordinal")
    if point.value is None:
        return point
    rng = np.random.default_rng(0)
    seen = _resampled(column.shared_counts, rng)
    imagined = _imagined(len(column.values), len(seen), rng)
    low = np.quantile(ordinal_from_coincidences(seen + imagined), 0.025)
    # An imagined 0 against 3 would hold the top of the interval below the truth when good raters
    # score twenty items, so the top imagines agreements only.
    agreements = imagined * np.eye(len(column.values))
    high = np.quantile(ordinal_from_coincidences(seen + agreements), 0.975)
    # A resample of one or two items can weigh less than one score, and then comes out above 1.
    return Figure(point.value, min(float(low), point.value), float(np.clip(high, point.value, 1)))


def alpha_without_each(column: Column) -> list[Figure]:
    """Ordinal alpha as it would be without each rater in turn."""
    shared = column.shared
    whole = coincidences(column.shared_counts)
    one_score = np.eye(len(column.values), dtype=np.int64)
    figures = []
    for theirs in shared.by_rater:
        counts = column.counts.T.take(shared.items[theirs], axis=1).T
        others = counts - one_score.take(shared.scores[theirs] - column.values.start, axis=1).T
        figures.append(alpha_of_table(whole - coincidences(counts) + coincidences(others)))
    return figures


def alpha_of_table(table: Floats) -> Figure:
    """Ordinal, from one coincidence table."""
    used = np.count_nonzero(table.sum(axis=0).round())
    if used < 2:
        return NO_VARIATION if used else NO_OVERLAP
    return Figure(float(ordinal_from_coincidences(table)))


def coincidences(counts: Ints) -> Floats:
    """Values by values: how often two scores met on an item. Leading axes are kept."""
    rows, width = counts.astype(float), counts.shape[-1]
    others = rows @ np.ones(width) - 1
    weights = ((others > 0) / np.maximum(others, 1))[..., None, :]
    table: Floats = (np.swapaxes(rows, -1, -2) * weights) @ rows - weights @ rows * np.eye(width)
    return table


def ordinal_from_coincidences(tables: Floats) -> Floats:
    """Alpha for a stack of coincidence tables at once. The library takes neither, nor weights."""
    totals = np.einsum("...ck->...c", tables)
    size = totals.sum(axis=-1)
    ranks = totals.cumsum(axis=-1) - totals / 2 - size[..., None] / 2
    # About the mean rank, the sums of squared distances reduce to a variance and a covariance.
    variance = np.einsum("...c,...c,...c->...", totals, ranks, ranks)
    covariance = np.einsum("...ck,...c,...k->...", tables, ranks, ranks)
    alphas: Floats = 1 - (size - 1) / size * (1 - covariance / variance)
    return alphas


def _resampled(counts: Ints, rng: "np.random.Generator") -> Floats:
    """A coincidence table per resample. Items with the same counts share one Gamma weight."""
    patterns, which = distinct_rows(counts)
    resamples = np.clip(MOST_DRAWS // len(patterns), FEWEST_RESAMPLES, RESAMPLES)
    weights = rng.standard_gamma(np.bincount(which), (resamples, len(patterns)))
    return np.tensordot(weights, coincidences(patterns[:, None, :]), axes=1)


def _imagined(width: int, resamples: int, rng: "np.random.Generator") -> Floats:
    """Tables for one agreement and one disagreement, each spread over the pairs it could be.

    They stand for what a small sample has not happened to show.
    """
    shapes = np.where(np.eye(width), 1 / width, 1 / (width * (width - 1)))
    weights = rng.standard_gamma(shapes, (resamples, width, width))
    return weights + np.swapaxes(weights, 1, 2)
