"""Links that stay on the run that the person is looking at."""

from typing import Any

from django import template
from django.urls import reverse

register = template.Library()

# Each tab's pages, by URL name. It opens the first.
TABS = {
    "Overview": ["overview", "cross_comparison"],
    "Score": ["score"],
    "Review": ["review", "triage"],
    "Items": ["items", "item"],
    "Compare": ["comparison", "breakdown", "trends"],
    "Agreement": ["agreement"],
    "Judge": ["judge", "judge_prompt"],
    "Score sets": ["score_sets", "export"],
}
OWNERS_TABS = {
    "People": ["people", "new_link"],
    "Settings": ["settings", "cross_scoring", "tokens", "activity", "archive"],
}


@register.simple_tag(takes_context=True)
def run_url(context: template.RequestContext, name: str, *args: Any, **query: Any) -> str:
    """`{% run_url "items" verdict="FAIL" %}`: a page of this study, about this run."""
    request: Any = context.request
    query = {"run": request.run.label, **query} if request.run else query
    return reverse(name, args=[request.member.study.slug, *args], query=query)


@register.inclusion_tag("parts/tabs.html", takes_context=True)
def study_tabs(context: template.RequestContext) -> dict[str, Any]:
    request: Any = context.request
    if queue := context.get("queue"):  # The review desk has counted them already.
        waiting = queue.total
    else:
        waiting = request.run.items.needing_ruling().count() if request.run else 0
    tabs = TABS | OWNERS_TABS if request.member.owns else TABS
    return {
        "tabs": [
            {
                "url": run_url(context, pages[0]),
                "label": label,
                "current": request.resolver_match.url_name in pages,
                "count": waiting if label == "Review" else 0,
            }
            for label, pages in tabs.items()
            if label != "Score" or not request.member.study.archived_at
        ]
    }
