"""A score set's headline figures, from its own tables."""

from collections import Counter
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from annotate.agreement.diagnosis import diagnose
from annotate.agreement.final import State
from annotate.agreement.findings import about_anchors, about_raters
from annotate.agreement.gate import weigh
from annotate.agreement.panel import Panel
from annotate.agreement.reliability import Reliability
from annotate.agreement.standing import Standing
from annotate.agreement.verdicts import verdict_column
from annotate.reports.tally import Tally, measures
from annotate.score_sets.contents import Contents
from annotate.score_sets.tables import ItemRow, RatingRow
from rubrics.verdict import capped


def summary(contents: Contents) -> dict[str, Any]:
    rubric, items = contents.rubric, contents.scores
    tally = Tally(rubric)
    for item in items:
        tally.add(standing_of(item), 1, item.context_tag, [item.scores] if item.source else [])
    return {
        "items": len(items),
        "unsettled": sum(item.state != State.SETTLED for item in items),
        "ratings": len(contents.ratings),
        "people": len({each.rater for each in contents.ratings if each.rater_kind == "person"}),
        "sources": dict(Counter(item.source or "none" for item in items)),
        "means": [
            {"dimension": each.dimension.key, "context_tag": each.tag, "mean": tally.mean(each)}
            for each in measures(rubric, {item.context_tag for item in items})
        ],
        "release": _release(contents, tally) if rubric.bands else None,
    }


def standing_of(item: ItemRow) -> Standing:
    return Standing(
        verdict=item.verdict,
        settled=item.state == State.SETTLED,
        before=item.baseline_verdict,
        before_open=item.baseline_unsettled,
        identical=item.identical_text,
        waived=item.is_waived,
    )


def reliability(contents: Contents) -> tuple[dict[str, dict[str, Any]], list[str]]:
    """The figures by dimension and for the verdict, and what they say in words."""
    rubric = contents.rubric
    firsts = [
        rating
        for rating in contents.ratings
        if rating.rater_kind == "person" and rating.revision_number == 1 and rating.blind
    ]
    panel = panel_of(contents, sorted(firsts, key=lambda rating: rating.rated_at))
    dimensions = diagnose(panel, {each.key: each.name for each in rubric.dimensions})
    figures = {each.key: each.reliability.as_json() for each in dimensions}
    if rubric.bands:
        figures["verdict"] = Reliability(verdict_column(rubric, panel)).as_json()
    return figures, [str(each) for each in (*about_raters(dimensions), *about_anchors(dimensions))]


def panel_of(contents: Contents, ratings: list[RatingRow]) -> Panel:
    """Scores as they count. It has all the set's items, in their order."""
    rubric, counted = contents.rubric, cache(capped)
    places = {item.id: place for place, item in enumerate(contents.scores)}
    fresh = {item.id for item in contents.scores if item.fresh_account}
    rows = (
        (r.id, r.rater, counted(rubric, r.scores, fresh_account=r.id in fresh)) for r in ratings
    )
    panel = Panel.from_rows(rows, values=rubric.scale.values, dimensions=len(rubric.keys))
    items = np.array([places[rating.id] for rating in ratings], dtype=np.int64)
    return replace(panel, items=items, item_count=len(places))


def _release(contents: Contents, tally: Tally) -> dict[str, Any]:
    rules, baseline = contents.manifest.rules, contents.manifest.baseline
    gate = weigh(
        contents.rubric,
        tally.standings,
        missing=len(baseline.missing) if baseline else 0,
        min_pass=rules.min_pass,
        max_regressions=rules.max_regressions,
    )
    return {
        "gate": gate.decision.value,
        "verdicts": {verdict or "none": count for verdict, count in tally.verdicts.items()},
        "waived": tally.waived,
        "pass_rate": tally.pass_rate,
        "waived_pass_rate": tally.waived_pass_rate,
        "regressions": gate.regressions,
        "open": gate.open,
    }
