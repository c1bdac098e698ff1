"""What follows from a score set's ratings. Freezing and verifying both work it out here."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np
from msgspec.structs import replace as replace_in

from annotate.agreement.adjusted import adjusted_means
from annotate.agreement.escalation import is_worse
from annotate.agreement.final import Evidence, resolve
from annotate.agreement.panel import Column, Floats
from annotate.score_sets.contents import Contents
from annotate.score_sets.figures import panel_of, reliability, summary
from annotate.score_sets.tables import ItemRow, RatingRow, RulingRow
from rubrics.spec import Means
from rubrics.verdict import capped, is_complete, total


def derived(contents: Contents) -> Contents:
    """The same set, with whatever it said of final scores and figures worked out afresh."""
    revised = Counter((r.id, r.rater) for r in contents.ratings if r.revision_number > 1)
    ratings = [
        rating if rating.is_latest == latest else rating._replace(is_latest=latest)
        for rating in contents.ratings
        for latest in [rating.revision_number == 1 + revised[rating.id, rating.rater]]
    ]
    contents = replace(contents, ratings=ratings)
    statistics, withheld = _statistics(contents)
    contents = replace(contents, scores=list(_scored(contents, statistics)))
    figures, findings = reliability(contents)
    totals = summary(contents) | {"adjustment_withheld": contents.rubric.by_key(withheld)}
    manifest = replace_in(contents.manifest, summary=totals, reliability=figures, findings=findings)
    return replace(contents, manifest=manifest)


def _scored(contents: Contents, statistics: Iterator[tuple[Means, ...]]) -> Iterator[ItemRow]:
    rubric, gap = contents.rubric, contents.manifest.rules.disagreement_gap
    latest = defaultdict(list)
    for rating in contents.ratings:
        if rating.is_latest:
            latest[rating.id].append(rating)
    rulings = {ruling.id: ruling for ruling in contents.rulings}
    waived = {waiver.id for waiver in contents.waivers if waiver.in_force and waiver.is_waived}
    for item, (mean, adjusted, spread) in zip(contents.scores, statistics, strict=True):
        evidence = _evidence(contents, item, latest[item.id], rulings.get(item.id))
        outcome = resolve(rubric, evidence, gap)
        yield item._replace(
            scores=_tidy(outcome.scores or rubric.in_order({})),
            total=_tidy((total(rubric, outcome.scores),))[0] if outcome.scores else None,
            verdict=outcome.verdict or "",
            source=outcome.source.value if outcome.source else "",
            state=outcome.state.value,
            people=len(evidence.people),
            mean=mean,
            adjusted=adjusted,
            spread=spread,
            regression=is_worse(rubric, outcome.verdict, item.baseline_verdict),
            is_waived=item.id in waived,
        )


def _evidence(
    contents: Contents, item: ItemRow, ratings: list[RatingRow], ruling: RulingRow | None
) -> Evidence:
    rubric, rules = contents.rubric, contents.manifest.rules
    people, judge, unsure, revisions = [], None, False, 0
    for rating in ratings:
        by_person = rating.rater_kind == "person"
        revisions += rating.revision_number - 1 if by_person else 0
        if not is_complete(rubric, rating.scores):
            continue
        counted = capped(rubric, rating.scores, fresh_account=item.fresh_account)
        if by_person:
            people.append(counted)
            unsure |= rating.unsure
        elif rating.rater == rules.judge:
            judge = counted
    return Evidence(
        people=tuple(people),
        unsure=unsure,
        judge=judge,
        ruling=ruling.scores if ruling else None,
        revised_after_ruling=bool(ruling and revisions > ruling.revisions_seen),
        wanted=item.people_wanted,
        closed=rules.closed,
    )


def _statistics(contents: Contents) -> tuple[Iterator[tuple[Means, ...]], list[str | None]]:
    """Each item's means, adjusted means and spreads; and for each dimension, why not adjusted."""
    latest = [each for each in contents.ratings if each.is_latest and each.rater_kind == "person"]
    people = panel_of(contents, latest)
    adjusted = [adjusted_means(column) for column in people.columns]
    kinds = (
        [column.item_means(column.scores) for column in people.columns],
        [each.means for each in adjusted],
        [_spreads(column) for column in people.columns],
    )
    by_item = [(_tidy(tuple(row.tolist())) for row in np.column_stack(kind)) for kind in kinds]
    return zip(*by_item, strict=True), [each.withheld or None for each in adjusted]


def _spreads(column: Column) -> Floats:
    """From the lowest score to the highest."""
    given = column.counts > 0
    widths = given.shape[1] - 1 - given[:, ::-1].argmax(axis=1) - given.argmax(axis=1)
    return np.where(column.sizes > 0, widths, np.nan)


@lru_cache(maxsize=1 << 14)
def _tidy(values: Means) -> Means:
    """Whole numbers without a point, the rest to four places, and no NaN."""
    return tuple(
        None if value is None or math.isnan(value) else round(value, 4) if value % 1 else int(value)
        for value in values
    )
