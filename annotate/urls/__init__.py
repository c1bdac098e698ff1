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
)

urlpatterns = [
    *files.urlpatterns,
    *accounts.urlpatterns,
    *agreement.urlpatterns,
    *crossing.urlpatterns,
    *judging.urlpatterns,
    *results.urlpatterns,
    *review.urlpatterns,
    *scoring.urlpatterns,
    *studies.urlpatterns,
]
