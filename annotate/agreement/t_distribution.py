"""Student's t distribution. Importing SciPy for it took longer than any page that uses it."""

import math
from functools import lru_cache
from itertools import count

PRECISION = 1e-12


def share_below(t: float, freedom: float) -> float:
    """The distribution function. `freedom` need not be whole."""
    a, x, rest = freedom / 2, freedom / (freedom + t * t), t * t / (freedom + t * t)
    # Both tails together are the regularised incomplete beta function I(x; a, 1/2).
    weight = abs(t) * _density(t, freedom)
    if x < (a + 1) / (a + 2.5):
        tail = weight / freedom / _fraction(x, a, 0.5)
    else:
        tail = 0.5 - weight / _fraction(rest, 0.5, a)
    return tail if t < 0 else 1 - tail


@lru_cache(maxsize=1024)
def critical_value(freedom: float) -> float:
    """The t that leaves 2.5% above it. From below, Newton's method cannot overshoot."""
    t = 1.959
    while (shortfall := 0.975 - share_below(t, freedom)) > PRECISION:
        t += shortfall / _density(t, freedom)
    return t


def _density(t: float, freedom: float) -> float:
    half = (freedom + 1) / 2
    log = math.lgamma(half) - math.lgamma(freedom / 2) - half * math.log1p(t * t / freedom)
    return math.exp(log) / math.sqrt(freedom * math.pi)


def _fraction(x: float, a: float, b: float) -> float:
    """The continued fraction of DLMF 8.17.22, by Lentz's method."""
    value, above, below = 1.0, 1.0, math.inf
    for step in count(1):
        m = step // 2
        term = -(a + m) * (a + b + m) if step % 2 else m * (b - m)
        term *= x / ((a + step - 1) * (a + step))
        above, below = 1 + term / above, 1 + term / below
        value *= above / below
        if step % 2 and not abs(above / below - 1) > PRECISION:
            break
    return value
