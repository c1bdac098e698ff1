"""One module per area of the product."""

from annotate.urls import (
    accounts,
    agreement,
    crossing,
    files,
    judging,
    results,
    review,
    scoring,
    studies,
    team,
    tokens,
)

urlpatterns = [
    *scoring.urlpatterns,  # First, since patterns are tried in order.
    *accounts.urlpatterns,
    *agreement.urlpatterns,
    *crossing.urlpatterns,
    *files.urlpatterns,
    *judging.urlpatterns,
    *results.urlpatterns,
    *review.urlpatterns,
    *studies.urlpatterns,
    *team.urlpatterns,
    *tokens.urlpatterns,
]
