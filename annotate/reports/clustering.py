"""Scores that pile up where the rubric says a pile means a fault in the product."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from django.db.models import Count

from annotate.agreement.findings import Finding
from annotate.models.items import ItemQuerySet
from annotate.reports.groupings import NONE
from rubrics.spec import Clustering, Dimension, Rubric

FEWEST_ITEMS = 5
# By context tag, in the order shown.
QUERIES = {
    "required": "queries that need context",
    "optional": "queries where context is optional",
    "not_applicable": "queries where context does not apply",
    "": "queries with no context tag",
}
EXPECT_CONTEXT = ("required", "")


@dataclass(frozen=True, kw_only=True)
class Cluster:
    """One dimension's final scores on the queries with one context tag."""

    dimension: Dimension
    rule: Clustering
    tag: str
    scores: Counter[float]

    @property
    def queries(self) -> str:
        return QUERIES[self.tag]

    @property
    def items(self) -> int:
        return self.scores.total()

    @property
    def at_score(self) -> int:
        return self.scores[self.rule.score]

    @property
    def share(self) -> float:
        return self.at_score / self.items

    @property
    def mean(self) -> float:
        return sum(score * count for score, count in self.scores.items()) / self.items

    @property
    def is_warning(self) -> bool:
        return self.tag in EXPECT_CONTEXT and self.items >= FEWEST_ITEMS and self.share > 0.5

    @property
    def finding(self) -> Finding:
        score, tag = self.rule.score, self.tag or NONE
        return Finding(
            f"{self.dimension.name} clusters at {score}",
            f"on {self.share:.0%} of the {self.items:,} {self.queries}. {self.rule.meaning}",
            {
                "dimension": self.dimension.key,
                "score": str(score),
                "context_tag": tag,
                "mark": "established_account",
            },
        )


def clusters(rubric: Rubric, items: ItemQuerySet) -> list[Cluster]:
    """Fresh accounts are left out: they have no context to use."""
    scored = items.filter(fresh_account=False, scores__isnull=False)
    groups = scored.values_list("context_tag", "scores").annotate(Count("pk"))
    found = []
    for index, dimension in enumerate(rubric.dimensions):
        if rule := dimension.clustering:
            by_tag: defaultdict[str, Counter[float]] = defaultdict(Counter)
            for tag, scores, count in groups:
                if scores[index] is not None:
                    by_tag[tag][scores[index]] += count
            found += [
                Cluster(dimension=dimension, rule=rule, tag=tag, scores=by_tag[tag])
                for tag in QUERIES
                if tag in by_tag
            ]
    return found
