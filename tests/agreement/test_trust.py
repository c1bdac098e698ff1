import numpy as np

from annotate.agreement.trust import judge_trust
from tests.agreement.panels import column_of, per_item


def test_each_item_counts_once_and_bias_is_the_judge_minus_people():
    people = column_of("2213.", "23...")
    trust = judge_trust(people, per_item("233.1"), np.array([1, 0.7, 0.69, 0.9, 0.9]))
    assert (trust.items, trust.exact.value, trust.bias.value) == (3, 0.5, 2.5 / 3)
    assert trust.confusion.table[3].tolist() == [0, 1, 1, 1]
    bands = [(band.low, band.items, band.exact.value) for band in trust.by_confidence]
    assert bands == [(0.5, 1, 0), (0.7, 1, 0.5), (0.9, 1, 1)]


def test_a_judge_that_states_no_confidence_has_no_bands():
    trust = judge_trust(column_of("0123"), per_item("0123"), per_item("...."))
    assert (trust.alpha.value, trust.by_confidence) == (1, ())


def test_without_shared_items_nothing_is_claimed():
    trust = judge_trust(column_of("01.."), per_item("..23"), per_item("...."))
    assert trust.items == 0
    assert trust.exact.value is trust.bias.value is trust.alpha.value is None
