"""The reviewer's scores for an item."""

from annotate.models import Item, Member, Ruling, Skip
from annotate.workflow.events import record_event
from annotate.workflow.locking import writing
from annotate.workflow.rating import check_scores
from annotate.workflow.settling import count_revisions, latest_ratings, ratings_wanted, settle
from rubrics.errors import Refusal
from rubrics.spec import Scores


class ItemChanged(Refusal):
    """Someone rated or ruled on the item after the reviewer opened it."""


def edition(item: Item) -> int:
    """Grows with every rating and ruling. A form carries it, to show what its reviewer saw."""
    return item.ratings.counted().by_people().count() + item.rulings.count() + item.extra_raters


def record_ruling(
    *,
    item: Item,
    member: Member,
    seen: int,
    scores: Scores,
    reason: str,
    is_example: bool = False,
    is_gold: bool = False,
) -> Ruling:
    check_scores(member.study.rubric, scores, fresh_account=item.fresh_account)
    if not reason.strip():
        raise Refusal("Give a reason: the raters will read it.")
    with writing(member.study):
        item = _unchanged(item, member, seen)
        ratings = latest_ratings([item])
        item.ruling = ruling = Ruling.objects.create(
            item=item,
            reviewer=member.rater,
            scores=scores,
            reason=reason,
            revisions_seen=count_revisions(ratings[item.pk]),
        )
        item.is_example, item.is_gold = is_example, is_gold
        item.save(update_fields=["ruling", "is_example", "is_gold"])
        settle(item.run, [item], ratings)
        detail = f"on {item.key} in {item.run}: {reason}"
        record_event(study=member.study, by=member.user, action="ruled", detail=detail)
        return ruling


def ask_another_rater(*, item: Item, member: Member, seen: int) -> None:
    with writing(member.study):
        item = _unchanged(item, member, seen)
        if item.run.closed_at or item.ruling_id:
            raise Refusal("This item takes no more ratings: it is ruled on, or its run is closed.")
        # One more than it has, even where a file brought more ratings than the run wants.
        item.extra_raters += max(0, item.people - ratings_wanted(item.run, item)) + 1
        item.save(update_fields=["extra_raters"])
        # The reviewer has seen the scores, so the seat is for someone else.
        Skip.objects.get_or_create(item=item, rater=member.rater)
        settle(item.run, [item])


def _unchanged(item: Item, member: Member, seen: int) -> Item:
    """The item as it is now, under the lock."""
    item = Item.objects.select_related("run").get(pk=item.pk)
    item.run.study = member.study
    if edition(item) != seen:
        raise ItemChanged("This item changed while you had it open. Look again before you decide.")
    return item
