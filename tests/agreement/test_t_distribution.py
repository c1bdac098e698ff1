import numpy as np
import pytest
from scipy.special import stdtr, stdtrit

from annotate.agreement.t_distribution import critical_value, share_below

FREEDOMS = [1, 1.37, 2, 3, 4.5, 9, 29, 57.2, 400, 9_999, 333_000, 3_000_000]


@pytest.mark.parametrize("freedom", FREEDOMS)
def test_the_distribution_is_scipys_far_into_both_tails(freedom):
    sizes = [0, 1e-9, *np.linspace(0.05, 6, 120), 12, 30, 1e3, 1e9]
    for t in [*sizes, *np.negative(sizes)]:
        expected = stdtr(freedom, t) if abs(t) > 1e-8 else 0.5
        assert share_below(t, freedom) == pytest.approx(expected, rel=1e-6, abs=1e-300)


@pytest.mark.parametrize("freedom", FREEDOMS)
def test_the_critical_value_is_scipys(freedom):
    assert critical_value(freedom) == pytest.approx(stdtrit(freedom, 0.975), rel=1e-7)
