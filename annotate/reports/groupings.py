"""What a run's items can be grouped by, in a table or a filter."""

from django.db.models import Expression, F, OuterRef, Subquery
from django.db.models.functions import Coalesce

from annotate.models import Rating

NONE = "(none)"  # Names the items that have no value, where a blank would mean "any".

_paths = Rating.objects.counted().filter(item=OuterRef("pk")).exclude(path="")

GROUPINGS: dict[str, Expression | F] = {
    "category": F("category"),
    # As a person last confirmed it; else as a model saw it; else as the file gave it.
    "path": Coalesce(Subquery(_paths.order_by("-rater__kind", "-pk").values("path")[:1]), "path"),
    "context_tag": F("context_tag"),
}
