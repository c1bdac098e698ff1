"""What the reviewer decided. Append-only: the latest decision holds."""

from django.db import models
from django.utils import timezone

from annotate.models.fields import ScoresField
from annotate.models.items import Item
from annotate.models.runs import Run
from annotate.models.studies import Rater


class Ruling(models.Model):
    item = models.ForeignKey(Item, models.CASCADE, related_name="rulings")
    reviewer = models.ForeignKey(Rater, models.CASCADE, related_name="rulings")
    scores = ScoresField()
    reason = models.TextField()
    # How many revisions people had made of their ratings. One more reopens the item.
    revisions_seen = models.PositiveIntegerField()
    created_at = models.DateTimeField(default=timezone.now)


class Waiver(models.Model):
    """Triage of one query in one run: it is waived, or it stands."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="waivers")
    key = models.CharField(max_length=255)  # Not an item, since the query may be missing.
    reviewer = models.ForeignKey(Rater, models.CASCADE, related_name="waivers")
    waived = models.BooleanField()
    carries = models.BooleanField(default=True)  # To later runs, while no dimension has fallen.
    scores = ScoresField(null=True)  # The final scores that it was decided on.
    reason = models.TextField()
    ticket = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
