"""The document that `report --json` prints. Scripts depend on its keys."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain, islice
from typing import Any

from annotate.agreement.escalation import is_worse, reason_names
from annotate.models import Run
from annotate.reports.recorded import recorded_verdicts
from annotate.reports.reliability import Agreement
from annotate.reports.results import Results
from annotate.reports.standings import STANDING, added, removed, standing_from
from annotate.reports.waivers import Decided
from rubrics.verdict import total

BATCH = 500
ITEM_COLUMNS = (
    "pk", "key", "response__query", "response__text", "category", "state", "scores", "source",
    "reasons",
)  # fmt: skip


def report_json(run: Run, *, items: bool = True) -> Iterator[str]:
    """In pieces, so that the texts of a large run are never in memory at once."""
    results = Results(run)
    summary = _as_json(_summary(results))
    if not items:
        return iter([summary])
    return chain([f'{summary[:-1]}, "items": ['], _listed(_items(results)), ["]}"])


def _listed(values: Iterator[dict[str, Any]]) -> Iterator[str]:
    """What goes between a JSON list's brackets."""
    comma = ""
    while batch := list(islice(values, BATCH)):
        yield comma + _as_json(batch)[1:-1]
        comma = ", "


def _as_json(value: object) -> str:
    return json.dumps(value, allow_nan=False)


def _summary(results: Results) -> dict[str, Any]:
    run, rubric, tally = results.run, results.rubric, results.tally
    return {
        "study": run.study.name,
        "run": run.label,
        "baseline": run.baseline.label if run.baseline else None,
        "judge": run.judge.name if run.judge else None,
        "rubric": {
            "key": rubric.key,
            "version": rubric.version,
            "sha256": run.study.rubric_version.sha256,
        },
        "verdicts": {verdict or "none": count for verdict, count in tally.verdicts.items()},
        "states": results.states,
        "waived": tally.waived,
        "pass_rate": tally.pass_rate,
        "waived_pass_rate": tally.waived_pass_rate,
        "means": {measure.key: mean for measure, mean in results.means},
        "gate": results.gate().decision.value if rubric.bands else None,
        "comparison": _comparison(results) if run.baseline else None,
        **Agreement(run).as_json(),
    }


def _comparison(results: Results) -> dict[str, Any]:
    return {
        **results.tally.changes,
        "added": list(added(results.run).order_by("pk").values_list("key", flat=True)),
        "removed": list(removed(results.run).order_by("pk").values_list("key", flat=True)),
        "paired_test": asdict(results.tally.paired),
        "judges_may_differ": results.judges_differ,
    }


def _items(results: Results) -> Iterator[dict[str, Any]]:
    rubric, recorded = results.rubric, recorded_verdicts(results.run)
    rows = results.run.items.order_by("pk").values_list(*ITEM_COLUMNS, *STANDING)
    for pk, key, query, text, category, state, scores, source, reasons, *columns in rows.iterator():
        standing = standing_from(columns)
        yield {
            "id": key,
            "query": query,
            "response": text,
            "category": category,
            "state": state,
            "scores": scores and rubric.by_key(scores),
            "total": scores and round(total(rubric, scores), 4),
            "verdict": standing.verdict or None,
            "source": source or None,
            "recorded_verdict": recorded.get(pk),
            "escalations": list(reason_names(reasons)),
            "baseline_verdict": standing.before or None,
            "regression": is_worse(rubric, standing.verdict, standing.before),
            "identical_text": standing.identical,
            "waiver": _waiver(results.waiver_on(pk)),
        }


def _waiver(waiver: Decided | None) -> dict[str, str] | None:
    if waiver is None:
        return None
    return {"reason": waiver.reason, "ticket": waiver.ticket, "run": waiver.run}
