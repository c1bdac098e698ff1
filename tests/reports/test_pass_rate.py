from annotate.agreement.escalation import Reason
from annotate.reports.pass_rate import honest_pass_rate
from tests.build import add_run, response, rule

PASS, FAIL = (3, 2, 3), (0, 1, 1)


def test_a_run_without_a_judge_has_no_estimate(study):
    assert honest_pass_rate(add_run(study, 2)) is None


def test_the_audit_corrects_a_lenient_judge_and_escalated_items_count_in_full(study, reviewer):
    run = add_run(study, [response(n, judge=PASS if n < 40 else FAIL) for n in range(50)])
    waiting = honest_pass_rate(run)
    assert (waiting.raw, waiting.estimate.value, waiting.audit_settled) == (0.8, None, 0)

    for item in run.items.escalated_for(Reason.zero):
        rule(reviewer, item, PASS)
    for n, item in enumerate(run.items.escalated_for(Reason.audit)):
        rule(reviewer, item, PASS if n < 2 else FAIL)
    rate = honest_pass_rate(run)
    assert (rate.escalated_settled, rate.audit_settled) == (10, 5)
    assert round(rate.estimate.value * 50, 6) == 10 + 40 * 2 / 5
    assert rate.estimate.low < rate.estimate.value < rate.estimate.high


def test_the_judges_own_rate_is_of_what_it_scored_and_under_the_ceiling(study):
    responses = [
        response("fresh", judge=(2, 3, 2), fresh_account=True),
        response("established", judge=(2, 3, 2)),
        response("missed"),
    ]
    assert honest_pass_rate(add_run(study, responses)).raw == 0.5
