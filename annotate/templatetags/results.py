"""The charts of a run's results, as inline SVG, and the links from its tables."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django import template

from annotate.models import Run
from annotate.reports.groupings import NONE
from annotate.reports.tally import Measure, Tally
from annotate.templatetags.navigation import run_url
from annotate.templatetags.scores import percent, score

register = template.Library()

LEFT, RIGHT, TOP, BOTTOM = 44, 372, 10, 86  # Of the plot, in a view box of 380 by 94.


class Point(NamedTuple):
    x: float
    y: float
    text: str


@register.simple_tag(takes_context=True)
def items_in(context: template.RequestContext, grouping: str, name: str) -> str:
    """The address of the items behind a table's row."""
    return run_url(context, "items", **{grouping: name or NONE})


@register.inclusion_tag("results/verdict_bar.html")
def verdict_bar(tally: Tally) -> dict[str, Any]:
    parts, start = [], 0.0
    for verdict, count in tally.verdicts.items():
        if count:
            width = 100 * count / tally.items
            parts.append({"verdict": verdict, "x": round(start, 2), "width": round(width, 2)})
            start += width
    return {"parts": parts, "rubric": tally.rubric}


@register.inclusion_tag("results/line_chart.html")
def pass_rate_chart(trend: dict[Run, Tally], min_pass: float) -> dict[str, Any]:
    tallies = list(trend.values())
    texts = [
        f"{percent(t.pass_rate)}, {percent(t.waived_pass_rate)} after waivers" for t in tallies
    ]
    raw = [tally.pass_rate if tally.scored else None for tally in tallies]
    waived = [tally.waived_pass_rate if tally.scored else None for tally in tallies]
    ends = [share for share in (0, 1) if abs(share - min_pass) > 0.15]
    return {
        **_chart("Pass rate", trend, raw, texts, 0, 1),
        "second": _chart("", trend, waived, texts, 0, 1)["points"] if waived != raw else [],
        "ticks": [Point(LEFT, _height(share, 0, 1), percent(share)) for share in ends],
        "target": Point(LEFT, _height(min_pass, 0, 1), percent(min_pass)),
    }


@register.inclusion_tag("results/line_chart.html")
def mean_chart(trend: dict[Run, Tally], measure: Measure) -> dict[str, Any]:
    scale = next(iter(trend.values())).rubric.scale
    means, ends = [tally.mean(measure) for tally in trend.values()], (scale.low, scale.high)
    return {
        **_chart(f"Mean {measure.name}", trend, means, list(map(score, means)), *ends),
        "ticks": [Point(LEFT, _height(end, *ends), str(end)) for end in ends],
    }


def _chart(
    title: str,
    trend: dict[Run, Tally],
    values: Sequence[float | None],
    texts: Sequence[str],
    low: float,
    high: float,
) -> dict[str, Any]:
    runs = list(trend)
    step = (RIGHT - LEFT - 8) / max(1, len(runs) - 1)
    points = [
        Point(round(RIGHT - step * (len(runs) - n), 1), _height(value, low, high), f"{run}: {text}")
        for n, (run, value, text) in enumerate(zip(runs, values, texts, strict=True), 1)
        if value is not None
    ]
    return {"title": title, "points": points, "first": runs[0], "last": runs[-1]}


def _height(value: float, low: float, high: float) -> float:
    return round(BOTTOM - (BOTTOM - TOP) * (value - low) / (high - low), 1)
