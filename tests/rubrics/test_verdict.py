from itertools import product

import pytest

from rubrics.verdict import capped, verdict
from tests.rubrics.samples import DEFAULT, DRIFT, STORED, TONE_ONLY, UNMEASURED

# A block for each Relevance, a word for each Context, a letter for each Tone.
ALL_64 = """
    FFFF FFFF FFFF FFFF
    FFFF FFFM FFMM FMMP
    FFFF FFMM FMMP FMPP
    FFFF FMMP FMPP FPPP
"""


def test_all_64_combinations_get_the_right_verdict():
    derived = "".join(verdict(DEFAULT, scores)[0] for scores in product(range(4), repeat=3))
    assert derived == "".join(ALL_64.split())


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ((3, 2, 3), "PASS"),
        ((3, 3, 3), "PASS"),
        ((0, 0, 1), "FAIL"),
        ((2, 2, 1), "MARGINAL"),
        ((2, 1, 0), "FAIL"),
    ],
)
def test_the_scores_of_the_source_examples_get_their_verdicts(scores, expected):
    assert verdict(DEFAULT, scores) == expected


def test_one_zero_fails_whatever_the_total():
    assert verdict(DEFAULT, (3, 3, 0)) == "FAIL"


def test_a_blank_dimension_gives_no_verdict():
    assert verdict(DEFAULT, (3, None, 3)) is None


def test_a_rubric_without_bands_gives_no_verdict():
    assert verdict(DRIFT, (3,)) is None


def test_a_branch_may_auto_fail_on_tone_alone_and_have_no_marginal():
    assert verdict(TONE_ONLY, (3, 0, 3)) == "PASS"
    assert verdict(TONE_ONLY, (3, 3, 0)) == "FAIL"
    assert {verdict(TONE_ONLY, s) for s in product(range(4), repeat=3)} == {"PASS", "FAIL"}


def test_a_dimension_that_was_not_measured_blocks_a_pass():
    assert verdict(UNMEASURED, (3, 0, 3)) == "PASS"
    assert verdict(UNMEASURED, (3, None, 3)) == "FAIL"


def test_where_lower_is_better_the_worst_verdict_has_the_highest_totals():
    assert [verdict(STORED, scores) for scores in [(1, 1), (2, 3), (3, 1)]] == [
        "SEND",
        "HOLD",
        "HOLD",
    ]


def test_the_ceiling_applies_only_on_a_fresh_account():
    assert capped(DEFAULT, (3, 3, 3), fresh_account=True) == (3, 2, 3)
    assert capped(DEFAULT, (3, 3, 3), fresh_account=False) == (3, 3, 3)
    assert capped(DEFAULT, (3, None, 3), fresh_account=True) == (3, None, 3)
