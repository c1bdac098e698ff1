"""One module per area of the product."""

from annotate.urls import agreement, results, review, scoring, studies

urlpatterns = [
    *agreement.urlpatterns,
    *results.urlpatterns,
    *review.urlpatterns,
    *scoring.urlpatterns,
    *studies.urlpatterns,
]
