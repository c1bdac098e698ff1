"""Links that stay on the run that the person is looking at."""

from typing import Any

from django import template
from django.urls import reverse

from annotate.models import Run

register = template.Library()

# URL name, label, and whether only owners see it.
TABS = [
    ("overview", "Overview", False),
    ("score", "Score", False),
    ("review", "Review", False),
    ("items", "Items", False),
    ("comparison", "Compare", False),
    ("agreement", "Agreement", False),
    ("judge", "Judge", False),
    ("score_sets", "Score sets", False),
    ("people", "People", True),
    ("settings", "Settings", True),
]


@register.simple_tag(takes_context=True)
def run_url(context: template.RequestContext, name: str, *args: Any, **query: Any) -> str:
    """`{% run_url "items" verdict="FAIL" %}`: a page of this study, about this run."""
    request: Any = context.request
    run: Run | None = getattr(request, "run", None)
    query = {"run": run.label, **query} if run else query
    return reverse(name, args=[request.member.study.slug, *args], query=query)


@register.inclusion_tag("parts/tabs.html", takes_context=True)
def study_tabs(context: template.RequestContext, current: str = "") -> dict[str, Any]:
    request: Any = context.request
    run: Run | None = getattr(request, "run", None)
    waiting = run.items.needing_ruling().count() if run else 0
    return {
        "tabs": [
            {
                "url": run_url(context, name),
                "label": label,
                "current": name == current,
                "count": waiting if name == "review" else 0,
            }
            for name, label, for_owners in TABS
            if request.member.owns or not for_owners
        ]
    }
