"""The pass rate that people would have found, had they scored every item of a judged run."""

import numpy as np

from annotate.agreement.figure import Figure, undefined
from annotate.agreement.panel import Floats, Mask
from annotate.agreement.student import Estimate


def stratified_pass_rate(judge: Floats, people: Floats, *, escalated: Mask, audit: Mask) -> Figure:
    """Escalated items count as people scored them. The audit corrects the judge on the rest.

    `judge` and `people` hold 1 for a pass, 0 for any other verdict and NaN for none, per item.
    An escalated item that people have yet to settle widens the interval by both of its outcomes.
    """
    if not len(judge):
        return undefined("The run has no items.")
    known = ~np.isnan(people)
    # What people scored outside the audit was not drawn at random, so it speaks only for itself.
    counted = escalated | np.isnan(judge) | (known & ~audit)
    rest = _passes_among(judge[~counted], people[~counted])
    if rest.value is None or rest.low is None or rest.high is None:
        return rest
    waiting = counted & ~known
    passes = float(np.nansum(people[counted]))
    return Figure(
        (passes + float(np.nansum(judge[waiting])) + rest.value) / len(judge),
        (passes + rest.low) / len(judge),
        (passes + int(waiting.sum()) + rest.high) / len(judge),
    )


def _passes_among(judge: Floats, people: Floats) -> Figure:
    """A number of passes, by the difference estimator. People scored a random sample."""
    errors = (people - judge)[~np.isnan(people)]
    passes, unseen = float(np.nansum(people)), len(judge) - len(errors)
    if not unseen:
        return Figure(passes, passes, passes)
    if len(errors) < 2:
        return undefined("People have settled fewer than two items of the random audit.")
    error = Estimate.mean_of(errors)
    total = float(judge.sum()) + len(judge) * error.value
    estimate = Estimate(total, error.variance * len(judge) * unseen, error.freedom)
    return estimate.figure(least=passes, most=passes + unseen)
