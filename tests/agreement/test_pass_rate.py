import numpy as np
import pytest

from annotate.agreement.figure import Figure
from annotate.agreement.pass_rate import stratified_pass_rate
from benchmarks.simulations import pass_rate_is_covered
from tests.agreement.panels import per_item


def estimate(judge, people, sent):
    """In `sent`, e is an escalated item and a is an audited one."""
    why = np.array(list(sent))
    return stratified_pass_rate(
        per_item(judge), per_item(people), escalated=why == "e", audit=why == "a"
    )


def test_the_audit_corrects_the_judge_on_unescalated_items_only():
    assert estimate("0011111111", "111110....", "eeaaaa....").value == pytest.approx(0.8)


def test_a_clean_audit_still_leaves_doubt():
    figure = estimate("1" * 50, "1" * 5 + "." * 45, "a" * 5 + "." * 45)
    assert figure.low < 0.9
    assert figure.value == figure.high == 1


def test_a_run_that_people_scored_in_full_is_known_exactly():
    assert estimate("1111", "1010", "ea..") == Figure(0.5, 0.5, 0.5)


def test_an_item_that_waits_for_people_could_go_either_way():
    assert estimate("1.11", "..11", "eeaa") == Figure(0.75, 0.5, 1)


def test_without_an_audit_there_is_no_estimate():
    assert "audit" in estimate("1111", "10..", "ee..").why


def test_the_interval_covers_the_truth_where_the_judges_own_rate_does_not():
    rng = np.random.default_rng(0)
    ours, raw = np.mean([pass_rate_is_covered(300, rng) for _ in range(500)], axis=0)
    assert raw < 0.1
    assert ours >= 0.92
