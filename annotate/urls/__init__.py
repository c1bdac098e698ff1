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
    *accounts.urlpatterns,
    *agreement.urlpatterns,
    *crossing.urlpatterns,
    *files.urlpatterns,
    *judging.urlpatterns,
    *results.urlpatterns,
    *review.urlpatterns,
    *scoring.urlpatterns,
    *studies.urlpatterns,
    *team.urlpatterns,
    *tokens.urlpatterns,
]
