"""The gate's decision in words, and as the document that CI is given."""

from collections.abc import Iterator

from django.db.models.functions import Left

from annotate.agreement.gate import Decision, Gate
from annotate.agreement.standing import Change, Standing
from annotate.formats.gate import Check, GateDocument, Query, Status
from annotate.models import Run
from annotate.reports.results import Results
from annotate.reports.standings import STANDING, missing, standing_from
from annotate.reports.waivers import Decided
from rubrics.spec import Rubric

QUERY = Left("response__query", 100)


def gate_document(
    run: Run, *, min_pass: float | None = None, max_regressions: int | None = None
) -> GateDocument:
    results = Results(run)
    gate = results.gate(min_pass, max_regressions)
    return {
        "study": run.study.name,
        "run": run.label,
        "baseline": run.baseline.label if run.baseline else None,
        "decision": gate.decision.value,
        "checks": checks(gate, has_baseline=bool(run.baseline_id)),
        "min_pass": gate.min_pass,
        "max_regressions": gate.max_regressions,
        "items": gate.items,
        "needed": gate.needed,
        "passed": gate.passed,
        "waived": gate.waived,
        "open": gate.open,
        "regressions": gate.regressions,
        "pass_rate": results.tally.pass_rate or 0,
        "waived_pass_rate": results.tally.waived_pass_rate or 0,
        "provisional": results.tally.provisional,
        "warnings": list(filter(None, [judge_warning(results)])),
        "queries": [*_queries(results), *_missing_queries(results)],
    }


def checks(gate: Gate, *, has_baseline: bool) -> list[Check]:
    rate = (
        f"{gate.passed:,} settled as passing and {gate.waived:,} waived. "
        f"The gate needs {gate.needed:,} of {gate.items:,}."
    )
    if gate.on_pass_rate == Decision.UNDECIDED:
        rate += f" Another {gate.unsettled:,} could still pass."
    regressions = (
        f"{gate.regressions:,} unwaived. The gate allows {gate.max_regressions or 'none'}."
    )
    if gate.possible_regressions:
        regressions += f" Open items could add {gate.possible_regressions:,}."
    if not has_baseline:
        regressions = "The run has no baseline to regress from."
    return [
        {"name": "Pass rate", "decision": gate.on_pass_rate.value, "summary": rate},
        {"name": "Regressions", "decision": gate.on_regressions.value, "summary": regressions},
    ]


def judge_warning(results: Results) -> str:
    run = results.run
    if not (results.judges_differ and run.baseline):
        return ""
    if run.judge == run.baseline.judge:
        cause = "Neither run names its judge, so their judges may differ."
    else:
        cause = f"The judges differ: {run.judge} in this run, {run.baseline.judge} in the baseline."
    return f"{cause} A change may come from the judge and not from the assistant."


def _queries(results: Results) -> Iterator[Query]:
    rows = results.run.items.order_by("pk").values_list("pk", "key", QUERY, *STANDING)
    for pk, key, query, *columns in rows:
        waiver = results.waiver_on(pk)
        standing = standing_from(columns, waived=bool(waiver))
        status = _status(results.rubric, standing)
        yield _query(key, query, status, standing, waiver)


def _missing_queries(results: Results) -> Iterator[Query]:
    rows = missing(results.run).order_by("pk").values_list("pk", "key", QUERY, "verdict")
    for pk, key, query, before in rows:
        waiver = results.waiver_on(pk)
        yield _query(key, query, "waived" if waiver else "missing", Standing(before=before), waiver)


def _query(
    key: str, text: str, status: Status, standing: Standing, waiver: Decided | None
) -> Query:
    return {
        "id": key,
        "query": text,
        "status": status,
        "verdict": standing.verdict or None,
        "baseline_verdict": standing.before or None,
        "waiver": " ".join(filter(None, [waiver.reason, waiver.ticket])) if waiver else None,
    }


def _status(rubric: Rubric, standing: Standing) -> Status:
    if standing.waived:
        return "waived"
    if not standing.settled or (standing.before_open and standing.may_regress(rubric)):
        return "open"
    if standing.may_regress(rubric):
        return "regression"
    if standing.verdict in rubric.passing:
        return "pass"
    return "noise" if standing.change(rubric) == Change.NOISE else "below"
