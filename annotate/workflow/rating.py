"""Save a person's rating."""

from dataclasses import dataclass

from django.db.models import QuerySet

from annotate.agreement.final import State
from annotate.models import Member, Rating, Reveal, Seat, bulk
from annotate.models.prepared import One, insert, prepared
from annotate.workflow.locking import writing
from annotate.workflow.settling import settle
from rubrics.errors import Refusal
from rubrics.spec import Rubric, Scores
from rubrics.verdict import capped, is_complete


@dataclass(frozen=True, kw_only=True)
class Answer:
    """What a rater puts in the form."""

    scores: Scores
    path: str = ""
    patterns: tuple[str, ...] = ()
    note: str = ""
    unsure: bool = False

    @classmethod
    def of(cls, rating: Rating) -> "Answer":
        return cls(
            scores=rating.scores,
            path=rating.path,
            patterns=tuple(rating.patterns.split()),
            note=rating.note,
            unsure=rating.unsure,
        )


class SeatLost(Refusal):
    """The item has all the ratings it wants, or is no longer there."""


def check_scores(rubric: Rubric, scores: Scores, *, fresh_account: bool) -> None:
    """For what a person enters here, rating or ruling. Files and judges are kept as recorded."""
    if not is_complete(rubric, scores):
        raise Refusal("Give every dimension a score.")
    counted = capped(rubric, scores, fresh_account=fresh_account)
    for dimension, score, allowed in zip(rubric.dimensions, scores, counted, strict=True):
        if score is not None and score not in rubric.scale.values:
            raise Refusal(f"{dimension.name} goes from {rubric.scale.low} to {rubric.scale.high}.")
        if dimension.ceiling and score != allowed:
            raise Refusal(f"{dimension.name} is at most {allowed}. {dimension.ceiling.reason}")


def record_rating(*, member: Member, ticket: int, answer: Answer, revision: int = 1) -> Rating:
    """Save this revision of the member's rating of the item, and return it.

    If that revision exists, as after a retry or from a second tab, it is returned unchanged.
    """
    study = member.study
    with writing(study):
        seat = _seat(member, ticket) if revision == 1 else None
        if seat:
            item, gold, blind = seat.item, seat.gold, _is_blind(member, seat)
            bulk.delete_ids(Seat, [seat.pk])
        else:
            earlier = _earlier(member, ticket, revision)
            if earlier.revision == revision:
                return earlier
            item, gold = earlier.item, earlier.gold
            blind = earlier.blind and not member.reviews and item.state != State.SETTLED
        check_scores(study.rubric, answer.scores, fresh_account=item.fresh_account)
        rating = Rating(
            item=item,
            rater=member.rater,
            rubric_version=study.rubric_version,
            revision=revision,
            scores=answer.scores,
            path=answer.path,
            patterns=" ".join(answer.patterns),
            note=answer.note,
            unsure=answer.unsure,
            blind=blind,
            gold=gold,
        )
        insert(rating)
        item.run.study = study
        settle(item.run, [item])
        return rating


@prepared
def _held(rater: One, ticket: One) -> QuerySet[Seat]:
    return Seat.objects.filter(holder=rater, ticket=ticket).select_related("item__run")


@prepared
def _reveals(rater: One, run: One) -> QuerySet[Reveal, tuple[int]]:
    return Reveal.objects.filter(rater=rater, run=run).values_list("run")


def _seat(member: Member, ticket: int) -> Seat | None:
    """Their own; or, if that lapsed while the form was open, any that is still free at the item."""
    if held := _held(rater=member.rater_id, ticket=ticket):
        return held[0]
    return Seat.objects.free(member.study).open_to(member.rater).filter(ticket=ticket).first()


def _earlier(member: Member, ticket: int, revision: int) -> Rating:
    """That revision if it exists, or else the one before it."""
    theirs = Rating.objects.filter(rater=member.rater, item__ticket=ticket)
    wanted = theirs.filter(revision__in=[revision - 1, revision]).select_related("item__run")
    if rating := wanted.order_by("revision").last():
        return rating
    raise SeatLost("That response no longer needs a rating, so yours was not counted.")


def _is_blind(member: Member, seat: Seat) -> bool:
    if member.reviews and seat.late:
        return False
    # Asked of evaluators too, since one may have been a reviewer earlier.
    return not _reveals(rater=member.rater_id, run=seat.item.run_id)
