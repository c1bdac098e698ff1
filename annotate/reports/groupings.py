"""What a run's items can be grouped by, in a table or a filter."""

from django.db.models import Case, Exists, Expression, F, OuterRef, Subquery, When

from annotate.models import Rating

NONE = "(none)"  # Names the items that have no value, where a blank would mean "any".

_confirmed = Rating.objects.counted().filter(item=OuterRef("pk")).exclude(path="")
# As a person last confirmed it; else as a model saw it; else as the file gave it. Most ratings
# leave the file's path as it is, and those are not worth sorting.
_path = Case(
    When(
        Exists(_confirmed.exclude(path=OuterRef("path"))),
        Subquery(_confirmed.order_by("-rater__kind", "-pk").values("path")[:1]),
    ),
    default="path",
)

GROUPINGS: dict[str, Expression | F] = {
    "category": F("category"),
    "path": _path,
    "context_tag": F("context_tag"),
}
