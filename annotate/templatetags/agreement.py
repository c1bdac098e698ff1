"""Figures as words, and as places on a chart."""

from collections.abc import Sequence

from django import template

from annotate.agreement.figure import Figure
from annotate.agreement.findings import Finding
from annotate.templatetags.navigation import run_url

register = template.Library()

# Gap charts run from this many points below zero to as many above.
GAP_REACH = 1.5


@register.filter
def along(share: float) -> str:
    """A place on an axis from 0 to 1. What lies beyond is drawn at the edge."""
    return f"{min(max(share, 0), 1):.1%}"


@register.filter
def along_gaps(gap: float) -> str:
    return along(0.5 + gap / GAP_REACH / 2)


@register.filter
def course(gaps: Sequence[float]) -> str:
    """The points of a line in a box of 100 by 100, with zero halfway up."""
    return " ".join(
        f"{100 * step / (len(gaps) - 1):.0f},{along_gaps(-gap).removesuffix('%')}"
        for step, gap in enumerate(gaps)
    )


@register.filter
def point(figure: Figure) -> str:
    return str(Figure(figure.value))


@register.filter
def signed(figure: Figure) -> str:
    interval = "" if figure.low is None else f" ({figure.low:+z.1f} to {figure.high:+z.1f})"
    return f"{figure.value:+z.2f}{interval}"


@register.filter
def of_rater(figures: Sequence[Figure], rater: int) -> Figure:
    return figures[rater]


@register.simple_tag(takes_context=True)
def items_url(context: template.RequestContext, finding: Finding | None = None, **by: str) -> str:
    """The items behind a finding or a figure, in the runs that the page is about."""
    runs = {"runs": "all"} if context.get("all_runs") else {}
    return run_url(context, "items", **runs | (finding.items if finding else by))
